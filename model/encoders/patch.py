"""The cheapest encoder: one layer over patches that do not overlap."""

import math

import tensorflow.compat.v1 as tf

from model.encoding import Layers, pad_to_multiple

CHANNELS = 16
SMALLEST_PATCH, MOST_PATCHES = 4, 16  # along a side


def encode(layers: Layers, x: tf.Tensor) -> tf.Tensor:
    side = max(SMALLEST_PATCH, math.ceil(x.shape[1] / MOST_PATCHES))
    x = pad_to_multiple(x, side)
    across, row = x.shape[1] // side, side * x.shape[3]
    patches = tf.transpose(tf.reshape(x, [-1, side, across, row]), [0, 2, 1, 3])
    x = tf.nn.relu(layers.dense("patches", tf.reshape(patches, [-1, side * row]), CHANNELS))
    return tf.reshape(x, [-1, across, across, CHANNELS])
