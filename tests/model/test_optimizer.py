from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from model.optimizer import apply_gradients
from model.weights import Weights, constant
from options import OptimizerOptions
from train.runtime import Runtime

GRADIENTS = np.float32([[1, -2], [300, 400], [0.5, 0.25]])  # the second is clipped
PROGRESS = np.float32([0, 0.5, 0.75])


def make(pool_size=1, **flags):
    runtime = Runtime("cpu", "float32", 0)
    weights = Weights(runtime.store, tf.float32, worker=0)

    def build(gradient, progress):
        loss = tf.reduce_sum(weights.get("w", [2], constant(1)) * gradient)
        calls = weights.statistic("calls", [], constant(0))
        options = OptimizerOptions(learning_rate=0.1, **flags)
        effects = [lambda: tf.assign_add(calls, 1)]
        gradients = weights.gradients(loss)
        return apply_gradients(runtime.store, options, loss, gradients, progress, 2.0, effects, pool_size).applied

    update = runtime.function(build, tf.TensorSpec([2]), tf.TensorSpec([]))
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


THREADS, CALLS, SIZE = 8, 120, 50_000


def update_from_threads(gradient_of, pool_size=1, **flags):
    """Each thread applies CALLS gradients, `gradient_of(thread, call)` [SIZE], as fast as it can. Returns the state."""
    runtime = Runtime("cpu", "float32", 0)
    options = OptimizerOptions(anneal_learning_rate=False, **{"learning_rate": 1.0, "grad_norm_clip": 1e9} | flags)

    def build(gradient):
        runtime.store.variable("global/w", [SIZE], constant(0))
        zero = tf.zeros([])
        return apply_gradients(runtime.store, options, zero, {"global/w": gradient}, zero, pool_size=pool_size).applied

    updates = [runtime.function(build, tf.TensorSpec([SIZE])) for _ in range(THREADS)]
    with ThreadPoolExecutor(THREADS) as threads:
        applied = threads.map(lambda i: [updates[i](gradient_of(i, call)) for call in range(CALLS)], range(THREADS))
        assert np.all(list(applied))
    return runtime.state()


def own_entries(thread, _):
    return (np.arange(SIZE) % THREADS == thread).astype(np.float32)


@pytest.mark.parametrize("pool_size", [1, 4])
@pytest.mark.parametrize(
    "rule",
    [{"optimizer": "momentum", "momentum": 0.0}, {"optimizer": "rmsprop", "rmsp_alpha": 1.0, "rmsp_epsilon": 1e-30}],
)
def test_under_threads_every_gradient_is_applied_exactly_once(rule, pool_size):
    """With these flags either rule is w -= g."""
    np.testing.assert_allclose(update_from_threads(own_entries, pool_size, **rule)["global/w"], -CALLS, rtol=1e-5)


@pytest.mark.parametrize("pool_size", [1, 2, 4])
def test_under_threads_every_update_is_of_one_whole_pool(pool_size):
    """Adam's step is 1 for as long as the gradient stays the same, and its square remembers any other."""
    ones = np.ones(SIZE, np.float32)
    state = update_from_threads(lambda *_: ones, pool_size, optimizer="adam")
    updates = THREADS * CALLS // pool_size
    assert state["adam_updates"] == updates
    np.testing.assert_allclose(state["adam_square/w"], pool_size**2 * (1 - 0.999**updates), rtol=1e-4)
    np.testing.assert_allclose(state["global/w"], -updates, rtol=0.05)  # the bias correction may be a few updates off


def test_under_threads_adam_takes_no_outsize_step_for_a_rare_gradient():
    """Each weight gets one gradient. In any order, the steps that follow from it add up to at most 3.2 / (1 - 0.9)."""
    owner = np.arange(SIZE) % (THREADS * CALLS)
    state = update_from_threads(lambda thread, call: np.float32(owner == call * THREADS + thread), optimizer="adam")
    assert -32 < state["global/w"].min() <= state["global/w"].max() < 0
