import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from errors import UserError
from model.optionzero.batch import ObservationHistory
from record.checkpoints import read_arrays, write_arrays
from search import NO_ACTION
from tests.train.optionzero.replay_games import (
    GAMMA,
    add_episode,
    decisions,
    make_replay,
    make_spec,
    play_randomly,
    slow_value,
)
from train.optionzero.history import blank_history, move_codes, pushed
from train.optionzero.kernels import NONE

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


def test_late_answers_spare_the_decisions_that_have_replaced_their_own():
    replay = make_replay(**PRIORITISED, replay_size=30)
    play_randomly(replay, 3, rounds=10)
    _, serials = sample(replay)
    play_randomly(replay, 3, rounds=10)
    before = replay.state()["records"].copy()

    replay.refresh(serials, np.full(serials.shape, 99.0), np.zeros_like(serials))
    replay.revise(serials[0], *np.full((2, 128), 99.0), np.eye(3)[[0] * 128], np.zeros(128, int))

    assert (replay.state()["records"] == before).all()


def test_training_sees_the_same_history_as_play_did():
    replay = make_replay(max_option_length=3, history=4, replay_size=200)
    places = play_randomly(replay, 3, rounds=60)
    batch, serials = sample(replay)
    later = serials[batch.later_steps].ravel()
    assert batch.later_mask.tolist() == (later != NONE).tolist()

    for history, positions in ((batch.history, serials[0]), (batch.later_history, later)):
        for index in np.flatnonzero(positions != NONE):
            episode, end = places[positions[index]]
            played, move = blank_history(make_spec(), 1, 4), []
            for record in episode[: end + 1]:
                codes = move_codes(np.array([move + [NO_ACTION] * (3 - len(move))]), 3)
                played, move = (
                    pushed(played, ObservationHistory({"x": np.full((1, 1), record["observation"])}, codes)),
                    record["move"],
                )
            assert history.observations["x"][index].tolist() == played.observations["x"][0].tolist()
            assert history.move_codes[index].tolist() == played.move_codes[0].tolist()


@pytest.mark.parametrize("rounds", [5, 40])
def test_a_saved_replay_gives_the_same_batches(tmp_path, rounds):
    replay, restored = (make_replay(**PRIORITISED, history=2, replay_size=50) for _ in range(2))
    play_randomly(replay, 3, rounds)
    write_arrays(tmp_path / "replay.npz", replay.state())
    restored.restore(read_arrays(tmp_path / "replay.npz"))

    for each in (replay, restored):
        play_randomly(each, 3, rounds=3, games=2, seed=1)
    for ours, theirs in zip(*(tf.nest.flatten(sample(each)[0]) for each in (replay, restored)), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(("size", "oldest"), [(20, 100), (500, 70)])
def test_a_replay_of_another_size_keeps_the_newest_decisions(size, oldest):
    replay, restored = make_replay(replay_size=50), make_replay(replay_size=size, batch_size=2000)
    play_randomly(replay, 9, rounds=40)
    restored.restore(replay.state())
    batch, serials = sample(restored)
    assert set(serials[0].tolist()) == set(range(oldest, 120))
    assert (batch.history.observations["x"].ravel() == serials[0] + 1).all()


def test_a_replay_of_other_options_is_refused():
    replay = make_replay(replay_size=50)
    play_randomly(replay, 9, rounds=2)
    with pytest.raises(UserError, match="moves do not fit"):
        make_replay(max_option_length=2).restore(replay.state())


def test_a_non_finite_reward_does_not_capture_the_sampling():
    replay = make_replay(**PRIORITISED, replay_size=100)
    play_randomly(replay, 3, rounds=20)
    add_episode(
        replay, [{"move": [0], "policy": [1, 0, 0], "network_argmax": 0, "reward": np.nan, "terminated": True}], 3
    )
    batch, serials = sample(replay)
    assert len(set(serials[0].tolist())) > 20
    assert np.isfinite(batch.weights).all()


def test_reanalysis_reaches_every_decision_and_training_draws_only_from_the_latest():
    replay, rng = (
        make_replay(max_option_length=1, reanalyse=1.0, replay_size=3000, batch_size=8),
        np.random.default_rng(0),
    )
    play_randomly(replay, 1, rounds=100, games=40)
    searched = []
    for _ in range(1000):
        history, serials = replay.sweep(rng, 64)
        assert (history.observations["x"].ravel() == serials + 1).all()
        replay.revise(serials, -serials, serials, np.eye(3)[serials % 3], serials % 3)
        searched += serials.tolist()

    assert set(searched) == set(range(1000, 4000))
    records = replay.state()["records"]
    has_outcome = records["terminated"] | (records["next"] != NONE)
    assert (records["value"] == np.where(has_outcome, -1, 1) * records["serial"]).all()
    for seed in range(20):
        batch, serials = sample(replay, seed)
        assert set(serials[0].tolist()) <= set(searched[-32 * 8 :])
        assert (batch.targets.policies[0] == np.eye(3)[serials[0] % 3]).all()


def test_threads_that_add_sample_and_revise_at_once_never_mix_their_games():
    """Decision n of a game shows and pays n, counted from the thread's own thousands, and every value is 0."""
    flags = {"max_option_length": 1, "return_steps": 2, "unroll_moves": 2, "history": 2, "priority_exponent": 1.0}
    replay, threads, rounds = make_replay(**flags, reanalyse=1.0, replay_size=300, batch_size=8), 6, 150

    def work(index):
        rng, previous = np.random.default_rng(index), np.full(4, NONE)
        for n in range(1000 * index + 1, 1000 * index + 1 + rounds):
            record = {"observation": n, "reward": n, "move": [n % 3], "policy": np.eye(3)[n % 3], "network_argmax": 0}
            previous = replay.add(decisions([record] * 4, 1), previous)
            history, serials = replay.sweep(rng, 8)
            actions = history.observations["x"][:, -1, 0].astype(int) % 3
            replay.revise(serials, *np.zeros((2, 8)), np.eye(3)[actions], actions)
            batch, serials = replay.sample(rng)
            replay.refresh(serials, np.zeros(serials.shape), np.zeros_like(serials))

            (before, shown), targets = batch.history.observations["x"][..., 0].T, batch.targets
            expected, known = shown + np.arange(2)[:, None], targets.reward_mask
            assert ((before == shown - 1) | (before == 0)).all()
            assert (targets.rewards == expected * known).all()
            assert (targets.policies[0].argmax(axis=1) == shown % 3).all()
            assert targets.values[0] == pytest.approx([1, GAMMA] @ (expected * known))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, range(threads)))
    finally:
        sys.setswitchinterval(interval)

    total = threads * rounds * 4
    assert sorted(replay.state()["records"]["serial"]) == list(range(total - 300, total))
    assert replay._sums[1] == pytest.approx(replay._sums[300:].sum())
