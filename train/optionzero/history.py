"""The last few decisions of each game, as the encoder sees them."""

import numpy as np

from environment.spec import EnvironmentSpec
from model.optionzero.batch import Seen
from search import NO_ACTION


def move_codes(moves: np.ndarray, action_count: int) -> np.ndarray:
    """[..., L] moves to [...] codes: action / A, 1 for any option, and 0 for no move."""
    is_option = (moves[..., 1:2] != NO_ACTION).any(axis=-1)
    return np.where(is_option, 1, moves[..., 0].clip(0) / action_count).astype(np.float32)


class History:
    def __init__(self, spec: EnvironmentSpec, count: int, length: int) -> None:
        self._action_count = spec.action_count
        self._observations = np.zeros((count, length, *spec.observation_shape), spec.observation_dtype)
        self._codes = np.zeros((count, length), np.float32)

    def push(self, games: np.ndarray, observations: np.ndarray, last_moves: np.ndarray) -> Seen:
        """Adds a decision to the games with these indices. A last move of no action starts a new episode."""
        seen = Seen(
            np.concatenate([self._observations[games, 1:], observations[:, None]], axis=1),
            np.column_stack([self._codes[games, 1:], move_codes(last_moves, self._action_count)]),
        )
        fresh = last_moves[:, 0] == NO_ACTION
        seen.observations[fresh, :-1] = 0
        seen.move_codes[fresh] = 0
        self._observations[games], self._codes[games] = seen
        return seen
