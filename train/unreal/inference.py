"""A trained UNREAL agent as a function of explicit state."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.unreal.batches import EPISODE_START, observation_specs
from model.unreal.network import Network, bar_illegal
from model.unreal.tasks import surprise_pursuit
from model.weights import Weights
from options import UnrealOptions
from train.agent import PolicyOutput
from train.runtime import Runtime

SURPRISE_EPSILON = 0.05  # share of random actions, without which a greedy policy can freeze in front of a wall


class UnrealInference:
    """It samples from the policy, or with `policy` "surprise" follows the surprise Q-values."""

    def __init__(self, config: Config[UnrealOptions], spec: EnvironmentSpec, seed: int, device: str) -> None:
        self.runtime = Runtime(device, "float32", seed)
        self.network = Network(Weights(self.runtime.store, tf.float32), config.agent, config.network, spec)
        self._random = np.random.default_rng(seed)
        state = {name: tf.TensorSpec([None, *x.shape[1:]], x.dtype) for name, x in self.initial_state(1).items()}
        inputs = observation_specs(spec, None), state, tf.TensorSpec([None]), tf.TensorSpec([None, spec.action_count])
        self._steps = {
            policy: self.runtime.function(functools.partial(self.build, policy=policy), *inputs)
            for policy in ["agent"] + ["surprise"] * config.agent.use_surprise_pursuit
        }

    def initial_state(self, count: int) -> dict[str, np.ndarray]:
        return {
            "core": np.zeros((count, self.network.state_size), np.float32),
            "last_action": np.full(count, EPISODE_START, np.int32),
        }

    def step(
        self, observations: np.ndarray, state: Mapping[str, np.ndarray], last_rewards: np.ndarray, policy: str = "agent"
    ) -> PolicyOutput:
        parts = {name: np.ascontiguousarray(x) for name, x in self.network.spec.split(observations).items()}
        noise = self._random.gumbel(size=(len(observations), self.network.action_count)).astype(np.float32)
        return self._steps[policy](parts, dict(state), last_rewards, noise)

    def build(
        self,
        observations: Mapping[str, Any],
        state: Mapping[str, Any],
        last_rewards: Any,
        noise: Any = None,
        policy: str = "agent",
    ) -> PolicyOutput:
        """[B, A] Gumbel `noise` fixes the choice. Without it, TensorFlow's own generator does."""
        network = self.network
        step = network.step(observations, state["last_action"], last_rewards, state["core"])
        log_policy = step.log_policy
        if policy == "surprise":
            legal = network.legal_actions(observations)
            greedy = tf.argmax(bar_illegal(surprise_pursuit.q_values(network, step.core), legal), 1)
            uniform = tf.nn.softmax(bar_illegal(tf.zeros_like(log_policy), legal))
            mixed = (1 - SURPRISE_EPSILON) * tf.one_hot(greedy, network.action_count) + SURPRISE_EPSILON * uniform
            log_policy = tf.log(mixed)
        chosen = tf.random.categorical(log_policy, 1)[:, 0] if noise is None else tf.argmax(log_policy + noise, 1)
        actions = tf.cast(chosen, tf.int32)
        return PolicyOutput(
            actions, tf.exp(log_policy), step.values, step.core, {"core": step.state, "last_action": actions}
        )
