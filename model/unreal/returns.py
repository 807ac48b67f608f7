"""Bootstrapped targets, and the one rule for the ends of episodes that all losses follow.

Nothing is bootstrapped past a termination. A timed-out step has no next frame, so it is left out
of every loss and the steps before it bootstrap from its own frame, the last one seen.
"""

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import Sequences


def counted(data: Sequences) -> tf.Tensor:
    """[T, B]; 1 where a step enters the losses."""
    return tf.cast(~data.truncated, tf.float32)


def has_next_frame(data: Sequences) -> tf.Tensor:
    """[T, B]; 1 where the next frame is of the same episode."""
    return tf.cast(~(data.terminated | data.truncated), tf.float32)


def returns(
    rewards: tf.Tensor, values: tf.Tensor, data: Sequences, gamma: float, trace: float = 1.0, ratios: tf.Tensor = None
) -> tf.Tensor:
    """Targets G [T, B, ...] for rewards [T, B, ...] and values [T + 1, B, ...]. They carry no gradient.

        G_t = V_t + rho_t (r_t + gamma V_t+1 - V_t) + gamma trace rho_t (G_t+1 - V_t+1),   G_T = V_T

    By default that is the n-step return to the end of the sequence. `trace` makes it the
    lambda-return, and clipped importance `ratios` rho [T, B] make it V-trace.
    """
    steps, count = data.actions.shape
    shape = rewards.shape
    rewards, values = tf.reshape(rewards, [steps, count, -1]), tf.reshape(values, [steps + 1, count, -1])
    ratios = counted(data) if ratios is None else counted(data) * ratios
    discounts = gamma * has_next_frame(data)
    errors = ratios[..., None] * (rewards + discounts[..., None] * values[1:] - values[:-1])

    # The recursion as one product: reach[b, t, k] is the share of step k's error that step t receives.
    ahead = np.triu(np.ones((steps, steps), np.float32))
    decays = tf.transpose(trace * discounts * ratios)[:, None]  # [B, 1, T]
    reach = ahead * tf.cumprod(ahead * decays + (1 - ahead), axis=2, exclusive=True)
    corrections = tf.transpose(reach @ tf.transpose(errors, [1, 0, 2]), [1, 0, 2])
    return tf.stop_gradient(tf.reshape(values[:-1] + corrections, shape))


def taken(per_action: tf.Tensor, data: Sequences) -> tf.Tensor:
    """[T + 1, B, A, ...] -> [T, B, ...]: the entries of the actions taken."""
    steps, count = data.actions.shape
    rows = np.arange(steps * count, dtype=np.int32).reshape(steps, count) * per_action.shape[2] + data.actions
    return tf.gather(tf.reshape(per_action, [-1, *per_action.shape[3:]]), rows)


def q_targets(q: tf.Tensor, rewards: tf.Tensor, data: Sequences, gamma: float) -> tf.Tensor:
    """n-step Q-learning, for q [T + 1, B, A, ...]. The rewards come from the next frame: 0 where there is none."""
    return returns(_masked(rewards, has_next_frame(data)), tf.reduce_max(q, 2), data, gamma)


def l2(errors: tf.Tensor, data: Sequences) -> tf.Tensor:
    """Half the sum of the squares of [T, B, ...] errors, over the steps that count."""
    return tf.nn.l2_loss(_masked(errors, counted(data)))


def policy_gradient_loss(log_policy: tf.Tensor, advantages: tf.Tensor, data: Sequences) -> tf.Tensor:
    """-sum log pi(a_t) A_t over the steps that count, with A held constant."""
    return -tf.reduce_sum(taken(log_policy, data) * tf.stop_gradient(advantages) * counted(data))


def _masked(x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return x * tf.reshape(mask, [*mask.shape, *[1] * (len(x.shape) - 2)])
