"""One A3C thread: copy the global weights, roll out, and apply gradients to the global network."""

import math
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.episodes import Episode, EpisodeTracker
from environment.interface import Environments
from model.optimizer import apply_gradients
from model.unreal import tasks
from model.unreal.batches import NO_ACTION, RewardWindows, Sequences
from model.unreal.network import Network
from model.unreal.objective import Objective
from model.unreal.task import Batch
from model.weights import Weights
from options import UnrealOptions
from train.agent import Report
from train.runtime import Runtime, positional
from train.unreal.actor import Actor, gumbel
from train.unreal.buffers import allocate
from train.unreal.replay import Replay


class UnrealWorker:
    def __init__(
        self,
        runtime: Runtime,
        config: Config[UnrealOptions],
        environments: Environments,
        index: int,
        seed: int,
        pool_size: int,
    ) -> None:
        self._config, self._environments, self._pool_size = config, environments, pool_size
        self._random = np.random.default_rng(seed)
        steps, count, spec = config.agent.local_t_max, environments.count, environments.spec
        self._tracker = EpisodeTracker(count, spec.counters)
        self._needs = {task.BATCH for task in tasks.enabled(config.agent).values()} - {Batch.ROLLOUT}
        self._replay = Replay(config.agent.experience_history_size, steps, count, self._random)

        layout = Sequences.layout(steps, count)
        self._rollout = Sequences._make(map(allocate, layout))
        self._core_states = allocate((np.float32, (steps + 1, *self._rollout.core_state.shape)))
        self._rollout = self._rollout._replace(core_state=self._core_states[0])
        self._rollout.frames[-1] = environments.reset()
        self._rollout.last_actions[-1] = NO_ACTION

        weights = Weights(runtime.store, runtime.dtype, f"worker_{index}")
        self._network = Network(weights, config.agent, spec.action_count, config.network)
        self._actor = Actor(runtime, self._network, count, remembered_steps=steps)
        inputs = [(np.float32, ()), *layout]
        inputs += layout if Batch.REPLAY in self._needs else ()
        inputs += RewardWindows.layout(count) if Batch.REWARD_WINDOWS in self._needs else ()
        self._update = runtime.function(self._build_update, *positional(inputs))
        self._sync = runtime.function(weights.sync)

    def work(self, progress: float) -> Report:
        self._sync()
        episodes = self._roll_out()
        arrays = [np.array(progress, np.float32), *self._rollout]
        if self._needs:
            self._replay.add(self._rollout, self._core_states)
        if Batch.REPLAY in self._needs:
            arrays += self._replay.sequences()
        if Batch.REWARD_WINDOWS in self._needs:
            arrays += self._replay.reward_windows()
        applied, pairs = self._update(*arrays)
        metrics = dict(zip(self.metric_names, map(tuple, pairs.tolist()), strict=True))
        return Report(self._rollout.actions.size, episodes, metrics, non_finite=() if applied else _culprits(metrics))

    def close(self) -> None:
        self._environments.close()

    def _roll_out(self) -> list[Episode]:
        frames, last_actions, last_rewards, actions, log_probabilities, terminated, truncated, _ = self._rollout
        states, spec = self._core_states, self._environments.spec
        for carried in (frames, last_actions, last_rewards, states):
            carried[0] = carried[-1]
        episodes = []
        for t, noise in enumerate(gumbel(self._random, *actions.shape, spec.action_count)):
            chosen, log_probabilities[t], states[t + 1] = self._actor(
                frames[t], last_actions[t], last_rewards[t], states[t], noise
            )
            step = self._environments.step(chosen)
            actions[t], terminated[t], truncated[t] = chosen, step.terminated, step.truncated
            frames[t + 1] = step.observations
            last_actions[t + 1] = np.where(step.ended, NO_ACTION, chosen)
            last_rewards[t + 1] = spec.learning_rewards(step.rewards)
            episodes += self._tracker.add(chosen, step)
        return episodes

    def _build_update(self, progress: tf.Tensor, *tensors: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        size, network = len(Sequences._fields), self._network
        batches = [Sequences(*tensors[:size])]
        if Batch.REPLAY in self._needs:
            batches.append(Sequences(*tensors[size : 2 * size]))
        unrolled = network.unroll(batches, self._actor.convolutions(batches[0].frames[-1]))
        windows: Any = RewardWindows(*tensors[size * len(batches) :]) if Batch.REWARD_WINDOWS in self._needs else None
        objective = Objective(network, self._config.run.gamma, unrolled[0], unrolled[-1], windows)
        update = apply_gradients(
            network.weights.store,
            self._config.optimizer,
            objective.loss,
            network.weights.gradients(objective.loss),
            progress,
            clip_scale=math.sqrt(self._pool_size * self._environments.count),
            side_effects=objective.side_effects,
            pool_size=self._pool_size,
        )
        metrics = objective.metrics | {"gradient_norm": update.gradient_norm, "learning_rate": update.learning_rate}
        self.metric_names = list(metrics)
        # One tensor, since each fetch costs time with the GIL.
        return update.applied, tf.stack([pair if isinstance(pair, tuple) else (pair, 1.0) for pair in metrics.values()])


def _culprits(metrics: dict[str, Any]) -> list[str]:
    broken = [name.removesuffix("_weighted") for name, (value, _) in metrics.items() if not math.isfinite(value)]
    return list(dict.fromkeys(name for name in broken if name.endswith("_loss"))) or ["the gradient"]
