"""What an auxiliary task is given, and what it gives back."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import tensorflow.compat.v1 as tf

from errors import UserError
from model.unreal.batches import RewardWindows
from model.unreal.network import Network, Unrolled
from model.weights import Memory

type Metric = tf.Tensor | tuple[tf.Tensor, tf.Tensor]  # a scalar, or a numerator and a denominator
type SideEffect = Callable[[], tf.Operation]


class Batch(enum.Flag):
    """The data that a task's loss needs; join several with |. The learner samples only what some task names."""

    ROLLOUT = enum.auto()
    REPLAY = enum.auto()
    REWARD_WINDOWS = enum.auto()


@dataclass(frozen=True)
class TaskOutput:
    loss: tf.Tensor  # [] summed over the batch, before its weight
    metrics: Mapping[str, Metric] = field(default_factory=dict)  # logged to progress.csv
    # What the viewer may show of a batch of one step of one environment; see viewer/diagnostics.py.
    views: Callable[[], Mapping[str, tf.Tensor]] = dict
    side_effects: Sequence[SideEffect] = ()  # changes to statistics, made with each update
    signals: Mapping[str, tf.Tensor] = field(default_factory=dict)  # for other tasks


@dataclass(frozen=True)
class Bonus:
    rewards: tf.Tensor  # [T, B] float32, before its weight
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    side_effects: Sequence[SideEffect] = ()  # changes to statistics, made once for each rollout in training


@dataclass(frozen=True)
class Context:
    """What one task may read. Every task has the rollout, and of the other batches those that it named."""

    task: str
    network: Network
    gamma: float
    rollout: Unrolled
    batches: Mapping[Batch, Any] = field(default_factory=dict)
    outputs: Callable[[str], TaskOutput] | None = None

    @property
    def replay(self) -> Unrolled:
        return self._batch(Batch.REPLAY)

    @property
    def reward_windows(self) -> RewardWindows:
        return self._batch(Batch.REWARD_WINDOWS)

    def output(self, task: str) -> TaskOutput:
        """That of another task, which must be switched on."""
        if not self.outputs:
            raise UserError(f"the task {self.task} asks for a loss in its reward, but rewards are computed first")
        return self.outputs(task)

    def memory(self, name: str, shape: Sequence[int], dtype: tf.DType = tf.float32) -> Memory:
        """[B, *shape], for a reward that looks back past this rollout. It is this worker's, and starts as zeros."""
        return self.network.weights.memory(f"{self.task}/{name}", [self.rollout.core.shape[1], *shape], dtype)

    def _batch(self, batch: Batch) -> Any:
        if batch not in self.batches:
            raise UserError(
                f"the task {self.task} reads a batch that it was not given: its loss needs {batch} in its BATCH, "
                "and its reward can read only the rollout"
            )
        return self.batches[batch]
