"""What an auxiliary task is given, and what it gives back."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

import tensorflow.compat.v1 as tf

from model.unreal.batches import RewardWindows
from model.unreal.network import Network, Unrolled

Metric: TypeAlias = tf.Tensor | tuple[tf.Tensor, tf.Tensor]  # a scalar, or a numerator and a denominator


class Batch(enum.Enum):
    """The data that a task needs. The trainer samples only what some task names."""

    ROLLOUT = enum.auto()
    REPLAY = enum.auto()
    REWARD_WINDOWS = enum.auto()


@dataclass(frozen=True)
class TaskOutput:
    loss: tf.Tensor  # [] summed over the batch, before its weight
    metrics: Mapping[str, Metric] = field(default_factory=dict)  # logged to progress.csv
    # What the viewer may show of a batch of one step of one environment; see viewer.diagnostics.
    views: Callable[[], Mapping[str, tf.Tensor]] = dict
    side_effects: Sequence[Callable[[], tf.Operation]] = ()  # changes to statistics, made with each update
    signals: Mapping[str, tf.Tensor] = field(default_factory=dict)  # for other tasks


class Context(Protocol):
    network: Network
    gamma: float
    rollout: Unrolled
    replay: Unrolled
    reward_windows: RewardWindows

    def output(self, task: str) -> TaskOutput:
        """That of another task, which must be switched on."""
