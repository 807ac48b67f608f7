"""The one interface through which agents meet every kind of environment."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from environment.spec import EnvironmentSpec

WAIT = -1  # in place of an action: this environment stands still while the others step


@dataclass(frozen=True)
class Step:
    """What one action did in each of B environments. No later step overwrites these arrays.

    An environment resets within the step that ends its episode. One told to WAIT repeats its
    observation, with no reward and no flag.
    """

    observations: np.ndarray  # [B, ...]; the first of the new episode where one ended
    rewards: np.ndarray  # [B] float32, raw
    terminated: np.ndarray  # [B] bool; the episode came to its true end
    truncated: np.ndarray  # [B] bool; it was cut short instead, never both
    crashed: np.ndarray  # [B] bool; truncated because the simulator failed, so it has no score
    counters: Mapping[str, np.ndarray] = field(default_factory=dict)  # name: [B], such as goals
    # [B, ...]; where truncated, the observation that the cut episode reached. None if no episode was cut.
    final_observations: np.ndarray | None = None

    @property
    def ended(self) -> np.ndarray:
        return self.terminated | self.truncated


class Environments(ABC):
    """A batch of environments of one kind, stepped together."""

    spec: EnvironmentSpec
    count: int

    @abstractmethod
    def reset(self) -> np.ndarray:
        """Starts a new episode everywhere and returns the [B, ...] observations."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> Step:
        """Takes [B] int32 actions, each an index into `spec.action_names` or WAIT."""

    @abstractmethod
    def picture(self, index: int) -> np.ndarray:
        """The present state of one environment as people like to see it: [H, W, 3] uint8."""

    def labels(self) -> dict[str, np.ndarray]:
        """The [B, ...] values of each of `spec.labels`, for the observations that were returned last."""
        return {}

    def close(self) -> None:  # noqa: B027 (most kinds hold nothing to release)
        """Releases processes and other resources."""
