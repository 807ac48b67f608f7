"""The operations that assess a rollout and update the global network, which all learners run."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from config.sharing import Share
from model.optimizer import apply_gradients
from model.unreal import tasks
from model.unreal.batches import RewardWindows, Sequences, Targets
from model.unreal.network import Network
from model.unreal.objective import Objective
from model.unreal.rewards import learning_rewards, rollout_targets, update_statistics
from model.unreal.task import Batch, Metric
from train.runtime import Function
from train.unreal.local_network import LocalNetworks


class Learning:
    def __init__(self, networks: LocalNetworks, share: Share, activation_specs: tuple[tf.TensorSpec, ...]) -> None:
        self._networks, self._config, self._pool_size = networks, networks.config, share.pool_size
        self.options = options = networks.config.agent
        # A3C's gradient is that of the weights which acted. Among many pooled workers those are several updates old.
        self.starts_afresh = share.pool_size > 1 and options.epochs * options.minibatches > 1
        self.needs = tasks.needed_batches(options)
        self._minibatch = share.environments // options.minibatches
        self.replayed = math.ceil(options.replay_share * self._minibatch)

        self.rollout_specs = rollout = networks.sequence_specs(share.environments)
        self.assess = networks.function(self._build_assessment, tf.TensorSpec([]), rollout, rollout.last_rewards)
        self._updates: dict[bool, Function] = {}
        self._activation_specs, self._adding_update = activation_specs, threading.Lock()
        self.update(reusing=bool(activation_specs))

    def update(self, reusing: bool) -> Function:
        """The update that is given the actor's activations, or the one that is not. Most runs need only one."""
        with self._adding_update:
            if reusing not in self._updates:
                rollout, spec = self._networks.sequence_specs(self._minibatch), self._networks.spec
                self._updates[reusing] = self._networks.function(
                    self._build_update,
                    tf.TensorSpec([]),
                    rollout,
                    Targets(rollout.rewards, rollout.rewards),
                    self._activation_specs if reusing else (),
                    self._networks.sequence_specs(self.replayed) if Batch.REPLAY in self.needs else (),
                    RewardWindows.specs(spec, self.replayed) if Batch.REWARD_WINDOWS in self.needs else (),
                )
            return self._updates[reusing]

    def _build_assessment(
        self, network: Network, progress: tf.Tensor, data: Sequences, values: tf.Tensor
    ) -> tuple[Any, ...]:
        gamma = self._config.run.gamma
        # The statistics come first, so that even the first reward is on the right scale.
        with tf.control_dependencies([update_statistics(network, gamma, data)]):
            rewards = learning_rewards(network, gamma, data, progress)
        targets = rollout_targets(network.options, gamma, data._replace(rewards=rewards.total), values)
        self.reward_metrics, pairs = list(rewards.metrics), _stacked(rewards.metrics)
        with tf.control_dependencies([rewards.total, pairs]):
            changes = [effect() for effect in rewards.side_effects]
        with tf.control_dependencies(changes):
            return tf.identity(rewards.total), targets, pairs

    def _build_update(
        self,
        network: Network,
        progress: tf.Tensor,
        data: Sequences,
        targets: Targets,
        activations: Sequence[tf.Tensor],
        replayed: Sequences,
        windows: RewardWindows,
    ) -> tuple[tf.Tensor, tf.Tensor]:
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
        self.update_metrics = list(metrics)
        return update.applied, _stacked(metrics)


def _stacked(metrics: Mapping[str, Metric]) -> tf.Tensor:
    """[N, 2] numerators and denominators: one tensor, since each fetch costs time with the GIL."""
    pairs = [pair if isinstance(pair, tuple) else (pair, 1.0) for pair in metrics.values()]
    return tf.stack(pairs) if pairs else tf.zeros([0, 2])
