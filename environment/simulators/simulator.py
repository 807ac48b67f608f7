"""What a host process needs of one environment, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from environment.simulators.protocol import Findings
from environment.spec import EnvironmentSpec
from errors import UserError


class Incompatible(UserError):
    """The environment breaks its interface, so the command stops at once instead of restarting it."""


class Outcome(NamedTuple):
    reward: float
    terminated: bool
    truncated: bool  # where both are set, the episode counts as terminated
    counters: tuple[float, ...] = ()  # in the order of spec.counters


class Simulator(ABC):
    """The host counts --episode_length, so a simulator only has to lift its own limit when that flag is set."""

    spec: EnvironmentSpec
    findings = Findings()
    shows_final_observation = True  # whether observe() still works after a step that it reported as truncated

    @abstractmethod
    def reset(self, seed: int | None) -> None:
        """Starts an episode. The first call has a seed; without one, the random stream goes on."""

    @abstractmethod
    def step(self, action: int) -> Outcome:
        """Takes an index into `spec.action_names`."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """What the agent sees now. Never called between the true end of an episode and the next reset."""

    def ask_for_time(self) -> None:  # noqa: B027 (the host replaces it)
        """Call this before compiling a level, so that the present reset or step is not taken for a hang."""

    def labels(self) -> Mapping[str, Any]:
        """The present value of each of `spec.labels`."""
        return {}

    @abstractmethod
    def picture(self) -> np.ndarray:
        """[H, W, 3] uint8, for people."""

    @abstractmethod
    def close(self) -> None:
        """Nothing is called after this."""
