"""The one interface through which agents meet every kind of environment."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

WAIT = -1  # in place of an action: this environment stands still while the others step


@dataclass(frozen=True)
class EnvironmentSpec:
    observation_shape: tuple[int, ...]  # (size, size, 3) for frames
    observation_dtype: type[np.uint8] | type[np.float32]  # uint8 for frames, float32 for all else
    action_names: tuple[str, ...]
    steps_per_second: float  # of real time, for the viewer
    clip_rewards: bool = False  # learn from rewards clipped to [-1, 1]; scores stay raw
    counters: tuple[str, ...] = ()  # the events that Step.counters reports
    reward_scale: float = 1.0  # multiplies the rewards that are learnt from, likewise

    @property
    def action_count(self) -> int:
        return len(self.action_names)

    @property
    def has_frames(self) -> bool:
        return self.observation_dtype is np.uint8

    def learning_rewards(self, rewards: np.ndarray) -> np.ndarray:
        return rewards.clip(-1, 1) if self.clip_rewards else rewards * self.reward_scale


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

    def close(self) -> None:  # noqa: B027 (most kinds hold nothing to release)
        """Releases processes and other resources."""
