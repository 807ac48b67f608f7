"""No memory: one more dense layer in the core's place."""

import tensorflow.compat.v1 as tf

from model.layers import HE_GAIN, dense
from model.weights import Weights


def state_size(units: int) -> int:
    return 0


def unroll(
    weights: Weights, inputs: tf.Tensor, state: tf.Tensor, continues: tf.Tensor, units: int
) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.cast(tf.nn.relu(dense(weights, "core", inputs, units, HE_GAIN)), tf.float32), state
