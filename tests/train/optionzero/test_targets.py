import numpy as np
import pytest

from search import NO_ACTION
from tests.search.known_cases import known_cases
from tests.train.optionzero.replay_games import GAMMA, add_episode, make_replay, play_randomly, slow_value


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
    assert (mask == case["expected"]["loss_mask"]).all()


def test_option_target_worked_example():
    records = [
        {"move": [0], "network_argmax": 0, "policy": [0.5, 0.5]},
        {"move": [1, 0], "network_argmax": 1, "policy": [0.1, 0.9], "root_had_option": True},
        {"move": [1], "network_argmax": 0, "policy": [0.6, 0.4]},
    ]
    rows, mask = option_target_at(records, 0, 5)
    np.testing.assert_allclose(rows, [[0, 0.9, 0.1], [1, 0, 0], [0.6, 0, 0.4], [0, 0, 1]], atol=1e-6)
    assert mask.all()
    assert not option_target_at(records, 2, 5)[1].any()


def slow_option(future, length, committed):
    """(action, probability) for each row before the stops, and whether the stops count."""
    if len(future[0]["move"]) == 1 and future[0]["move"][0] != future[0]["network_argmax"]:
        return [], False
    emitted = []
    for j, record in enumerate(future):
        likeliest, move = record["network_argmax"], record["move"]
        emitted += [(likeliest, record["policy"][likeliest])] if j else []
        if move[0] != likeliest or (record["root_had_option"] and len(move) == 1):
            return emitted[: length - 1], committed
        emitted += [(action, 1) for action in move[1:]]
    return emitted[: length - 1], future[-1]["terminated"]


@pytest.mark.parametrize(
    ("length", "horizon", "committed", "cut", "ageing"),
    [(1, 1, True, False, 0), (3, 5, True, True, 0), (6, 2, True, False, 0), (4, 6, False, True, 30)],
)
def test_unrolled_targets_match_a_slow_transcription_after_the_ring_has_wrapped(
    length, horizon, committed, cut, ageing
):
    flags = {"commit_to_options": committed, "cut_returns": cut, "return_ageing": ageing}
    replay = make_replay(max_option_length=length, return_steps=horizon, replay_size=200, batch_size=400, **flags)
    places = play_randomly(replay, length, rounds=150, single_steps=not committed)
    batch, serials = replay.sample(np.random.default_rng(1))
    targets, kinds = batch.targets, set()

    assert serials[0].min() >= len(places) - 200
    for b in range(400):
        episode, start = places[serials[0, b]]
        future, ends = episode[start:], episode[-1]["terminated"]
        for k in range(len(serials)):
            assert targets.mask[k, b] == (bool(future) or ends)
            value, policy, (option, stops_count) = 0, [1 / 3] * 3, ([], ends)
            if future:
                assert serials[k, b] + 1 == future[0]["observation"]
                steps = max(1, horizon - (len(places) - serials[k, b]) // ageing) if ageing else horizon
                value, policy = slow_value(future, steps, cut), future[0]["policy"]
                option, stops_count = slow_option(future, length, committed)
            rows = np.tile([0.0, 0, 0, 1], (length - 1, 1))
            for row, (action, share) in zip(rows, option, strict=False):
                row[[action, -1]] = share, 1 - share
            assert targets.values[k, b] == pytest.approx(value, abs=1e-5)
            assert np.allclose(targets.policies[k, b], policy)
            assert np.allclose(targets.option_rows[k, b], rows, atol=1e-6)
            assert targets.option_mask[k, b].tolist() == [stops_count or row < len(option) for row in range(length - 1)]
            if k == len(targets.moves):
                break

            move = [action for action in targets.moves[k, b] if action != NO_ACTION]
            assert targets.reward_mask[k, b] == (ends or len(future) > 1)
            joined = future[: 1 if committed else len(move)] if targets.reward_mask[k, b] else []
            played = [action for record in joined for action in record["move"]]
            assert move[: len(played)] == played
            assert move == played or not joined or (joined[-1]["terminated"] and not committed)
            assert targets.rewards[k, b] == pytest.approx(
                sum(GAMMA**j * r["reward"] for j, r in enumerate(joined)), abs=1e-5
            )
            if len(joined) > 1:
                assert all(record["move"] == [record["network_argmax"]] for record in joined)
                assert ends or len(joined) < len(future)
            kinds.add(len(joined) or ("past the end" if ends else "unknown"))
            future = future[len(joined) :] if joined else []
    assert kinds == {"past the end", "unknown", *range(1, 2 if committed else length + 1)}
