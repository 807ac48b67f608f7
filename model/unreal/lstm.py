"""An LSTM that forgets its state where an episode starts."""

from collections.abc import Callable

import tensorflow.compat.v1 as tf

FORGET_BIAS = 1.0


def lstm(
    gate_inputs: tf.Tensor, kernel: tf.Tensor, state: tf.Tensor, continues: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the outputs [T, B, H] and the last state [B, 2H]. No gradient passes into or out of a state.

    gate_inputs  [T, B, 4H]  the inputs' share of the input, candidate, forget and output gates
    kernel       [H, 4H]     the recurrent weights
    state        [B, 2H]     cell and output before the first step
    continues    [T, B]      0 where the state is to be zeroed before the step, else 1
    """
    size = kernel.shape[0]
    cell, output = tf.split(state, 2, 1)
    keeps = tf.unstack(continues[:, :, None])

    @tf.custom_gradient
    def unroll(gate_inputs: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable[..., list[tf.Tensor]]]:
        nonlocal cell, output
        outputs, carried = [], []
        for step_inputs, keep in zip(tf.unstack(gate_inputs), keeps, strict=True):
            carried.append(output * keep)
            admit, candidate, forget, emit = tf.split(step_inputs + carried[-1] @ kernel, 4, 1)
            cell = cell * keep * tf.sigmoid(forget + FORGET_BIAS) + tf.sigmoid(admit) * tf.tanh(candidate)
            output = tf.tanh(cell) * tf.sigmoid(emit)
            outputs.append(output)
        stacked = tf.stack(outputs)

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            # Left to itself, TensorFlow would build the kernel's gradient for each step and add them up.
            (gates,) = tf.gradients(stacked, gate_inputs, upstream)
            return [gates, tf.matmul(tf.concat(carried, 0), tf.reshape(gates, [-1, 4 * size]), transpose_a=True)]

        return stacked, gradient

    outputs = unroll(gate_inputs, kernel)
    return outputs, tf.stop_gradient(tf.concat([cell, output], 1))
