"""Steps a batch of environments through a local network, and returns what happened."""

import functools

import numpy as np
import tensorflow.compat.v1 as tf

from environment.episodes import Episode, EpisodeTracker
from environment.interface import Environments
from model.unreal.batches import EPISODE_START, Sequences
from train.unreal.acting import Acting
from train.unreal.local_network import LocalNetwork
from train.unreal.trajectory import Trajectory, allocator


class Actor:
    """Episodes and the core's state carry on from one rollout to the next."""

    def __init__(
        self, acting: Acting, local: LocalNetwork, environments: Environments, random: np.random.Generator
    ) -> None:
        self._local, self._environments, self._random = local, environments, random
        self._evaluate = functools.partial(acting.step, local)
        specs = acting.rollout_specs
        self._steps, (_, count, state_size) = specs.actions.shape[0], specs.core_state.shape
        self.tracker = EpisodeTracker(count, environments.spec.counters)
        states = tf.TensorSpec([self._steps + 1, count, state_size])
        self._allocate = allocator((specs, states, specs.last_rewards, acting.activation_specs))
        self._observations = environments.reset()
        self._last_actions, self._last_rewards = np.full(count, EPISODE_START), np.zeros(count)
        self._state = np.zeros((count, state_size))

    def roll_out(self) -> tuple[Trajectory, list[Episode]]:
        """The next --local_t_max steps of every environment, and the episodes that ended in them."""
        spec, episodes = self._environments.spec, []
        data, states, values, activations = self._allocate()
        data.rewards[:] = data.final_values[:] = 0
        data.core_state[0] = states[0] = self._state
        data.last_actions[0], data.last_rewards[0] = self._last_actions, self._last_rewards

        # From this generator, so that a seed fixes the actions.
        for t, noise in enumerate(self._random.gumbel(size=(*values.shape, spec.action_count))):
            seen = self._record_observations(data, t)
            results, *kept = self._evaluate(seen, data.last_actions[t], data.last_rewards[t], states[t], noise)
            values[t] = results[:, 2]
            for store, layer in zip(activations, kept, strict=True):
                store[t] = layer
            if t == self._steps:  # the last observation only lends its value
                break
            data.actions[t], data.log_probabilities[t], states[t + 1] = results[:, 0], results[:, 1], results[:, 3:]
            actions = data.actions[t]
            step = self._environments.step(actions)
            episodes += self.tracker.add(actions, step)
            self._observations = step.observations
            data.terminated[t], data.truncated[t] = step.terminated, step.truncated
            data.last_actions[t + 1] = np.where(step.ended, EPISODE_START, actions)
            data.last_rewards[t + 1] = step.rewards
            if step.final_observations is not None:
                last = {name: np.ascontiguousarray(x) for name, x in spec.split(step.final_observations).items()}
                results, *_ = self._evaluate(last, actions, step.rewards, states[t + 1], noise)
                data.final_values[t] = np.where(step.truncated, results[:, 2], 0)

        if spec.action_mask:
            data.legal[:] = data.observations[spec.action_mask]
        self._last_actions, self._last_rewards, self._state = data.last_actions[-1], data.last_rewards[-1], states[-1]
        return Trajectory(data, states, values, self._local.version, activations), episodes

    def _record_observations(self, data: Sequences, t: int) -> dict[str, np.ndarray]:
        spec = self._environments.spec
        for name, part in spec.split(self._observations).items():
            data.observations[name][t] = part
        if spec.labels:
            for name, label in self._environments.labels().items():
                data.labels[name][t] = label
        return {name: part[t] for name, part in data.observations.items()}
