"""Turns trajectories into updates of the global network."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import Targets
from model.unreal.task import Batch
from train.unreal.learning import Learning
from train.unreal.local_network import LocalNetwork
from train.unreal.replay import Replay
from train.unreal.trajectory import Trajectory

Metrics = dict[str, tuple[float, float]]  # a numerator and a denominator each


class Learnt(NamedTuple):
    metrics: Metrics  # summed over the updates
    non_finite: list[str]  # the losses, or the gradient, for which an update was dropped


class Learner:
    """Makes --epochs x --minibatches updates of each trajectory, each from the global weights of that moment."""

    def __init__(self, learning: Learning, local: LocalNetwork, random: np.random.Generator) -> None:
        self._learning, self._local, self._random = learning, local, random
        self._replay = Replay(learning.options.experience_history_size, learning.rollout_specs, random)
        self._updated_version = -1

    def learn(self, trajectory: Trajectory, progress: float) -> Learnt:
        """`progress` is the share of the schedule that has passed."""
        trajectory, targets, reward_metrics = self.assess(trajectory, progress)
        metrics, non_finite = self.update(trajectory, targets, progress)
        return Learnt(metrics | reward_metrics, non_finite)

    def assess(self, trajectory: Trajectory, progress: float) -> tuple[Trajectory, Targets, Metrics]:
        """Gives a trajectory its learning reward, and adds it to the replay. Each of an actor's comes once, in turn."""
        rewards, targets, pairs = self._learning.assess(
            self._local.index, np.float32(progress), trajectory.sequences, trajectory.values
        )
        trajectory = trajectory._replace(sequences=trajectory.sequences._replace(rewards=rewards))
        if self._learning.needs != Batch.ROLLOUT:
            self._replay.add(trajectory.sequences, trajectory.core_states)
        return trajectory, targets, _named(self._learning.reward_metrics, pairs)

    def update(self, trajectory: Trajectory, targets: Targets, progress: float) -> Learnt:
        """The passes over an assessed trajectory. They can be repeated."""
        learning, rollout = self._learning, (trajectory.sequences, targets)
        totals, non_finite = np.zeros((len(learning.update_metrics), 2)), []
        for _ in range(learning.options.epochs):
            for minibatch in self._minibatches(rollout):
                if learning.starts_afresh or self._updated_version == self._local.version:
                    self._local.sync()
                self._updated_version = self._local.version
                activations = trajectory.activations if trajectory.version == self._local.version else ()
                applied, pairs = learning.update(bool(activations))(
                    self._local.index,
                    np.float32(progress),
                    *minibatch,
                    activations,
                    self._replay.sequences(learning.replayed) if Batch.REPLAY in learning.needs else (),
                    self._replay.reward_windows(learning.replayed) if Batch.REWARD_WINDOWS in learning.needs else (),
                )
                totals += pairs
                non_finite += [] if applied else _culprits(_named(learning.update_metrics, pairs))
        return Learnt(_named(learning.update_metrics, totals), list(dict.fromkeys(non_finite)))

    def _minibatches(self, rollout: Any) -> list[Any]:
        """Whole sequences of environments drawn without replacement, from a nest of [T, B, ...] arrays."""
        if (parts := self._learning.options.minibatches) == 1:
            return [rollout]
        arrays = tf.nest.flatten(rollout)
        groups = self._random.permutation(arrays[0].shape[1]).reshape(parts, -1)
        return [tf.nest.pack_sequence_as(rollout, [x.take(group, 1) for x in arrays]) for group in groups]


def _named(names: Sequence[str], pairs: np.ndarray) -> Metrics:
    return dict(zip(names, map(tuple, pairs.tolist()), strict=True))


def _culprits(metrics: Metrics) -> list[str]:
    broken = [name.removesuffix("_weighted") for name, (value, _) in metrics.items() if not math.isfinite(value)]
    return [name for name in broken if name.endswith("_loss")] or ["the gradient"]
