"""Surprise pursuit: Q-values of a policy whose reward is the predictor's error."""

import tensorflow.compat.v1 as tf

from model.unreal.network import Network
from model.unreal.prediction import relative_errors
from model.unreal.returns import not_timed_out, q_loss, q_targets, taken
from model.unreal.task import Batch, Context, TaskOutput
from model.weights import constant

BATCH = Batch.REPLAY
NORMALISED_MEAN = 0.1  # of the reward, so that with a discount of 0.9 the Q-values lie near 1


def build(context: Context) -> TaskOutput:
    network, options = context.network, context.network.options
    errors = context.output("pixel_prediction").signals["errors"]  # [T, B], without gradient
    data, core, _, _ = context.replay.first(errors.shape[1])
    side_effects = []
    if options.normalise_surprise:
        errors, remember = relative_errors(network, "surprise_pursuit", errors, data)
        errors *= NORMALISED_MEAN
        side_effects.append(remember)

    q = q_values(network, core)
    targets = q_targets(q, options.surprise_sign * errors, data, options.gamma_sp)
    loss, counted = q_loss(targets - taken(q, data), data), not_timed_out(data)
    spread = q_loss(targets - tf.div_no_nan(tf.reduce_sum(targets * counted), tf.reduce_sum(counted)), data)
    return TaskOutput(loss, {"surprise_r2": (spread - loss, spread)}, lambda: {"surprise_q": q[0, 0]}, side_effects)


def q_values(network: Network, core: tf.Tensor) -> tf.Tensor:
    """[..., core_size] -> [..., A]: scale x (V + A - mean A)"""
    value = network.head("surprise_pursuit/value", core, 1, bias=constant(0.5))
    advantage = network.head("surprise_pursuit/advantage", core, network.action_count, bias=constant(0.5))
    if not network.options.normalise_surprise:
        value, advantage = tf.nn.relu(value), tf.nn.relu(advantage)
    return network.options.surprise_q_scale * (value + advantage - tf.reduce_mean(advantage, -1, keepdims=True))
