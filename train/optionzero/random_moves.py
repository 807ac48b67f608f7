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

    def overrule(self, games: np.ndarray, moves: np.ndarray) -> None:
        """Changes the [N, L] moves of the N games with these indices, in place."""
        starting = games[(self._rng.random(len(games)) < self._rate) & (self._remaining[games] == 0)]
        self._actions[starting] = self._rng.integers(self._action_count, size=len(starting))
        self._remaining[starting] = self._rng.zipf(2, len(starting)).clip(max=self._longest) if self._longest > 1 else 1
        running = self._remaining[games] > 0
        moves[running] = NO_ACTION
        moves[running, 0] = self._actions[games[running]]
        self._remaining[games] -= running
