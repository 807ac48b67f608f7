"""Values and rewards as distributions over the integers -limit..limit, after a squashing transform."""

import tensorflow.compat.v1 as tf

EPSILON = 0.001


def squash(x: tf.Tensor) -> tf.Tensor:
    """h(x) = sign(x) (sqrt(|x| + 1) - 1) + epsilon x"""
    return tf.sign(x) * (tf.sqrt(tf.abs(x) + 1) - 1) + EPSILON * x


def unsquash(y: tf.Tensor) -> tf.Tensor:
    """The inverse of h. The usual form subtracts near-equal numbers and is off by 1e-4 in float32; this one is not."""
    slope = 1 + 2 * EPSILON
    root = 2 * tf.abs(y) / (slope + tf.sqrt(slope**2 + 4 * EPSILON * tf.abs(y)))  # sqrt(|x| + 1) - 1
    return tf.sign(y) * root * (root + 2)


def to_distribution(x: tf.Tensor, limit: int) -> tf.Tensor:
    """[N] -> [N, 2 limit + 1]; h(x) split between its two neighbours."""
    squashed = tf.clip_by_value(squash(x), -limit, limit)
    return tf.nn.relu(1 - tf.abs(squashed[:, None] - tf.range(-limit, limit + 1, dtype=tf.float32)))


def to_scalar(logits: tf.Tensor) -> tf.Tensor:
    """[N, 2 limit + 1] -> [N]; the inverse of h at the expectation."""
    limit = logits.shape[-1] // 2
    return unsquash(tf.reduce_sum(tf.nn.softmax(logits) * tf.range(-limit, limit + 1, dtype=tf.float32), axis=1))
