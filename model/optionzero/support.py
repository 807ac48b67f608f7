"""Values and rewards as distributions over the integers -limit..limit, after MuZero's value transform."""

import tensorflow.compat.v1 as tf

from model.weights import Weights, constant

EPSILON = 0.001


def value_transform(x: tf.Tensor) -> tf.Tensor:
    """h(x) = sign(x) (sqrt(|x| + 1) - 1) + epsilon x"""
    return tf.sign(x) * (tf.sqrt(tf.abs(x) + 1) - 1) + EPSILON * x


def inverse_value_transform(y: tf.Tensor) -> tf.Tensor:
    """The inverse of h. The usual form subtracts near-equal numbers and is off by 1e-4 in float32; this one is not."""
    slope = 1 + 2 * EPSILON
    root = 2 * tf.abs(y) / (slope + tf.sqrt(slope**2 + 4 * EPSILON * tf.abs(y)))  # sqrt(|x| + 1) - 1
    return tf.sign(y) * root * (root + 2)


def to_distribution(x: tf.Tensor, limit: int) -> tf.Tensor:
    """[N] -> [N, 2 limit + 1]; h(x) split between its two neighbours."""
    transformed = tf.clip_by_value(value_transform(x), -limit, limit)
    return tf.nn.relu(1 - tf.abs(transformed[:, None] - tf.range(-limit, limit + 1, dtype=tf.float32)))


def to_scalar(logits: tf.Tensor) -> tf.Tensor:
    """[N, 2 limit + 1] -> [N]; the inverse of h at the expectation."""
    limit = logits.shape[-1] // 2
    return inverse_value_transform(
        tf.reduce_sum(tf.nn.softmax(logits) * tf.range(-limit, limit + 1, dtype=tf.float32), axis=1)
    )


class ValueUnit:
    """The reward that the networks and the search count as 1. It is saved with the weights.

    It is 0 until an update meets a reward, and then the geometric mean size of that batch's rewards. It stays there,
    since a unit that drifted would move every value that has been learnt, and grows only to fit a target into the bins.
    """

    def __init__(self, weights: Weights, limit: int) -> None:
        self._variable = weights.store.variable("global/statistics/value_unit", [], constant(0), atomic=True)
        self._limit = limit

    def read(self) -> tf.Tensor:
        return self._variable.read_value()

    def fitting(self, rewards: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        """The unit for a batch with these targets."""
        sizes, unit = tf.abs(rewards), self.read()
        paid = tf.sign(sizes)
        typical = tf.reduce_max(paid) * tf.exp(
            tf.div_no_nan(tf.reduce_sum(tf.math.xlogy(paid, sizes)), tf.reduce_sum(paid))
        )
        unit = tf.where(unit > 0, unit, typical)
        largest = tf.maximum(tf.reduce_max(sizes), tf.reduce_max(tf.abs(values)))
        return tf.sign(unit) * tf.maximum(unit, largest / inverse_value_transform(float(self._limit)))

    def raise_to(self, unit: tf.Tensor) -> tf.Operation:
        return tf.assign(self._variable, tf.maximum(self.read(), unit)).op
