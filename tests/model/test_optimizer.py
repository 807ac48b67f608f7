import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from model.optimizer import apply_gradients
from model.weights import Weights, constant
from options import OptimizerOptions
from train.runtime import Runtime, positional

GRADIENTS = np.float32([[1, -2], [300, 400], [0.5, 0.25]])  # the second is clipped
PROGRESS = np.float32([0, 0.5, 0.75])


def make(pool_size=1, **flags):
    runtime = Runtime("cpu", "float32", 0)
    weights = Weights(runtime.store, tf.float32, "local")

    def build(gradient, progress):
        loss = tf.reduce_sum(weights.get("w", [2], constant(1)) * gradient)
        calls = weights.statistic("calls", [], constant(0))
        options = OptimizerOptions(learning_rate=0.1, **flags)
        effects = [lambda: tf.assign_add(calls, 1)]
        gradients = weights.gradients(loss)
        return apply_gradients(runtime.store, options, loss, gradients, progress, 2.0, effects, pool_size).applied

    update = runtime.function(build, *positional([(np.float32, [2]), (np.float32, [])]))
    with runtime.building():
        runtime.session.run(weights.sync())
    return runtime, update


@pytest.mark.parametrize("rule", ["rmsprop", "adam", "momentum"])
def test_each_rule_matches_its_equation(rule):
    runtime, update = make(optimizer=rule, weight_decay=0.01, adam_epsilon=1e-3)
    w, mean, square = np.ones(2), np.zeros(2), np.full(2, float(rule == "rmsprop"))
    for n, (gradient, progress) in enumerate(zip(GRADIENTS, PROGRESS, strict=True), 1):
        assert update(gradient, progress)
        g = gradient * min(1, 2 * 40 / np.linalg.norm(gradient)) + 0.01 * w
        if rule == "rmsprop":
            square = 0.99 * square + 0.01 * g**2
            step = g / np.sqrt(square + 0.1)
        elif rule == "adam":
            mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g**2
            step = np.sqrt(1 - 0.999**n) / (1 - 0.9**n) * mean / (np.sqrt(square) + 1e-3)
        else:
            step = mean = 0.9 * mean + g
        w = w - 0.1 * (1 - progress) * step
        np.testing.assert_allclose(runtime.state()["global/w"], w, rtol=1e-4)
    assert runtime.state()["global/calls"] == 3


def test_a_pool_makes_the_update_that_the_sum_of_its_gradients_would():
    (pooled, add), (plain, update) = make(pool_size=3, optimizer="adam"), make(optimizer="adam")
    gradients = np.random.default_rng(0).normal(0, 40, (10, 2)).astype(np.float32)
    for n, gradient in enumerate(gradients):
        assert add(gradient, np.float32(0))
        if n % 3 == 2:
            update(gradients[n - 2 : n + 1].sum(0), np.float32(0))
        for name, expected in plain.state().items():
            np.testing.assert_allclose(pooled.state()[name], expected, rtol=1e-5)
    assert pooled.state()["global/calls"] == 3


@pytest.mark.parametrize(("rule", "pool_size"), [("rmsprop", 1), ("adam", 1), ("adam", 2)])
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_a_non_finite_update_changes_nothing(rule, pool_size, bad):
    runtime, update = make(pool_size, optimizer=rule)
    before = runtime.state()
    assert not update(np.float32([1, bad]), np.float32(0))
    np.testing.assert_equal(runtime.state(), before)
