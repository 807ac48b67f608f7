"""Layers as functions of named weights. Unless told otherwise, weights start uniform in +-1/sqrt(fan-in)."""

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from model.weights import Initializer, Weights, uniform


def kernel_and_bias(
    weights: Weights, name: str, shape: Sequence[int], gain: float = 1.0, bias: Initializer | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """`shape` is [..., inputs, outputs]. `gain` widens the kernel's start: sqrt(6) is He's, 0 gives zeros."""
    bound = 1 / np.sqrt(np.prod(shape[:-1]))
    return (
        weights.get(f"{name}/kernel", shape, uniform(gain * bound)),
        weights.get(f"{name}/bias", shape[-1:], bias or uniform(min(gain, 1) * bound)),
    )


def dense(
    weights: Weights, name: str, x: tf.Tensor, width: int, gain: float = 1.0, bias: Initializer | None = None
) -> tf.Tensor:
    """[N, inputs] -> [N, width]"""
    kernel, offset = kernel_and_bias(weights, name, [x.shape[-1], width], gain, bias)
    return tf.nn.bias_add(tf.matmul(x, kernel), offset)


def conv(
    weights: Weights,
    name: str,
    x: tf.Tensor,
    channels: int,
    size: int,
    stride: int = 1,
    padding: str = "VALID",
    gain: float = 1.0,
) -> tf.Tensor:
    """[N, H, W, C] -> [N, H', W', channels]"""
    kernel, bias = kernel_and_bias(weights, name, [size, size, x.shape[-1], channels], gain)
    return tf.nn.bias_add(tf.nn.conv2d(x, kernel, [1, stride, stride, 1], padding), bias)


def transposed_conv(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, relu: bool = False) -> tf.Tensor:
    """The 4x4 transposed convolution of stride 2, VALID: [N, H, W, C] -> [N, 2H + 2, 2W + 2, O].

    `kernel` is [4, 4, C, O]. Each 2x2 block of the output depends on 2x2 inputs, so this is an ordinary
    convolution to 4 O channels, which CPUs run several times faster when O is small.
    """
    _, height, width, inputs = x.shape.as_list()
    outputs = kernel.shape[-1]
    taps = tf.reshape(kernel, [2, 2, 2, 2, inputs, outputs])  # row tap, row in block, column tap, column in block
    taps = tf.reshape(tf.transpose(tf.reverse(taps, [0, 2]), [0, 2, 4, 1, 3, 5]), [2, 2, inputs, 4 * outputs])
    padded = tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])
    blocks = tf.nn.bias_add(tf.nn.conv2d(padded, taps, 1, "VALID"), tf.tile(bias, [4]))
    if relu:  # here, where it fuses with the convolution
        blocks = tf.nn.relu(blocks)
    rows = tf.transpose(tf.reshape(blocks, [-1, width + 1, 2, 2 * outputs]), [0, 2, 1, 3])
    return tf.reshape(rows, [-1, 2 * height + 2, 2 * width + 2, outputs])
