"""Convolutions, VALID and of kernels twice the stride, in the forms that a CPU runs fastest.

They give what tf.nn.conv2d and conv2d_transpose give. These are three times slower on so few channels,
above all for a transposed convolution, which is also the gradient of an ordinary one. So each
direction is written once, here, and serves as the other's gradient.
"""

from collections.abc import Callable

import tensorflow.compat.v1 as tf

from model.fusion import fused
from model.layers import flatten, never_alone

Gradient = Callable[[tf.Tensor], list[tf.Tensor]]
Finish = Callable[[tf.Tensor], tf.Tensor]  # acts straight on a convolution's output, so a bias and a ReLU fuse with it


def conv_relu(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, known: tf.Tensor | None = None) -> tf.Tensor:
    """[N, s (H + 1), s (W + 1), C] -> [N, H, W, O], for a kernel [2s, 2s, C, O] and stride s.

    Where the result is `known` already, this only gives it its gradient.
    """

    @tf.custom_gradient
    def layer(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Gradient]:
        if known is None:
            y = _shrink(x, kernel, lambda y: tf.nn.relu(tf.nn.bias_add(y, bias)))
        else:
            y = tf.stop_gradient(known)

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            upstream = _relu_gradient(upstream, y)
            return [_grow(upstream, kernel), _kernel_gradient(x, upstream, kernel), _bias_gradient(upstream)]

        return y, gradient

    return layer(x, kernel, bias)


def transposed_conv(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, relu: bool = False) -> tf.Tensor:
    """[N, H, W, C] -> [N, s (H + 1), s (W + 1), O], for a kernel [2s, 2s, C, O] and stride s."""

    @tf.custom_gradient
    def layer(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Gradient]:
        def finish(blocks: tf.Tensor) -> tf.Tensor:
            blocks = tf.nn.bias_add(blocks, tf.tile(bias, [blocks.shape[-1] // bias.shape[0]]))
            return tf.nn.relu(blocks) if relu else blocks

        y = _grow(x, kernel, finish)

        def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
            if relu:
                upstream = _relu_gradient(upstream, y)
            return [_shrink(upstream, kernel), _kernel_gradient(upstream, x, kernel), _bias_gradient(upstream)]

        return y, gradient

    return layer(x, tf.transpose(kernel, [0, 1, 3, 2]), bias)


# Below, a kernel is [2s, 2s, channels of the large image, channels of the small one].


def _shrink(large: tf.Tensor, kernel: tf.Tensor, finish: Finish = lambda x: x) -> tf.Tensor:
    large, wide_shape, strides = _widened(large, kernel)
    return never_alone(lambda x: finish(tf.nn.conv2d(x, tf.reshape(kernel, wide_shape), strides, "VALID")), large)


def _kernel_gradient(large: tf.Tensor, small: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    large, wide_shape, strides = _widened(large, kernel)
    return tf.reshape(tf.nn.conv2d_backprop_filter(large, wide_shape, small, strides, "VALID"), kernel.shape)


def _widened(large: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, list[int], list[int]]:
    """Reads s pixels side by side as one of s C channels, which moves no data: image, kernel shape, strides."""
    _, height, width, channels = large.shape
    stride = kernel.shape[0] // 2
    if channels >= 32:  # widening would only slow it
        return large, kernel.shape.as_list(), [1, stride, stride, 1]
    wide = tf.reshape(large, [-1, height, width // stride, stride * channels])
    return wide, [2 * stride, 2, stride * channels, kernel.shape[3]], [1, stride, 1, 1]


def _grow(small: tf.Tensor, kernel: tf.Tensor, finish: Finish = lambda x: x) -> tf.Tensor:
    """Each s x s block of the output depends on 2 x 2 inputs: an ordinary convolution to s s C channels."""
    _, height, width, inputs = small.shape
    stride, channels = kernel.shape[0] // 2, kernel.shape[2]
    taps = tf.reverse(tf.reshape(kernel, [2, stride, 2, stride * channels, inputs]), [0, 2])
    taps = tf.reshape(tf.transpose(taps, [0, 2, 4, 1, 3]), [2, 2, inputs, stride * stride * channels])
    blocks = never_alone(lambda x: finish(tf.nn.conv2d(x, taps, 1, [[0, 0], [1, 1], [1, 1], [0, 0]])), small)
    rows = tf.transpose(tf.reshape(blocks, [-1, width + 1, stride, stride * channels]), [0, 2, 1, 3])
    return tf.reshape(rows, [-1, stride * (height + 1), stride * (width + 1), channels])


def _relu_gradient(upstream: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    # Flat, since XLA vectorises only the last axis, and there are few channels.
    return tf.reshape(_where_positive(tf.reshape(upstream, [-1]), tf.reshape(y, [-1])), [-1, *y.shape[1:]])


@fused
def _where_positive(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.ReluGrad(gradients=x, features=y)


def _bias_gradient(upstream: tf.Tensor) -> tf.Tensor:
    rows, channels = flatten(upstream), upstream.shape[-1]
    # A product with ones adds up in float32 whatever the type, and far faster than BiasAddGrad.
    per_pixel = tf.ones([1, tf.shape(rows)[0]], rows.dtype) @ rows
    return tf.cast(tf.reduce_sum(tf.reshape(tf.cast(per_pixel, tf.float32), [-1, channels]), 0), upstream.dtype)
