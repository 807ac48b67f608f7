"""The baseline that every agent should beat."""

from collections.abc import Mapping

import numpy as np

from environment.interface import Step
from environment.spec import EnvironmentSpec
from record.checkpoints import Arrays


class RandomPlayer:
    """A Player that picks every legal action with equal probability."""

    def __init__(self, spec: EnvironmentSpec, seed: int) -> None:
        self._spec = spec
        self._random = np.random.default_rng([seed, spec.action_count])  # a stream apart from the environments'
        self._shown_legal = np.ones(spec.action_count, bool)

    def restore(self, state: Arrays) -> None:
        pass

    def reset(self) -> None:
        pass

    def act(self, observations: np.ndarray) -> np.ndarray:
        legal = self._spec.legal_actions(observations)
        if legal is None:
            return self._random.integers(self._spec.action_count, size=len(observations), dtype=np.int32)
        self._shown_legal = legal[0]
        return np.where(legal, self._random.random(legal.shape), -1).argmax(axis=1).astype(np.int32)

    def observe(self, actions: np.ndarray, step: Step) -> None:
        pass

    def diagnostics(self) -> Mapping[str, object]:
        """A flat policy, and NaN for the value that it has no means to estimate."""
        return {"policy": self._shown_legal / self._shown_legal.sum(), "value": np.nan, "views": {}}

    def statistics(self) -> Mapping[str, object]:
        return {}
