import numpy as np
import pytest

from search import NO_ACTION
from tests.search.known_cases import known_cases
from tests.train.optionzero.replay_games import add_episode, make_replay, play_randomly, slow_value


def option_target_at(records, position, length):
    """Through the replay's own sampling, unrolled from the episode's first decision."""
    replay = make_replay(
        len(records[0]["policy"]), max_option_length=length, unroll_moves=len(records), replay_size=64, batch_size=256
    )
    add_episode(replay, [*records[:-1], records[-1] | {"terminated": True}], length)
    batch, serials = replay.sample(np.random.default_rng(0))
    column = serials[0].tolist().index(0)
    return batch.targets.option_rows[position, column], batch.targets.option_mask[position, column]


@pytest.mark.parametrize("case", known_cases("option_target_cases.json"))
def test_option_target_known_answers(case):
    rows, mask = option_target_at(case["records"], case["t"], case["L"])
    np.testing.assert_allclose(rows, case["expected"]["rows"], atol=1e-6)
    assert mask == case["expected"]["loss_mask"]


def test_option_target_worked_example():
    records = [
        {"move": [0], "network_argmax": 0, "policy": [0.5, 0.5]},
        {"move": [1, 0], "network_argmax": 1, "policy": [0.1, 0.9], "root_had_option": True},
        {"move": [1], "network_argmax": 0, "policy": [0.6, 0.4]},
    ]
    rows, mask = option_target_at(records, 0, 5)
    np.testing.assert_allclose(rows, [[0, 0.9, 0.1], [1, 0, 0], [0.6, 0, 0.4], [0, 0, 1]], atol=1e-6)
    assert mask == 1
    assert option_target_at(records, 2, 5)[1] == 0


def slow_option(future, length):
    """(action, probability) for each row before the stops; None if the loss is masked."""
    if len(future[0]["move"]) == 1 and future[0]["move"][0] != future[0]["network_argmax"]:
        return None
    emitted = []
    for j, record in enumerate(future):
        likeliest, move = record["network_argmax"], record["move"]
        emitted += [(likeliest, record["policy"][likeliest])] if j else []
        if move[0] != likeliest or (record["root_had_option"] and len(move) == 1):
            return emitted[: length - 1]
        emitted += [(action, 1) for action in move[1:]]
    return emitted[: length - 1] if future[-1]["terminated"] or len(emitted) >= length - 1 else None


@pytest.mark.parametrize(("length", "horizon"), [(1, 1), (3, 5), (6, 2)])
def test_unrolled_targets_match_a_slow_transcription_after_the_ring_has_wrapped(length, horizon):
    replay = make_replay(max_option_length=length, return_steps=horizon, replay_size=200, batch_size=400)
    places = play_randomly(replay, length, rounds=150)
    batch, serials = replay.sample(np.random.default_rng(1))
    targets, kinds = batch.targets, set()

    assert serials[0].min() >= len(places) - 200
    for (k, b), serial in np.ndenumerate(serials):
        episode, start = places[serials[0, b]]
        future = episode[start + k :]
        masks = [targets.policy_mask[k, b], targets.outcome_mask[k, b], targets.option_mask[k, b]]
        if not future and not episode[-1]["terminated"]:
            kinds.add("unknown")
            assert masks == [0, 0, 0]
            continue
        if future:
            kinds.add("real")
            assert serial + 1 == future[0]["observation"]
            record, value, option = future[0], slow_value(future, horizon), slow_option(future, length)
            assert masks[:2] == [1, len(future) > 1 or record["terminated"]]
        else:
            kinds.add("past the end")
            record, value, option = {"reward": 0, "policy": [1 / 3] * 3}, 0, []
            assert masks == [1, 1, 1]
        assert targets.values[k, b] == pytest.approx(value, abs=1e-5)
        assert np.allclose(targets.policies[k, b], record["policy"])
        assert masks[2] == (option is not None)
        if option is not None:
            rows = np.tile([0.0, 0, 0, 1], (length - 1, 1))
            for row, (action, share) in zip(rows, option, strict=False):
                row[[action, -1]] = share, 1 - share
            assert np.allclose(targets.option_rows[k, b], rows, atol=1e-6)
        if k < len(targets.moves):
            move = [action for action in targets.moves[k, b] if action != NO_ACTION]
            assert move == record["move"] if future else len(move) == 1
            assert targets.rewards[k, b] == pytest.approx(record["reward"], abs=1e-6)
    assert len(kinds) == 3
