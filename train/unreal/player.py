"""Plays a trained UNREAL agent, and says what it thought."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.interface import Step
from environment.spec import EnvironmentSpec
from model.unreal.batches import EPISODE_START, WINDOW, RewardWindows, Sequences
from model.unreal.objective import Objective
from model.unreal.rewards import learning_rewards, rollout_targets
from model.unreal.task import Batch
from options import UnrealOptions
from record.checkpoints import Arrays
from train.runtime import Function
from train.unreal.inference import UnrealInference


class UnrealPlayer:
    """`spec` is the one that the agent was trained on, since its labels size the heads. It is never given a label."""

    def __init__(
        self, config: Config[UnrealOptions], spec: EnvironmentSpec, count: int, seed: int, device: str, policy: str
    ) -> None:
        self.policy = policy
        self._gamma, self._spec, self._count = config.run.gamma, spec, count
        self._inference = UnrealInference(config, spec, seed, device)
        self._loaded: Arrays = {}
        self.reset()

    def restore(self, state: Arrays) -> None:
        self._inference.runtime.restore(state)
        self._loaded = state

    def reset(self) -> None:
        self._state = self._inference.initial_state(self._count)
        self._last_rewards = np.zeros(self._count, np.float32)
        self._window: list[np.ndarray] = []  # the last observations of environment 0
        self._awaits_outcome = False

    def act(self, observations: np.ndarray) -> np.ndarray:
        if self._awaits_outcome:
            raise RuntimeError("observe() must follow each act(); surprise_pursuit.load gives a policy without it")
        first, starts = observations[:1], self._state["last_action"][0] == EPISODE_START
        self._window = [first] * WINDOW if starts else [*self._window[1:], first]
        self._output = self._inference.step(observations, self._state, self._last_rewards, self.policy)
        self._awaits_outcome = True
        return self._output.actions

    def observe(self, actions: np.ndarray, step: Step) -> None:
        self._before, self._actions, self._step = (self._state, self._last_rewards), actions, step
        self._state = self._output.state | {"last_action": np.where(step.ended, EPISODE_START, actions).astype("i4")}
        self._last_rewards, self._awaits_outcome = step.rewards, False

    def diagnostics(self) -> Mapping[str, Any]:
        windows = self._spec.split(np.concatenate(self._window)[None])
        return self._diagnose(self._last_step(), {name: np.ascontiguousarray(x) for name, x in windows.items()})

    def statistics(self) -> Mapping[str, object]:
        return {}

    @functools.cached_property
    def _specs(self) -> Sequences:
        return Sequences.specs(self._spec, self._inference.network.state_size, steps=1, count=1)

    def _last_step(self) -> Sequences:
        """That of environment 0."""
        (state, last_rewards), step = self._before, self._step
        seen = np.stack([self._window[-1], step.observations[:1]])
        data = tf.nest.map_structure(lambda x: np.zeros(x.shape, x.dtype.as_numpy_dtype), self._specs)
        for name, part in self._spec.split(seen).items():
            data.observations[name][:] = part
        if self._spec.action_mask:
            data.legal[:] = self._spec.legal_actions(seen)
        data.last_actions[:, 0] = state["last_action"][0], self._state["last_action"][0]
        data.last_rewards[:, 0] = last_rewards[0], step.rewards[0]
        data.actions[:], data.core_state[:] = self._actions[0], state["core"][0]
        data.terminated[:], data.truncated[:] = step.terminated[0], step.truncated[0]
        return data

    @functools.cached_property
    def _diagnose(self) -> Function:
        """The training graph on that one step. Built on first use, since scoring does without it."""
        network, runtime = self._inference.network, self._inference.runtime

        def build(data: Sequences, windows: Mapping[str, tf.Tensor]) -> dict[str, Any]:
            rewards = learning_rewards(network, self._gamma, data, progress=tf.zeros([]))
            (step,) = network.unroll([data._replace(rewards=rewards.total)])
            targets = rollout_targets(network.options, self._gamma, step.data, step.values)
            batches = {
                Batch.REPLAY: step,
                Batch.REWARD_WINDOWS: RewardWindows(
                    windows, rewards.total[0], data.last_rewards[1], tf.constant([True])
                ),
            }
            views = Objective(network, self._gamma, step, targets, batches).views()
            views |= {name: bonus[0, 0] for name, bonus in rewards.bonuses.items()}
            return {"policy": tf.exp(step.log_policy[0, 0]), "value": step.values[0, 0], "views": views}

        diagnose = runtime.function(build, self._specs, RewardWindows.specs(self._spec, 1).observations)
        runtime.restore(self._loaded)
        return diagnose
