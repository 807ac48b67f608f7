import numpy as np
import pytest

from train.optionzero.random_moves import RandomMoves


def overruled(rate, longest, rounds, count=20_000):
    random_moves = RandomMoves(count, 200, rate, longest, np.random.default_rng(0))
    moves = np.full((rounds, count, 2), 200)
    for own in moves:
        random_moves.overrule(own, None)
    return moves


def test_a_share_of_moves_become_single_random_actions():
    moves = overruled(0.2, 1, rounds=3)
    changed = moves[..., 0] < 200
    assert changed.mean(axis=1) == pytest.approx(0.2, abs=0.01)
    assert (moves[..., 1] == np.where(changed, -1, 200)).all()


def test_run_lengths_fall_with_their_square_up_to_the_limit():
    actions = overruled(1.0, 4, rounds=5)[..., 0]
    lengths = (actions == actions[0]).cumprod(axis=0).sum(axis=0)
    shares = 6 / np.pi**2 / np.array([1, 4, 9])
    assert np.bincount(lengths, minlength=6)[1:] / len(lengths) == pytest.approx(
        [*shares, 1 - shares.sum(), 0], abs=0.01
    )


def test_only_legal_actions_are_drawn_or_kept_to():
    rng, moves = np.random.default_rng(0), np.zeros((3000, 1), int)
    random_moves = RandomMoves(3000, 3, 1.0, 100, rng)
    for barred in (0, 1, 2, 0):
        random_moves.overrule(moves, np.tile(np.arange(3) != barred, (3000, 1)))
        shares = np.bincount(moves[:, 0], minlength=3) / 3000
        assert shares[barred] == 0
        assert np.delete(shares, barred) == pytest.approx(0.5, abs=0.15)
