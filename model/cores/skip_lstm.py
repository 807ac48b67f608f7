"""An LSTM whose inputs also pass around it, so that reflexes are learnt without waiting for the memory."""

import tensorflow.compat.v1 as tf

from model.cores import lstm
from model.weights import Weights

state_size = lstm.state_size


def unroll(
    weights: Weights, inputs: tf.Tensor, state: tf.Tensor, continues: tf.Tensor, units: int
) -> tuple[tf.Tensor, tf.Tensor]:
    outputs, state = lstm.unroll(weights, inputs, state, continues, units)
    return tf.concat([outputs, tf.cast(inputs, tf.float32)], -1), state
