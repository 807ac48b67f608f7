import numpy as np
import pytest

from tests.train.optionzero.replay_games import make_options
from train.optionzero.random_moves import RandomMoves


def overruled(rate, longest, rounds, count=20_000, progress=1.0):
    options = make_options(
        random_moves=rate, longest_random_run=longest, random_run_exponent=2.0, exploration_fraction=0.5
    )
    random_moves = RandomMoves(count, 200, options, np.random.default_rng(0))
    moves = np.full((rounds, count, 2), 200)
    for own in moves:
        random_moves.overrule(own, None, progress)
    return moves


@pytest.mark.parametrize(("progress", "share"), [(0.0, 1), (0.25, 0.2), (0.5, 0.04), (0.9, 0.04)])
def test_a_falling_share_of_moves_become_single_random_actions(progress, share):
    moves = overruled(0.04, 1, rounds=3, progress=progress)
    changed = moves[..., 0] < 200
    assert changed.mean(axis=1) == pytest.approx(share, abs=0.01)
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
    random_moves = RandomMoves(3000, 3, make_options(random_moves=1.0, longest_random_run=100), rng)
    for barred in (0, 1, 2, 0):
        changed = moves[:, 0] == barred  # at first all; then those whose run the mask ends
        random_moves.overrule(moves, np.tile(np.arange(3) != barred, (3000, 1)), 0.0)
        assert (moves != barred).all()
        shares = np.bincount(moves[changed, 0], minlength=3) / changed.sum()
        assert np.delete(shares, barred) == pytest.approx(0.5, abs=0.05)
