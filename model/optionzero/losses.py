"""Unrolls the network along replayed moves and scores it."""

from dataclasses import dataclass

import tensorflow.compat.v1 as tf

from model.layers import dense, flatten
from model.optionzero.batch import Batch
from model.optionzero.network import Network
from model.optionzero.support import to_distribution, to_scalar
from options import OptionZeroOptions


@dataclass(frozen=True)
class Losses:
    total: tf.Tensor  # []
    parts: dict[str, tf.Tensor]  # [] each, by the names of `loss_weights`, before their weights
    values: tf.Tensor  # [K + 1, B]; the network's own, for the replay
    likeliest: tf.Tensor  # [K + 1, B]; likewise
    unit: tf.Tensor  # []; in which this batch's values and rewards were learnt


def loss_weights(options: OptionZeroOptions) -> dict[str, float]:
    """Of the losses that are on, by name."""
    weights = {"policy_loss": 1.0, "value_loss": options.value_loss_weight, "reward_loss": options.value_loss_weight}
    if options.max_option_length > 1:
        weights["option_loss"] = 1.0
    if options.consistency_weight:
        weights["consistency_loss"] = options.consistency_weight
    return weights


def unrolled_losses(network: Network, batch: Batch) -> Losses:
    """Cross-entropies, where the sampled position has weight 1 and each of the K unrolled ones 1 / K."""
    options, targets = network.options, batch.targets
    unrolled, limit = options.unroll_moves, options.support_limit
    states, reward_logits = [network.represent(batch.history)], []
    for moves in tf.unstack(targets.moves):
        reached, logits = network.dynamics(states[-1], moves)
        states.append(halve_gradient(reached))
        reward_logits.append(logits)
    heads = network.predict(tf.concat(states, axis=0))  # all positions in one pass: [(K + 1) * B, ...]

    def summed(logits: tf.Tensor, distributions: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        rows = [-1, logits.shape[-1]]
        errors = tf.nn.softmax_cross_entropy_with_logits_v2(
            tf.stop_gradient(tf.reshape(distributions, rows)), tf.reshape(logits, rows)
        )
        return tf.reduce_sum(errors * tf.reshape(weights, [-1]))

    weights = tf.constant([[1.0]] + [[1 / unrolled]] * unrolled) * batch.weights / options.batch_size  # [K + 1, B]
    learnt_unit = network.learnt_unit()
    unit = learnt_unit.fitting(targets.rewards, targets.values) if learnt_unit else tf.ones([])
    values, rewards = (
        to_distribution(tf.div_no_nan(tf.reshape(x, [-1]), unit), limit) for x in (targets.values, targets.rewards)
    )
    parts = {
        "policy_loss": summed(heads.policy, targets.policies, weights * targets.mask),
        "value_loss": summed(heads.value, values, weights * targets.mask),
        "reward_loss": summed(tf.concat(reward_logits, axis=0), rewards, weights[1:] * targets.reward_mask),
    }
    if rows := options.max_option_length - 1:
        parts["option_loss"] = summed(
            heads.option, targets.option_rows, weights[..., None] * targets.option_mask / rows
        )
    if options.consistency_weight:
        imagined = tf.matmul(tf.one_hot(batch.later_steps, unrolled + 1), flatten(tf.stack(states)))
        real = flatten(network.represent(batch.later_history))
        errors = consistency_errors(network, tf.reshape(imagined, [-1, real.shape[1]]), real)
        parts["consistency_loss"] = tf.reduce_mean(errors * batch.later_mask)
    total = tf.add_n([weight * parts[name] for name, weight in loss_weights(options).items()])
    return Losses(
        total,
        parts,
        values=tf.reshape(unit * to_scalar(heads.value), [unrolled + 1, -1]),
        likeliest=tf.reshape(tf.argmax(heads.policy, axis=1), [unrolled + 1, -1]),
        unit=unit,
    )


def consistency_errors(network: Network, imagined: tf.Tensor, real: tf.Tensor) -> tf.Tensor:
    """[N] distances between [N, size] unrolled and encoded states. No gradient reaches the encoded ones.

    squared:  mean (imagined - real)^2
    cosine:   -cos(predictor(projector(imagined)), projector(real))
    """
    if network.options.consistency == "squared":
        return tf.reduce_mean(tf.squared_difference(imagined, tf.stop_gradient(real)), axis=1)
    weights, width = network.weights, network.options.layer_width

    def layer(name: str, x: tf.Tensor, size: int) -> tf.Tensor:
        return network.batch_norm(name, dense(weights, name, tf.cast(x, weights.dtype), size))

    def project(x: tf.Tensor) -> tf.Tensor:
        x = tf.nn.relu(layer("projector/first", x, width))
        return layer("projector/third", tf.nn.relu(layer("projector/second", x, width)), width)

    def direction(x: tf.Tensor) -> tf.Tensor:
        return tf.nn.l2_normalize(tf.cast(x, tf.float32), axis=1, epsilon=1e-8)

    narrow = tf.nn.relu(layer("predictor/first", project(imagined), max(width // 4, 1)))
    predicted = dense(weights, "predictor/second", narrow, width)
    return -tf.reduce_sum(direction(predicted) * tf.stop_gradient(direction(project(real))), axis=1)


def halve_gradient(x: tf.Tensor) -> tf.Tensor:
    half = 0.5 * x
    return half + tf.stop_gradient(half)
