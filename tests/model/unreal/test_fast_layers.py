"""The hand-written forms and their gradients, against TensorFlow's own."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from model.convolutions import conv_relu, transposed_conv
from model.cores import gru
from model.cores.lstm import lstm
from model.weights import Weights
from tests.model.unreal.reference import sigmoid
from train.runtime import Runtime


def assert_same(ours, plain, *shapes):
    random = np.random.default_rng(0)
    with tf.Graph().as_default(), tf.Session() as session:
        inputs = [tf.constant(random.normal(0, 0.5, shape), tf.float32) for shape in shapes]
        outputs = ours(*inputs), plain(*inputs)
        upstream = tf.constant(random.normal(size=outputs[0].shape), tf.float32)
        results = session.run([[output, *tf.gradients(output, inputs, upstream)] for output in outputs])
    for got, expected in zip(*results, strict=True):
        np.testing.assert_allclose(got, expected, atol=2e-4)


@pytest.mark.parametrize(("stride", "channels"), [(4, 3), (2, 16), (2, 32)])
@pytest.mark.parametrize("count", [1, 2])
def test_convolution(stride, channels, count):
    def plain(x, kernel, bias):
        return tf.nn.relu(tf.nn.conv2d(x, kernel, stride, "VALID") + bias)

    assert_same(conv_relu, plain, (count, 20, 12, channels), (2 * stride, 2 * stride, channels, 5), (5,))


@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("count", [1, 2])
def test_transposed_convolution(relu, count):
    def plain(x, kernel, bias):
        y = tf.nn.conv2d_transpose(x, tf.transpose(kernel, [0, 1, 3, 2]), [count, 12, 10, 3], 2, "VALID") + bias
        return tf.nn.relu(y) if relu else y

    assert_same(lambda *inputs: transposed_conv(*inputs, relu), plain, (count, 5, 4, 7), (4, 4, 7, 3), (3,))


def test_a_valid_transposed_convolution_less_its_border_is_the_same_padded_one():
    def plain(x, kernel, bias):
        return tf.nn.conv2d_transpose(x, tf.transpose(kernel, [0, 1, 3, 2]), [2, 10, 8, 3], 2, "SAME") + bias

    assert_same(lambda *inputs: transposed_conv(*inputs)[:, 1:-1, 1:-1], plain, (2, 5, 4, 7), (4, 4, 7, 3), (3,))


def test_lstm_with_resets():
    continues = np.float32([[1, 0], [1, 1], [0, 1], [1, 1], [1, 0]])
    state = np.random.default_rng(1).normal(size=(2, 6)).astype(np.float32)

    def plain(gate_inputs, kernel):
        (cell, output), outputs = np.split(state, 2, 1), []
        for x, keep in zip(tf.unstack(gate_inputs), continues[:, :, None], strict=True):
            i, g, f, o = tf.split(x + tf.matmul(output * keep, kernel), 4, 1)
            cell = tf.sigmoid(f + 1) * cell * keep + tf.sigmoid(i) * tf.tanh(g)
            output = tf.sigmoid(o) * tf.tanh(cell)
            outputs.append(output)
        return tf.stack(outputs)

    assert_same(
        lambda *inputs: lstm(*inputs, tf.constant(state), tf.constant(continues))[0], plain, (5, 2, 12), (3, 12)
    )


def test_gru_with_resets():
    random, runtime = np.random.default_rng(0), Runtime("cpu", "float32", 0)
    inputs, state = random.normal(size=(3, 2, 5)).astype("f4"), random.normal(size=(2, 4)).astype("f4")
    continues = np.float32([[1, 0], [1, 1], [0, 1]])
    with runtime.building():
        outputs, _ = gru.unroll(Weights(runtime.store, tf.float32), *map(tf.constant, (inputs, state, continues)), 4)
    w, u, b = (
        np.split(runtime.state()[f"global/core/{name}"], 3, -1) for name in ("kernel", "recurrent_kernel", "bias")
    )
    for x, keep, got in zip(inputs, continues, runtime.session.run(outputs), strict=True):
        h = state * keep[:, None]
        r, z = (sigmoid(x @ w[gate] + h @ u[gate] + b[gate]) for gate in (0, 1))
        state = z * h + (1 - z) * np.tanh(x @ w[2] + b[2] + r * (h @ u[2]))
        np.testing.assert_allclose(got, state, atol=1e-5)
