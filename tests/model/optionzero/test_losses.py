"""The unrolled losses against a NumPy transcription that takes one position at a time."""

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from scipy.special import log_softmax

from model.optionzero.losses import consistency_errors, unrolled_losses
from tests.train.optionzero.replay_games import make_config, make_replay, make_spec, play_randomly
from train.optionzero.learner import batch_inputs
from train.optionzero.planner import make_network
from train.runtime import Runtime

FLAGS = {
    **{"max_option_length": 3, "unroll_moves": 3, "batch_size": 24, "history": 2, "priority_exponent": 1.0},
    **{"layer_width": 8, "state_size": 5, "support_limit": 4, "replay_size": 40, "consistency_weight": 2.0},
    "value_loss_weight": 3.0,
}
CONFIG = make_config(**FLAGS)
OPTIONS = CONFIG.agent


def layer(weights, name, x):
    return x @ weights[f"global/{name}/kernel"] + weights[f"global/{name}/bias"]


def unit(state):
    return (state - state.min()) / (state.max() - state.min() + 1e-5)


def encode(weights, history, index):
    inputs = np.append(history.observations["x"][index], history.move_codes[index])
    return unit(layer(weights, "representation/state", layer(weights, "representation/hidden", inputs).clip(0)))


def two_hot(x):
    transformed = np.clip(np.sign(x) * (np.sqrt(abs(x) + 1) - 1) + 0.001 * x, -4, 4) + 4
    target, lower = np.zeros(10), int(transformed)
    target[lower : lower + 2] = lower + 1 - transformed, transformed - lower
    return target[:9]


def slow_losses(weights, batch, frozen=None):
    """With other `frozen` weights, what the graph stops or halves comes from those: its differences are gradients."""
    targets, count, unrolled = batch.targets, OPTIONS.batch_size, OPTIONS.unroll_moves
    frozen = frozen or weights
    parts = dict.fromkeys(["policy_loss", "value_loss", "reward_loss", "option_loss", "consistency_loss"], 0.0)

    def advance(own, state, move):
        slots = np.concatenate([np.arange(3) == action for action in move])
        hidden = layer(own, "dynamics/hidden", np.append(state, slots)).clip(0)
        return unit(layer(own, "dynamics/state", hidden)), layer(own, "reward/logits", hidden)

    for b in range(count):
        state, frozen_state = encode(weights, batch.history, b), encode(frozen, batch.history, b)
        for k in range(unrolled + 1):
            scale = float(batch.weights[b]) / count / (unrolled if k else 1)
            if k:
                state, logits = advance(weights, state, targets.moves[k - 1, b])
                frozen_state, _ = advance(frozen, frozen_state, targets.moves[k - 1, b])
                state = (state + frozen_state) / 2
                error = -two_hot(targets.rewards[k - 1, b]) @ log_softmax(logits)
                parts["reward_loss"] += scale * error * targets.reward_mask[k - 1, b]
            hidden = layer(weights, "prediction/hidden", state).clip(0)
            error = -targets.policies[k, b] @ log_softmax(layer(weights, "policy/logits", hidden))
            parts["policy_loss"] += scale * error * targets.mask[k, b]
            error = -two_hot(targets.values[k, b]) @ log_softmax(layer(weights, "value/logits", hidden))
            parts["value_loss"] += scale * error * targets.mask[k, b]
            rows = log_softmax(layer(weights, "option/logits", hidden).reshape(2, 4), axis=1)
            parts["option_loss"] -= (
                scale * (targets.option_rows[k, b] * rows).sum(axis=1) @ targets.option_mask[k, b] / 2
            )
            for index in np.flatnonzero(batch.later_steps == k) * count + b:
                error = np.mean((state - encode(frozen, batch.later_history, index)) ** 2)
                parts["consistency_loss"] += error * batch.later_mask[index] / 2 / count
    return parts, sum(parts.values()) + parts["consistency_loss"] + 2 * (parts["value_loss"] + parts["reward_loss"])


@pytest.fixture(scope="module")
def computed():
    replay = make_replay(**FLAGS | {"priority_exponent": 0.2})
    play_randomly(replay, 3, rounds=20)
    batch, _ = replay.sample(np.random.default_rng(0))
    for history in (batch.history, batch.later_history):
        history.observations["x"] = np.sin(history.observations["x"])
    assert all(0 < mask.mean() < 1 for mask in (*batch.targets[-3:], batch.later_mask, batch.weights))
    runtime, rng = Runtime("cpu", "float32", 0), np.random.default_rng(0)

    def build(inputs):
        network = make_network(runtime, CONFIG, make_spec(), training=True)
        losses = unrolled_losses(network, inputs)
        return losses.parts, losses.total, network.weights.gradients(losses.total)

    run = runtime.function(build, batch_inputs(OPTIONS, make_spec()))
    runtime.restore({name: rng.normal(0, 0.5, array.shape) for name, array in runtime.state().items()})
    return {name: array.astype(float) for name, array in runtime.state().items()}, batch, *run(batch)


def test_each_loss(computed):
    weights, batch, parts, total, _ = computed
    expected_parts, expected_total = slow_losses(weights, batch)
    assert parts == pytest.approx(expected_parts, rel=1e-4)
    assert total == pytest.approx(expected_total, rel=1e-4)


@pytest.mark.parametrize("name", ["representation/hidden", "dynamics/hidden", "prediction/hidden", "option/logits"])
def test_gradients_halve_at_each_unrolled_state_and_spare_the_consistency_target(computed, name):
    weights, batch, _, _, gradients = computed
    name = f"global/{name}/kernel"
    direction = np.random.default_rng(1).normal(size=weights[name].shape)
    ahead, behind = (
        slow_losses(weights | {name: weights[name] + step * direction}, batch, weights)[1] for step in (1e-6, -1e-6)
    )
    assert (gradients[name] * direction).sum() == pytest.approx((ahead - behind) / 2e-6, rel=2e-3)


def test_the_cosine_loss():
    runtime, rng = Runtime("cpu", "float32", 0), np.random.default_rng(0)
    config = make_config(consistency="cosine", layer_width=16)

    def build(imagined, real):
        errors = consistency_errors(make_network(runtime, config, make_spec(), training=True), imagined, real)
        assert [gradient is None for gradient in tf.gradients(errors, [imagined, real])] == [False, True]
        return errors

    imagined, real = rng.random((2, 10, 5), np.float32)
    errors = runtime.function(build, *[tf.TensorSpec([10, 5])] * 2)(imagined, real)

    weights = runtime.state()

    def normalised(name, x):
        x = layer(weights, name, x)
        return (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e-4)

    def project(x):
        return normalised(
            "projector/third", normalised("projector/second", normalised("projector/first", x).clip(0)).clip(0)
        )

    ours, theirs = (
        layer(weights, "predictor/second", normalised("predictor/first", project(imagined)).clip(0)),
        project(real),
    )
    cosines = (ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    np.testing.assert_allclose(errors, -cosines, atol=1e-4)
