"""Exploration that overrules the search."""

import numpy as np

from search import NO_ACTION


class RandomMoves:
    """With probability `rate` a game takes a random action, and keeps to it for n <= `longest` decisions.

    P(n) falls as 1 / n^2. The rare long runs reach rewards that dithering never does, like the far side in Freeway.
    """

    def __init__(self, count: int, action_count: int, rate: float, longest: int, rng: np.random.Generator) -> None:
        self._action_count, self._rate, self._longest, self._rng = action_count, rate, longest, rng
        self._actions, self._remaining = np.zeros((2, count), np.int64)

    def overrule(self, moves: np.ndarray, legal: np.ndarray | None) -> None:
        """Changes the [B, L] moves in place. A run ends when its action is not among the [B, A] legal ones."""
        count = len(moves)
        if legal is not None:
            self._remaining *= legal[np.arange(count), self._actions]
        starting = np.flatnonzero((self._rng.random(count) < self._rate) & (self._remaining == 0))
        draws = self._rng.random((len(starting), self._action_count))
        self._actions[starting] = (draws if legal is None else draws + legal[starting]).argmax(axis=1)
        self._remaining[starting] = self._rng.zipf(2, len(starting)).clip(max=self._longest)
        running = self._remaining > 0
        moves[running] = NO_ACTION
        moves[running, 0] = self._actions[running]
        self._remaining -= running
