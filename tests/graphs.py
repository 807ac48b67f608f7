"""Describes the inputs of graphs that tests build."""

import tensorflow.compat.v1 as tf


def specs_like(arrays):
    """The nest of tf.TensorSpec that describes a nest of arrays."""
    return tf.nest.map_structure(lambda array: tf.TensorSpec(array.shape, array.dtype), arrays)
