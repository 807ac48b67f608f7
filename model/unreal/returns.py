"""Bootstrapped targets, and the one rule for the ends of episodes that all losses follow.

Nothing is bootstrapped past a termination. A timed-out step keeps its reward, and bootstraps from the value of its
episode's last observation. That observation is not stored, so the step is left out of tasks that need the next frame.
"""

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import Sequences
from model.unreal.network import bar_illegal


def has_next_frame(data: Sequences) -> tf.Tensor:
    """[T, B]; 1 where the next observation is of the same episode."""
    return tf.cast(~(data.terminated | data.truncated), tf.float32)


def not_timed_out(data: Sequences) -> tf.Tensor:
    """[T, B]"""
    return tf.cast(~data.truncated, tf.float32)


def returns(values: tf.Tensor, data: Sequences, gamma: float, trace: float = 1.0, ratios: tf.Tensor = 1.0) -> tf.Tensor:
    """Targets G [T, B] of the learning reward, for values [T + 1, B]. They carry no gradient.

        G_t = V_t + rho_t (r_t + gamma V_t+1 - V_t) + gamma trace rho_t (G_t+1 - V_t+1),   G_T = V_T

    By default that is the n-step return to the end of the sequence. `trace` makes it the
    lambda-return, and clipped importance `ratios` rho [T, B] make it V-trace.
    """
    rewards = data.rewards + gamma * data.final_values
    return _targets(rewards, values, gamma * has_next_frame(data), trace, ratios * tf.ones_like(rewards))


def q_targets(q: tf.Tensor, rewards: tf.Tensor, data: Sequences, gamma: float) -> tf.Tensor:
    """n-step Q-learning, for q [T + 1, B, A, ...] and [T, B, ...] rewards that come from the next frame.

    A terminal step has none. A timed-out step has no target, and those before it bootstrap from its own Q-values.
    """
    best, continues = tf.reduce_max(bar_illegal(q, data.legal), 2), has_next_frame(data)
    return _targets(_masked(rewards, continues), best, gamma * continues, 1.0, not_timed_out(data))


def q_loss(errors: tf.Tensor, data: Sequences) -> tf.Tensor:
    """Half the sum of the squares of [T, B, ...] errors, over the steps that have a Q-learning target."""
    return tf.nn.l2_loss(_masked(errors, not_timed_out(data)))


def taken(per_action: tf.Tensor, data: Sequences) -> tf.Tensor:
    """[T + 1, B, A, ...] -> [T, B, ...]: the entries of the actions taken."""
    steps, count = data.actions.shape
    rows = np.arange(steps * count, dtype=np.int32).reshape(steps, count) * per_action.shape[2] + data.actions
    return tf.gather(tf.reshape(per_action, [-1, *per_action.shape[3:]]), rows)


def policy_gradient_loss(log_policy: tf.Tensor, advantages: tf.Tensor, data: Sequences) -> tf.Tensor:
    """-sum log pi(a_t) A_t, with A held constant."""
    return -tf.reduce_sum(taken(log_policy, data) * tf.stop_gradient(advantages))


def _targets(rewards: tf.Tensor, values: tf.Tensor, discounts: tf.Tensor, trace: float, ratios: tf.Tensor) -> tf.Tensor:
    """The equation of `returns`, for rewards [T, B, ...], values [T + 1, B, ...], and the others [T, B]."""
    (steps, count), shape = discounts.shape, rewards.shape
    rewards, values = tf.reshape(rewards, [steps, count, -1]), tf.reshape(values, [steps + 1, count, -1])
    errors = ratios[..., None] * (rewards + discounts[..., None] * values[1:] - values[:-1])

    # The recursion as one product: reach[b, t, k] is the share of step k's error that step t receives.
    ahead = np.triu(np.ones((steps, steps), np.float32))
    decays = tf.transpose(trace * discounts * ratios)[:, None]  # [B, 1, T]
    reach = ahead * tf.cumprod(ahead * decays + (1 - ahead), axis=2, exclusive=True)
    corrections = tf.transpose(reach @ tf.transpose(errors, [1, 0, 2]), [1, 0, 2])
    return tf.stop_gradient(tf.reshape(values[:-1] + corrections, shape))


def _masked(x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return x * tf.reshape(mask, [*mask.shape, *[1] * (len(x.shape) - 2)])
