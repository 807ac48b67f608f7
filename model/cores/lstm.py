"""An LSTM that forgets its state where an episode starts."""

from collections.abc import Callable

import tensorflow.compat.v1 as tf

from model.layers import float32_product, recurrent_layer
from model.weights import Weights

FORGET_BIAS = 1.0


def state_size(units: int) -> int:
    return 2 * units


def unroll(
    weights: Weights, inputs: tf.Tensor, state: tf.Tensor, continues: tf.Tensor, units: int
) -> tuple[tf.Tensor, tf.Tensor]:
    return lstm(*recurrent_layer(weights, "core", inputs, units, gates=4), state, continues)


def lstm(
    gate_inputs: tf.Tensor, kernel: tf.Tensor, state: tf.Tensor, continues: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the outputs [T, B, H] and the last state [B, 2H]. No gradient passes into or out of a state.

    gate_inputs  [T, B, 4H]  the inputs' share of the input, candidate, forget and output gates
    kernel       [H, 4H]     the recurrent weights; the only argument that need not be float32
    state        [B, 2H]     cell and output before the first step
    continues    [T, B]      0 where the state is to be zeroed before the step, else 1
    """
    cell, output = tf.split(state, 2, 1)
    keeps = tf.unstack(continues[:, :, None])

    @tf.custom_gradient
    def steps(gate_inputs: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable[..., list[tf.Tensor]]]:
        nonlocal cell, output
        outputs, tape = [], []
        for step_inputs, keep in zip(tf.unstack(gate_inputs), keeps, strict=True):
            old_cell, old_output = cell * keep, output * keep
            i, g, f, o = tf.split(step_inputs + float32_product(old_output, kernel), 4, 1)
            i, g, f, o = tf.sigmoid(i), tf.tanh(g), tf.sigmoid(f + FORGET_BIAS), tf.sigmoid(o)
            cell = f * old_cell + i * g
            squashed = tf.tanh(cell)
            output = o * squashed
            outputs.append(output)
            tape.append((old_cell, old_output, i, g, f, o, squashed))

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            """Written out so that all but the recurrence is done for every step at once."""
            old_cell, old_output, i, g, f, o, squashed = map(tf.stack, zip(*tape, strict=True))  # [T, B, H]
            slopes = [g * i * (1 - i), i * (1 - g * g), old_cell * f * (1 - f), squashed * o * (1 - o)]
            per_step = (upstream, tf.concat(slopes, 2), o * (1 - squashed * squashed), f * continues[:, :, None])
            (transposed,) = tf.identity_n([tf.transpose(kernel)])  # or it is folded into each product, and slows it
            d_cell, d_output, d_gates = 0.0, 0.0, []
            for from_above, slope, to_cell, to_old_cell, keep in reversed(
                list(zip(*map(tf.unstack, per_step), keeps, strict=True))
            ):
                d_output += from_above
                d_cell += d_output * to_cell
                d_gates.append(tf.concat([d_cell, d_cell, d_cell, d_output], 1) * slope)
                d_cell, d_output = d_cell * to_old_cell, float32_product(d_gates[-1], transposed) * keep
            d_inputs = tf.stack(d_gates[::-1])
            rows = [tf.cast(tf.reshape(x, [-1, x.shape[-1]]), kernel.dtype) for x in (old_output, d_inputs)]
            return [d_inputs, tf.matmul(*rows, transpose_a=True)]

        return tf.stack(outputs), gradient

    outputs = steps(gate_inputs, kernel)
    return outputs, tf.stop_gradient(tf.concat([cell, output], 1))
