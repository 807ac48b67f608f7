"""A policy gradient on replayed sequences, corrected by V-trace (Espeholt et al. 2018)."""

import tensorflow.compat.v1 as tf

from model.unreal.returns import policy_gradient_loss, returns, taken
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY


def build(context: Context) -> TaskOutput:
    data, _, log_policy, values = context.replay
    ratios = tf.exp(tf.minimum(taken(log_policy, data) - data.log_probabilities, 0.0))
    # With both clips at 1, v_t - V_t is V-trace's advantage rho_t (r_t + gamma v_t+1 - V_t).
    advantages = returns(values, data, context.gamma, ratios=ratios) - values[:-1]
    return TaskOutput(policy_gradient_loss(log_policy, advantages, data), {"replay_ratio": tf.reduce_mean(ratios)})
