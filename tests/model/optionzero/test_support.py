import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from model.optionzero import support
from model.weights import Weights
from train.runtime import Runtime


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


def test_the_unit_is_the_first_typical_reward_and_grows_only_to_fit_a_target():
    runtime = Runtime("cpu", "float32", 0)

    def build(rewards, values):
        unit = support.ValueUnit(Weights(runtime.store, tf.float32), limit=3)
        fitting = unit.fitting(rewards, values)
        return fitting, unit.raise_to(fitting)

    update = runtime.function(build, *[tf.TensorSpec([None])] * 2)
    batches = [([0, 0], [3e-4]), ([0, 1e-4, -4e-4], [0]), ([1e-6], [2e-3]), ([0], [-5000]), ([1], [1])]
    units = [update(*map(np.float32, batch))[0] for batch in batches]

    assert units[:3] == pytest.approx([0, 2e-4, 2e-4], rel=1e-5)
    assert evaluate(lambda: support.value_transform(5000 / units[3])) == pytest.approx(3)
    assert units[4] == units[3]
