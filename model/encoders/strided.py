"""Two convolutions that suit frames of about 48 pixels: 16 of 6x6 with stride 3, and 32 of 3x3 with stride 2."""

import tensorflow.compat.v1 as tf

from model.encoders import TO_FULL_RANGE
from model.encoding import Layers


def encode(layers: Layers, x: tf.Tensor) -> tf.Tensor:
    side = x.shape[1] // 3 * 3
    x = layers.fast_conv_relu("conv1", x[:, :side, :side], 16, stride=3, scale=TO_FULL_RANGE)
    return tf.nn.relu(layers.conv("conv2", x, 32, 3, stride=2, padding="VALID"))
