import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from model.optionzero import support


def evaluate(build):
    with tf.Graph().as_default(), tf.Session() as session:
        return session.run(build())


def test_a_value_is_split_between_its_two_neighbours():
    # h(3) = 1.003, h(-8) = -2.008, and 1000 lies beyond the last bin.
    distributions = evaluate(lambda: support.to_distribution(tf.constant([0.0, 3.0, -8.0, 1000.0]), 3))
    expected = [
        [0, 0, 0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0.997, 0.003, 0],
        [0.008, 0.992, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 1],
    ]
    np.testing.assert_allclose(distributions, expected, atol=1e-6)


def test_decoding_undoes_encoding():
    values = [-50_000.0, -30.0, -1.0, -0.003, 0.0, 0.01, 0.5, 7.0, 333.0, 50_000.0]
    decoded = evaluate(lambda: support.to_scalar(tf.log(support.to_distribution(tf.constant(values), 300))))
    assert decoded == pytest.approx(values, rel=1e-5, abs=1e-6)
