"""Layers as functions of named weights. Unless told otherwise, weights start uniform in +-1/sqrt(fan-in)."""

from collections.abc import Sequence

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


def flatten(x: tf.Tensor) -> tf.Tensor:
    """[N, ...] -> [N, size]"""
    return tf.reshape(x, [-1, x.shape[1:].num_elements()])
