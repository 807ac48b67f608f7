"""The operations of one step in a batch of environments, which all actors run."""

from collections.abc import Mapping

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import observation_specs
from model.unreal.network import Network
from train.unreal.local_network import LocalNetwork, LocalNetworks


class Acting:
    def __init__(self, networks: LocalNetworks, count: int, keep_activations: bool) -> None:
        spec, self._steps = networks.spec, networks.config.agent.local_t_max
        self._keep_activations = keep_activations
        self.rollout_specs = networks.sequence_specs(count)
        # Each array that enters or leaves the graph costs time with the GIL, so the small ones travel as one.
        self._widths = [1, 1, networks.state_size, spec.action_count]
        self._step = networks.function(
            self._build, observation_specs(spec, count), tf.TensorSpec([count, sum(self._widths)])
        )

    def step(
        self,
        local: LocalNetwork,
        observations: Mapping[str, np.ndarray],
        last_actions: np.ndarray,  # [B]
        last_rewards: np.ndarray,  # [B]
        state: np.ndarray,  # [B, S]
        noise: np.ndarray,  # [B, A] Gumbel
    ) -> list[np.ndarray]:
        """[B, 3 + S] columns of the action, its log probability, the value and the next state; then activations."""
        columns = (last_actions[:, None], last_rewards[:, None], state, noise)
        return self._step(local.index, observations, np.concatenate(columns, 1, dtype=np.float32))

    def _build(self, network: Network, observations: Mapping[str, tf.Tensor], columns: tf.Tensor) -> list[tf.Tensor]:
        last_actions, last_rewards, state, noise = tf.split(columns, self._widths, 1)
        step = network.step(
            observations, tf.cast(tf.squeeze(last_actions, 1), tf.int32), tf.squeeze(last_rewards, 1), state
        )
        actions = tf.argmax(step.log_policy + noise, 1)
        log_probabilities = tf.reduce_sum(step.log_policy * tf.one_hot(actions, network.action_count), 1)
        results = tf.concat(
            [tf.stack([tf.cast(actions, tf.float32), log_probabilities, step.values], 1), step.state], 1
        )
        kept = step.activations if self._keep_activations else ()
        self.activation_specs = tuple(tf.TensorSpec([self._steps + 1, *x.shape], x.dtype) for x in kept)
        return [results, *kept]
