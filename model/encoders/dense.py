"""No convolution: pictures and grids go to the dense layer as they are, like vectors."""

import tensorflow.compat.v1 as tf

from model.encoding import Layers


def encode(layers: Layers, x: tf.Tensor) -> tf.Tensor:
    return x
