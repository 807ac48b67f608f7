"""Reward prediction: from three observations, whether the next reward is zero, positive or negative."""

import tensorflow.compat.v1 as tf

from model.encoding import join
from model.layers import dense
from model.unreal.network import merge_leading
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REWARD_WINDOWS


def build(context: Context) -> TaskOutput:
    network, windows = context.network, context.reward_windows
    parts = network.encode(merge_leading(windows.observations)).parts
    parts = {name: tf.reshape(x, [windows.valid.shape[0], -1]) for name, x in parts.items()}
    hidden = join(network.weights, "reward_prediction/hidden", parts, 128, gain=1.0)
    logits = tf.cast(dense(network.weights, "reward_prediction/logits", hidden, 3), tf.float32)
    # Not of the learning reward, which a dense bonus would make positive on every step.
    classes = tf.cast(windows.paid > 0, tf.int32) + 2 * tf.cast(windows.paid < 0, tf.int32)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=classes, logits=logits)
    return TaskOutput(
        loss=tf.reduce_sum(losses * tf.cast(windows.valid, tf.float32)),
        views=lambda: {"reward_prediction": tf.nn.softmax(logits[0])},
    )
