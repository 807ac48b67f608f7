"""A GRU (Cho et al. 2014), with the reset gate after the recurrent product, as in cuDNN."""

import tensorflow.compat.v1 as tf

from model.layers import float32_product, recurrent_layer
from model.weights import Weights


def state_size(units: int) -> int:
    return units


def unroll(
    weights: Weights, inputs: tf.Tensor, state: tf.Tensor, continues: tf.Tensor, units: int
) -> tuple[tf.Tensor, tf.Tensor]:
    gate_inputs, kernel = recurrent_layer(weights, "core", inputs, units, gates=3)
    outputs = []
    for step_inputs, keep in zip(tf.unstack(gate_inputs), tf.unstack(continues[:, :, None]), strict=True):
        state *= keep
        (reset, update, candidate), recurrent = (
            tf.split(x, 3, 1) for x in (step_inputs, float32_product(state, kernel))
        )
        reset, update = tf.sigmoid(reset + recurrent[0]), tf.sigmoid(update + recurrent[1])
        state = update * state + (1 - update) * tf.tanh(candidate + reset * recurrent[2])
        outputs.append(state)
    return tf.stack(outputs), state
