"""Layers as functions of named weights. Unless told otherwise, weights start uniform in +-1/sqrt(fan-in)."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from model.weights import Initializer, Weights, uniform

HE_GAIN = 6**0.5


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
    """[..., inputs] -> [..., width]"""
    return _affine(x, *kernel_and_bias(weights, name, [x.shape[-1], width], gain, bias))


def recurrent_layer(weights: Weights, name: str, x: tf.Tensor, units: int, gates: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The share of [T, B, inputs] in the gates, [T, B, gates x units] float32, and the recurrent kernel."""
    start, width = uniform((x.shape[-1] + units) ** -0.5), gates * units  # the fan-in counts the recurrent inputs too
    kernel, bias = (
        weights.get(f"{name}/kernel", [x.shape[-1], width], start),
        weights.get(f"{name}/bias", [width], start),
    )
    return tf.cast(_affine(x, kernel, bias), tf.float32), weights.get(f"{name}/recurrent_kernel", [units, width], start)


def float32_product(x: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
    """Computed in the type of the matrix."""
    return tf.cast(tf.cast(x, matrix.dtype) @ matrix, tf.float32)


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
    return never_alone(lambda x: tf.nn.bias_add(tf.nn.conv2d(x, kernel, [1, stride, stride, 1], padding), bias), x)


def never_alone(convolve: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    """`convolve` of [N, H, W, C], where a lone picture goes through it twice.

    For a batch of one on AVX2, TensorFlow gets oneDNN's reference convolution, which is a hundred times slower.
    """
    if x.shape[0] not in (1, None):
        return convolve(x)
    count = x.shape[0] or tf.shape(x)[0]
    batch = tf.tile(x, [1 + tf.cast(tf.equal(count, 1), tf.int32), 1, 1, 1])  # a single tile copies nothing
    batch.set_shape([x.shape[0] and 2, *x.shape[1:]])
    return convolve(batch)[:count]


def flatten(x: tf.Tensor) -> tf.Tensor:
    """[N, ...] -> [N, size]"""
    return tf.reshape(x, [-1, x.shape[1:].num_elements()])


def standardise_rows(x: tf.Tensor) -> tf.Tensor:
    """Mean 0 and variance 1 along the last axis, in float32: layer normalisation with no weights of its own."""
    x = tf.cast(x, tf.float32)
    x -= tf.reduce_mean(x, -1, keepdims=True)
    return x * tf.rsqrt(tf.reduce_mean(x * x, -1, keepdims=True) + 1e-8)


def _affine(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    if x.shape.rank == 2:
        return tf.nn.bias_add(x @ kernel, bias)
    rows = _affine(tf.reshape(x, [-1, x.shape[-1]]), kernel, bias)
    return tf.reshape(rows, [*(side or -1 for side in x.shape[:-1]), bias.shape[0]])
