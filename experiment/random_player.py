"""The baseline that every agent should beat."""

from collections.abc import Mapping

import numpy as np

from environment.interface import Step
from record.checkpoints import Arrays


class RandomPlayer:
    """A Player that picks every action with equal probability."""

    def __init__(self, action_count: int, seed: int) -> None:
        self._action_count = action_count
        self._random = np.random.default_rng([seed, action_count])  # a stream apart from the environments'

    def restore(self, state: Arrays) -> None:
        pass

    def reset(self) -> None:
        pass

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self._random.integers(self._action_count, size=len(observations), dtype=np.int32)

    def observe(self, actions: np.ndarray, step: Step) -> None:
        pass

    def diagnostics(self) -> Mapping[str, object]:
        """A flat policy, and NaN for the value that it has no means to estimate."""
        return {"policy": np.full(self._action_count, 1 / self._action_count), "value": np.nan, "views": {}}

    def statistics(self) -> Mapping[str, object]:
        return {}
