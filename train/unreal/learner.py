"""Turns trajectories into updates of the global network."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from model.optimizer import apply_gradients
from model.unreal import tasks
from model.unreal.batches import RewardWindows, Sequences, Targets
from model.unreal.objective import Objective
from model.unreal.rewards import learning_rewards, rollout_targets, update_statistics
from model.unreal.task import Batch, Metric
from options import UnrealOptions
from train.runtime import Function
from train.unreal.local_network import LocalNetwork
from train.unreal.replay import Replay
from train.unreal.trajectory import Trajectory

Metrics = dict[str, tuple[float, float]]  # a numerator and a denominator each


class Learnt(NamedTuple):
    metrics: Metrics  # summed over the updates
    non_finite: list[str]  # the losses, or the gradient, for which an update was dropped


class Learner:
    """Makes --epochs x --minibatches updates of each trajectory, each from the global weights of that moment."""

    def __init__(
        self,
        local: LocalNetwork,
        config: Config[UnrealOptions],
        count: int,
        random: np.random.Generator,
        pool_size: int = 1,
        activation_specs: tuple[tf.TensorSpec, ...] = (),
    ) -> None:
        self._local, self._config, self._random, self._pool_size = local, config, random, pool_size
        options, network = config.agent, local.network
        self._needs = tasks.needed_batches(options)
        self._specs = functools.partial(Sequences.specs, network.spec, network.state_size, options.local_t_max)
        self._minibatch = count // options.minibatches
        self._replayed = math.ceil(options.replay_share * self._minibatch)
        self._replay = Replay(options.experience_history_size, self._specs(count), random)
        self._updated_version = -1

        rollout = self._specs(count)
        self._assess = local.runtime.function(self._build_assessment, tf.TensorSpec([]), rollout, rollout.last_rewards)
        self._updates: dict[bool, Function] = {}  # by whether it is given the actor's activations
        self._activation_specs = activation_specs
        self._update(reusing=bool(activation_specs))

    @property
    def metric_names(self) -> list[str]:
        return [*self._update_metrics, *self._reward_metrics]

    def learn(self, trajectory: Trajectory, progress: float) -> Learnt:
        """`progress` is the share of the schedule that has passed."""
        trajectory, targets, reward_metrics = self.assess(trajectory, progress)
        metrics, non_finite = self.update(trajectory, targets, progress)
        return Learnt(metrics | reward_metrics, non_finite)

    def assess(self, trajectory: Trajectory, progress: float) -> tuple[Trajectory, Targets, Metrics]:
        """Gives a trajectory its learning reward, and adds it to the replay. Each of an actor's comes once, in turn."""
        rewards, targets, pairs = self._assess(np.float32(progress), trajectory.sequences, trajectory.values)
        trajectory = trajectory._replace(sequences=trajectory.sequences._replace(rewards=rewards))
        if self._needs != Batch.ROLLOUT:
            self._replay.add(trajectory.sequences, trajectory.core_states)
        return trajectory, targets, _named(self._reward_metrics, pairs)

    def update(self, trajectory: Trajectory, targets: Targets, progress: float) -> Learnt:
        """The passes over an assessed trajectory. They can be repeated."""
        options, rollout = self._config.agent, (trajectory.sequences, targets)
        totals, non_finite = np.zeros((len(self._update_metrics), 2)), []
        for _ in range(options.epochs):
            for minibatch in self._minibatches(rollout):
                if self._updated_version == self._local.version:
                    self._local.sync()
                self._updated_version = self._local.version
                activations = trajectory.activations if trajectory.version == self._local.version else ()
                applied, pairs = self._update(bool(activations))(
                    np.float32(progress),
                    *minibatch,
                    activations,
                    self._replay.sequences(self._replayed) if Batch.REPLAY in self._needs else (),
                    self._replay.reward_windows(self._replayed) if Batch.REWARD_WINDOWS in self._needs else (),
                )
                totals += pairs
                non_finite += [] if applied else _culprits(_named(self._update_metrics, pairs))
        return Learnt(_named(self._update_metrics, totals), list(dict.fromkeys(non_finite)))

    def _minibatches(self, rollout: Any) -> list[Any]:
        """Whole sequences of environments drawn without replacement, from a nest of [T, B, ...] arrays."""
        if (parts := self._config.agent.minibatches) == 1:
            return [rollout]
        groups = self._random.permutation(parts * self._minibatch).reshape(parts, -1)
        arrays = tf.nest.flatten(rollout)
        return [tf.nest.pack_sequence_as(rollout, [x.take(group, 1) for x in arrays]) for group in groups]

    def _update(self, reusing: bool) -> Function:
        if reusing not in self._updates:
            rollout, spec = self._specs(self._minibatch), self._local.network.spec
            self._updates[reusing] = self._local.runtime.function(
                self._build_update,
                tf.TensorSpec([]),
                rollout,
                Targets(rollout.rewards, rollout.rewards),
                self._activation_specs if reusing else (),
                self._specs(self._replayed) if Batch.REPLAY in self._needs else (),
                RewardWindows.specs(spec, self._replayed) if Batch.REWARD_WINDOWS in self._needs else (),
            )
        return self._updates[reusing]

    def _build_assessment(self, progress: tf.Tensor, data: Sequences, values: tf.Tensor) -> tuple[Any, ...]:
        network, gamma = self._local.network, self._config.run.gamma
        # The statistics come first, so that even the first reward is on the right scale.
        with tf.control_dependencies([update_statistics(network, gamma, data)]):
            rewards = learning_rewards(network, gamma, data, progress)
        targets = rollout_targets(network.options, gamma, data._replace(rewards=rewards.total), values)
        self._reward_metrics, pairs = list(rewards.metrics), _stacked(rewards.metrics)
        with tf.control_dependencies([rewards.total, pairs]):
            changes = [effect() for effect in rewards.side_effects]
        with tf.control_dependencies(changes):
            return tf.identity(rewards.total), targets, pairs

    def _build_update(
        self,
        progress: tf.Tensor,
        data: Sequences,
        targets: Targets,
        activations: Sequence[tf.Tensor],
        replayed: Sequences,
        windows: RewardWindows,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        network = self._local.network
        rollout, *replay = network.unroll([data, replayed] if replayed else [data], activations)
        batches = {Batch.REPLAY: replay and replay[0], Batch.REWARD_WINDOWS: windows}
        objective = Objective(network, self._config.run.gamma, rollout, targets, batches)
        update = apply_gradients(
            network.weights.store,
            self._config.optimizer,
            objective.loss,
            network.weights.gradients(objective.loss),
            progress,
            clip_scale=math.sqrt(self._pool_size * self._minibatch),
            side_effects=objective.side_effects,
            pool_size=self._pool_size,
        )
        metrics = objective.metrics | {"gradient_norm": update.gradient_norm, "learning_rate": update.learning_rate}
        self._update_metrics = list(metrics)
        return update.applied, _stacked(metrics)


def _stacked(metrics: Mapping[str, Metric]) -> tf.Tensor:
    """[N, 2] numerators and denominators: one tensor, since each fetch costs time with the GIL."""
    pairs = [pair if isinstance(pair, tuple) else (pair, 1.0) for pair in metrics.values()]
    return tf.stack(pairs) if pairs else tf.zeros([0, 2])


def _named(names: Sequence[str], pairs: np.ndarray) -> Metrics:
    return dict(zip(names, map(tuple, pairs.tolist()), strict=True))


def _culprits(metrics: Metrics) -> list[str]:
    broken = [name.removesuffix("_weighted") for name, (value, _) in metrics.items() if not math.isfinite(value)]
    return [name for name in broken if name.endswith("_loss")] or ["the gradient"]
