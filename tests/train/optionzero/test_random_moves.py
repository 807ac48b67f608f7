import numpy as np
import pytest

from train.optionzero.random_moves import RandomMoves


def overruled(rate, longest, rounds, count=20_000):
    random_moves = RandomMoves(count, 1000, rate, longest, np.random.default_rng(0))
    moves = np.full((rounds, count, 2), 1000)
    for own in moves:
        random_moves.overrule(np.arange(count), own)
    return moves


def test_a_share_of_moves_become_single_random_actions():
    moves = overruled(0.2, 1, rounds=3)
    changed = moves[..., 0] < 1000
    assert changed.mean(axis=1) == pytest.approx(0.2, abs=0.01)
    assert (moves[..., 1] == np.where(changed, -1, 1000)).all()


def test_run_lengths_fall_with_their_square_up_to_the_limit():
    actions = overruled(1.0, 4, rounds=5)[..., 0]
    lengths = (actions == actions[0]).cumprod(axis=0).sum(axis=0)
    shares = 6 / np.pi**2 / np.array([1, 4, 9])
    assert np.bincount(lengths, minlength=6)[1:] / len(lengths) == pytest.approx(
        [*shares, 1 - shares.sum(), 0], abs=0.01
    )
