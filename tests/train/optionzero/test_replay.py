import numpy as np
import pytest

from errors import UserError
from record.checkpoints import read_arrays, write_arrays
from search import NO_ACTION
from tests.train.optionzero.replay_games import add_episode, make_replay, make_spec, play_randomly, slow_value
from train.optionzero.history import History
from train.optionzero.kernels import NONE
from train.optionzero.learner import flat

PRIORITISED = {"max_option_length": 3, "return_steps": 4, "priority_exponent": 1.0}


def sample(replay, seed=0):
    return replay.sample(np.random.default_rng(seed))


def test_positions_are_drawn_by_their_value_error_and_weighted_against_it():
    replay = make_replay(**PRIORITISED, replay_size=37, batch_size=40_000)
    places = play_randomly(replay, 3, rounds=30)
    errors = np.array([abs(slow_value(e[i:], 4) - e[i]["value"]) + 1e-6 for e, i in places])
    errors[:-37] = 0

    batch, serials = sample(replay)

    assert np.bincount(serials[0], minlength=90) / 40_000 == pytest.approx(errors / errors.sum(), abs=0.005)
    weights = (37 * errors[serials[0]] / errors.sum()) ** -0.4
    np.testing.assert_allclose(batch.weights, weights / weights.max(), rtol=1e-3)


def test_a_refresh_changes_bootstraps_option_masks_and_priorities():
    replay = make_replay(2, max_option_length=2, return_steps=1, unroll_moves=1, priority_exponent=1.0, replay_size=8)
    record = {"move": [0], "policy": [1, 0], "network_argmax": 0, "reward": 1.0}
    add_episode(replay, [record, record | {"terminated": True}], 2)

    replay.refresh(np.array([[0], [1]]), values=np.array([[0.0], [1000.0]]), likeliest=np.array([[1], [0]]))

    batch, serials = sample(replay)
    first = serials[0] == 0
    assert first.mean() > 0.95
    assert batch.targets.values[0, first] == pytest.approx(901)
    assert not batch.targets.option_mask[0, first].any()


def test_a_refresh_spares_the_decisions_that_have_replaced_its_own():
    replay = make_replay(**PRIORITISED, replay_size=30)
    play_randomly(replay, 3, rounds=10)
    _, serials = sample(replay)
    play_randomly(replay, 3, rounds=10)
    before = replay.state()["records"].copy()

    replay.refresh(serials, np.full(serials.shape, 99.0), np.zeros_like(serials))

    assert (replay.state()["records"] == before).all()


def test_training_sees_the_same_history_as_play_did():
    replay = make_replay(max_option_length=3, history=4, replay_size=200)
    places = play_randomly(replay, 3, rounds=60)
    batch, serials = sample(replay)
    later = serials[batch.later_steps].ravel()
    assert batch.later_mask.tolist() == (later != NONE).tolist()

    for seen, positions in ((batch.seen, serials[0]), (batch.later_seen, later)):
        for index in np.flatnonzero(positions != NONE):
            episode, end = places[positions[index]]
            history, game, move = History(make_spec(), 1, 4), np.array([0]), []
            history.push(game, np.full((1, 1), 777, np.float32), np.array([[1, 1, 1]]))  # of the episode before
            for record in episode[: end + 1]:
                last_move = np.array([move + [NO_ACTION] * (3 - len(move))])
                played = history.push(game, np.full((1, 1), record["observation"], np.float32), last_move)
                move = record["move"]
            assert seen.observations[index].tolist() == played.observations[0].tolist()
            assert seen.move_codes[index].tolist() == played.move_codes[0].tolist()


@pytest.mark.parametrize("rounds", [5, 40])
def test_a_saved_replay_gives_the_same_batches(tmp_path, rounds):
    replay, restored = (make_replay(**PRIORITISED, history=2, replay_size=50) for _ in range(2))
    play_randomly(replay, 3, rounds)
    write_arrays(tmp_path / "replay.npz", replay.state())
    restored.restore(read_arrays(tmp_path / "replay.npz"))

    for each in (replay, restored):
        play_randomly(each, 3, rounds=3, games=2, seed=1)
    for ours, theirs in zip(flat(sample(replay)[0]), flat(sample(restored)[0]), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(("size", "oldest"), [(20, 100), (500, 70)])
def test_a_replay_of_another_size_keeps_the_newest_decisions(size, oldest):
    replay, restored = make_replay(replay_size=50), make_replay(replay_size=size, batch_size=2000)
    play_randomly(replay, 9, rounds=40)
    restored.restore(replay.state())
    batch, serials = sample(restored)
    assert set(serials[0].tolist()) == set(range(oldest, 120))
    assert (batch.seen.observations.ravel() == serials[0] + 1).all()


def test_replays_that_cannot_work_are_refused():
    replay = make_replay(replay_size=50)
    play_randomly(replay, 9, rounds=2)
    with pytest.raises(UserError, match="moves do not fit"):
        make_replay(max_option_length=2).restore(replay.state())
    with pytest.raises(UserError, match="too much for this machine"):
        make_replay(replay_size=10**13)


def test_a_non_finite_reward_does_not_capture_the_sampling():
    replay = make_replay(**PRIORITISED, replay_size=100)
    play_randomly(replay, 3, rounds=20)
    add_episode(
        replay, [{"move": [0], "policy": [1, 0, 0], "network_argmax": 0, "reward": np.nan, "terminated": True}], 3
    )
    batch, serials = sample(replay)
    assert len(set(serials[0].tolist())) > 20
    assert np.isfinite(batch.weights).all()
