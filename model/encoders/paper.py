"""UNREAL's two convolutions: 16 of 8x8 with stride 4, and 32 of 4x4 with stride 2."""

import tensorflow.compat.v1 as tf

from model.encoders import TO_FULL_RANGE
from model.encoding import Layers


def encode(layers: Layers, x: tf.Tensor) -> tf.Tensor:
    x = layers.fast_conv_relu("conv1", x, 16, stride=4, scale=TO_FULL_RANGE)
    return layers.fast_conv_relu("conv2", x, 32, stride=2)
