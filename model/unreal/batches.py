"""The data that UNREAL learns from. The same records hold arrays in the trainer and tensors in the graph."""

from typing import Any, NamedTuple

import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec

WINDOW = 3  # observations from which a reward is predicted
EPISODE_START = -1  # in place of the last action


class Sequences(NamedTuple):
    """T steps of B environments, with the observation that follows them. Episodes may end inside.

    Every array has time as its first axis and the environment as its second.
    """

    observations: Any  # part: [T + 1, B, ...]; the main picture first
    labels: Any  # name: [T + 1, B, ...]; those that some task asked for
    legal: Any  # [T + 1, B, A] bool; () where every action is always legal
    last_actions: Any  # [T + 1, B] int32; what led to each observation, or EPISODE_START
    last_rewards: Any  # [T + 1, B] float32; likewise, as the environment paid them
    actions: Any  # [T, B] int32
    log_probabilities: Any  # [T, B] float32; of those actions, when they were taken
    rewards: Any  # [T, B] float32; the learning reward, which the learner fills in and every loss reads
    terminated: Any  # [T, B] bool; the next observation starts a new episode
    truncated: Any  # [T, B] bool; likewise, by time-out
    final_values: Any  # [T, B] float32; where truncated, the actor's value of the episode's last observation; else 0
    core_state: Any  # [1, B, S] float32; before the first step

    @property
    def frames(self) -> Any:  # [T + 1, B, S, S, C] uint8
        return next(iter(self.observations.values()))

    @classmethod
    def specs(cls, spec: EnvironmentSpec, state_size: int, steps: int, count: int) -> Sequences:
        frames, moves = [steps + 1, count], [steps, count]
        return cls(
            observations=observation_specs(spec, *frames),
            labels={name: tf.TensorSpec([*frames, *label.shape], label.dtype) for name, label in spec.labels.items()},
            legal=tf.TensorSpec([*frames, spec.action_count], tf.bool) if spec.action_mask else (),
            last_actions=tf.TensorSpec(frames, tf.int32),
            last_rewards=tf.TensorSpec(frames),
            actions=tf.TensorSpec(moves, tf.int32),
            log_probabilities=tf.TensorSpec(moves),
            rewards=tf.TensorSpec(moves),
            terminated=tf.TensorSpec(moves, tf.bool),
            truncated=tf.TensorSpec(moves, tf.bool),
            final_values=tf.TensorSpec(moves),
            core_state=tf.TensorSpec([1, count, state_size]),
        )


class Targets(NamedTuple):
    """What the policy and the value learn from each step of a rollout. They hold for all its updates."""

    advantages: Any  # [T, B] float32
    returns: Any  # [T, B] float32


class RewardWindows(NamedTuple):
    """B times three consecutive observations of one episode, and the reward that came next."""

    observations: Any  # part: [B, 3, ...]
    rewards: Any  # [B] float32; the learning reward
    paid: Any  # [B] float32; the environment's, whose sign is the window's class
    valid: Any  # [B] bool; false while the replay has no such window

    @classmethod
    def specs(cls, spec: EnvironmentSpec, count: int) -> RewardWindows:
        rewards = tf.TensorSpec([count])
        return cls(observation_specs(spec, count, WINDOW), rewards, rewards, tf.TensorSpec([count], tf.bool))


def observation_specs(spec: EnvironmentSpec, *leading: int | None) -> dict[str, tf.TensorSpec]:
    parts = sorted(spec.observations.items(), key=lambda item: item[0] != spec.main_picture)
    return {name: tf.TensorSpec([*leading, *part.shape], part.dtype) for name, part in parts}
