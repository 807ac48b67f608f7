"""Exploration that overrules the search."""

import numpy as np

from options import OptionZeroOptions
from search import NO_ACTION


class RandomMoves:
    """Now and then a game takes a random action, and keeps to it for n decisions (Dabney et al. 2021).

    P(n) falls as a power of n. The long runs reach rewards that dithering never does, like the far side in Freeway.
    """

    def __init__(self, count: int, action_count: int, options: OptionZeroOptions, rng: np.random.Generator) -> None:
        self._action_count, self._options, self._rng = action_count, options, rng
        self._actions, self._remaining = np.zeros((2, count), np.int64)

    def overrule(self, moves: np.ndarray, legal: np.ndarray | None, progress: float) -> None:
        """Changes the [B, L] moves in place. A run ends when its action is not among the [B, A] legal ones."""
        count, options = len(moves), self._options
        rate, fraction = options.random_moves, options.exploration_fraction
        if rate and progress < fraction:
            rate **= progress / fraction
        if legal is not None:
            self._remaining *= legal[np.arange(count), self._actions]
        starting = np.flatnonzero((self._rng.random(count) < rate) & (self._remaining == 0))
        draws = self._rng.random((len(starting), self._action_count))
        self._actions[starting] = (draws if legal is None else draws + legal[starting]).argmax(axis=1)
        self._remaining[starting] = self._rng.zipf(options.random_run_exponent, len(starting)).clip(
            max=options.longest_random_run
        )
        running = self._remaining > 0
        moves[running] = NO_ACTION
        moves[running, 0] = self._actions[running]
        self._remaining -= running
