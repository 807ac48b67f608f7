"""Surprise pursuit: Q-values of a policy whose reward is the predictor's error."""

import tensorflow.compat.v1 as tf

from model.unreal.network import Network
from model.unreal.returns import counted, has_next_frame, l2, q_targets, taken
from model.unreal.task import Batch, Context, TaskOutput
from model.weights import constant

BATCH = Batch.REPLAY
NORMALISED_MEAN = 0.1  # of the reward, so that with a discount of 0.9 the Q-values lie near 1
MEAN_DECAY = 0.99  # per update


def build(context: Context) -> TaskOutput:
    network, options = context.network, context.network.options
    errors = context.output("pixel_prediction").signals["errors"]  # [T, B], without gradient
    data, core, _, _ = context.replay.first(errors.shape[1])
    rewards, side_effects = options.surprise_sign * errors, []
    if options.normalise_surprise:
        # Running means of the error and of the mask. Their ratio is right from the first update on.
        running = network.weights.statistic("surprise_pursuit/running_mean", [2], constant(0))
        batch_means = tf.stack([tf.reduce_mean(errors), tf.reduce_mean(has_next_frame(data))])
        updated = MEAN_DECAY * running + (1 - MEAN_DECAY) * batch_means
        rewards = tf.div_no_nan(NORMALISED_MEAN * rewards * updated[1], updated[0])
        side_effects.append(lambda: tf.assign(running, updated).op)

    q = q_values(network, core)
    targets = q_targets(q, rewards, data, options.gamma_sp)
    loss = l2(targets - taken(q, data), data)
    mean_target = tf.div_no_nan(tf.reduce_sum(targets * counted(data)), tf.reduce_sum(counted(data)))
    spread = l2(targets - mean_target, data)
    return TaskOutput(loss, {"surprise_r2": (spread - loss, spread)}, lambda: {"surprise_q": q[0, 0]}, side_effects)


def q_values(network: Network, core: tf.Tensor) -> tf.Tensor:
    """[..., 256] -> [..., A]: scale x (V + A - mean A)"""
    value = network.head("surprise_pursuit/value", core, 1, bias=constant(0.5))
    advantage = network.head("surprise_pursuit/advantage", core, network.action_count, bias=constant(0.5))
    if not network.options.normalise_surprise:
        value, advantage = tf.nn.relu(value), tf.nn.relu(advantage)
    return network.options.surprise_q_scale * (value + advantage - tf.reduce_mean(advantage, -1, keepdims=True))
