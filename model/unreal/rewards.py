"""Once for each rollout: its learning reward, and from that the targets of the policy and the value."""

from typing import NamedTuple

import tensorflow.compat.v1 as tf

from model.normalisation import ReturnSize, add_observations
from model.unreal import tasks
from model.unreal.batches import EPISODE_START, Sequences, Targets
from model.unreal.network import Network
from model.unreal.returns import returns
from model.unreal.task import Context, Metric, SideEffect
from options import UnrealOptions


class LearningRewards(NamedTuple):
    total: tf.Tensor  # [T, B]; the environment's, scaled, plus every bonus
    bonuses: dict[str, tf.Tensor]  # [T, B] each, with its weight
    metrics: dict[str, Metric]
    side_effects: list[SideEffect]


def learning_rewards(network: Network, gamma: float, data: Sequences, progress: tf.Tensor) -> LearningRewards:
    """Running `total` also moves the tasks' memories on, so it is run once for each rollout."""
    options, paid = network.options, network.scaled_rewards(data.last_rewards[1:])
    bonuses: dict[str, tf.Tensor] = {}
    metrics: dict[str, Metric] = {}
    side_effects: list[SideEffect] = []
    if rewarding := tasks.enabled(options, "reward"):
        (rollout,) = network.unroll([data._replace(rewards=paid)])  # only the parts that a task reads are ever run
        share = tf.maximum(1 - progress, 0) if options.anneal_bonuses else 1.0
        for name, task in rewarding.items():
            bonus = task.reward(Context(name, network, gamma, rollout))
            bonuses[f"{name}_bonus"] = share * getattr(options, f"{name}_bonus") * tf.stop_gradient(bonus.rewards)
            metrics |= {f"{name}_bonus": tf.reduce_mean(bonuses[f"{name}_bonus"]), **bonus.metrics}
            side_effects += bonus.side_effects
    return LearningRewards(tf.add_n([paid, *bonuses.values()]), bonuses, metrics, side_effects)


def rollout_targets(options: UnrealOptions, gamma: float, data: Sequences, values: tf.Tensor) -> Targets:
    """Generalised advantage estimation, from the [T + 1, B] values of the network that acted."""
    targets = returns(values, data, gamma, trace=options.gae_lambda)
    advantages = targets - values[:-1]
    if options.normalise_advantages:
        mean, variance = tf.nn.moments(advantages, [0, 1])
        advantages = (advantages - mean) * tf.rsqrt(variance + 1e-12)
    return Targets(tf.stop_gradient(advantages), targets)


def update_statistics(network: Network, gamma: float, data: Sequences) -> tf.Operation:
    """Adds a rollout to what --normalise_observations and --normalise_rewards go by."""
    weights, options = network.weights, network.input_options
    changes = [add_observations(weights, options, network.spec, {name: x[1:] for name, x in data.observations.items()})]
    if options.normalise_rewards and not network.spec.clip_rewards:
        # An episode's discounted sum looking back has the size of a return, and is known at once.
        carried = weights.memory("discounted_rewards", data.actions.shape[1:])
        decays = gamma * tf.cast(tf.not_equal(data.last_actions[:-1], EPISODE_START), tf.float32)
        sums = tf.scan(lambda total, x: x[0] * total + x[1], (decays, data.last_rewards[1:]), carried.value)
        changes += [ReturnSize(weights).add(sums), carried.assign(sums[-1])]
    return tf.group(changes)
