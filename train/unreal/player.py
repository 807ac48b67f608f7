"""Plays a trained UNREAL agent, and says what it thought."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.interface import Step
from environment.spec import EnvironmentSpec
from errors import UserError
from model.unreal.batches import CORE_SIZE, NO_ACTION, WINDOW, RewardWindows, Sequences
from model.unreal.network import Network
from model.unreal.objective import Objective
from model.unreal.tasks import surprise_pursuit
from model.weights import Weights
from options import UnrealOptions
from record.checkpoints import Arrays
from train.runtime import Function, Runtime, positional
from train.unreal.actor import Actor, gumbel
from train.unreal.agent import require_frames

SURPRISE_EPSILON = 0.05  # share of random actions, without which a greedy policy can freeze in front of a wall


class UnrealPlayer:
    def __init__(
        self, config: Config[UnrealOptions], spec: EnvironmentSpec, count: int, seed: int, device: str, policy: str
    ) -> None:
        require_frames(spec)
        if policy == "surprise" and not config.agent.use_surprise_pursuit:
            raise UserError("--policy=surprise needs a run that was trained with --use_surprise_pursuit")
        self.policy = policy
        self._config, self._spec, self._count = config, spec, count
        self._random = np.random.default_rng(seed)
        self._runtime = Runtime(device, "float32", seed)
        self._weights = Weights(self._runtime.store, tf.float32)
        self._network = Network(self._weights, config.agent, spec.action_count, config.network)
        self._actor = Actor(self._runtime, self._network, count)
        if config.agent.use_surprise_pursuit:
            self._surprise_q = self._runtime.function(
                lambda state: surprise_pursuit.q_values(self._network, state[:, CORE_SIZE:]),
                *positional([(np.float32, [count, 2 * CORE_SIZE])]),
            )
        self._loaded: Arrays = {}
        self.reset()

    def restore(self, state: Arrays) -> None:
        self._runtime.restore(state)
        self._loaded = state

    def reset(self) -> None:
        self._last_actions = np.full(self._count, NO_ACTION, np.int32)
        self._last_rewards = np.zeros(self._count, np.float32)
        self._window: list[np.ndarray] = []  # the last frames of environment 0
        self._state = np.zeros((self._count, 2 * CORE_SIZE), np.float32)

    def act(self, observations: np.ndarray) -> np.ndarray:
        first = observations[0]
        self._window = [first] * WINDOW if self._last_actions[0] == NO_ACTION else [*self._window[1:], first]
        self._state_before = self._state
        noise = gumbel(self._random, self._count, self._spec.action_count)
        actions, _, self._state = self._actor(observations, self._last_actions, self._last_rewards, self._state, noise)
        if self.policy == "surprise":
            explore = self._random.random(self._count) < SURPRISE_EPSILON
            actions = np.where(explore, noise.argmax(1), self._surprise_q(self._state).argmax(1))
        return np.asarray(actions, np.int32)

    def observe(self, actions: np.ndarray, step: Step) -> None:
        last_actions = np.where(step.ended, NO_ACTION, actions).astype(np.int32)
        last_rewards = self._spec.learning_rewards(step.rewards)
        self._shown = Sequences(
            frames=np.stack([self._window[-1], step.observations[0]])[:, None],
            last_actions=np.stack([self._last_actions[:1], last_actions[:1]]),
            last_rewards=np.stack([self._last_rewards[:1], last_rewards[:1]]),
            actions=actions[None, :1].astype(np.int32),
            log_probabilities=np.zeros((1, 1), np.float32),
            terminated=step.terminated[None, :1],
            truncated=step.truncated[None, :1],
            core_state=self._state_before[:1],
        )
        self._last_actions, self._last_rewards = last_actions, last_rewards

    def diagnostics(self) -> Mapping[str, Any]:
        windows = RewardWindows(np.stack(self._window)[None], self._shown.rewards[0], np.ones(1, bool))
        policy, value, views = self._look(*self._shown, *windows)
        return {"policy": policy, "value": float(value), "views": views}

    def statistics(self) -> Mapping[str, object]:
        return {}

    @functools.cached_property
    def _look(self) -> Function:
        """The training graph on a batch of one step. Built on first use, since scoring does without it."""

        def build(*tensors: tf.Tensor) -> tuple[Any, ...]:
            size = len(Sequences._fields)
            (step,) = self._network.unroll([Sequences(*tensors[:size])])
            objective = Objective(self._network, self._config.run.gamma, step, step, RewardWindows(*tensors[size:]))
            return tf.exp(step.log_policy[0, 0]), step.values[0, 0], objective.views()

        look = self._runtime.function(build, *positional([*Sequences.layout(1, 1), *RewardWindows.layout(1)]))
        self._runtime.restore(self._loaded)
        return look
