"""The whole loss of one update: the actor-critic's on the rollout, and that of every task that is switched on."""

from collections.abc import Mapping
from typing import Any

import tensorflow.compat.v1 as tf

from errors import UserError
from model.unreal import tasks
from model.unreal.batches import Targets
from model.unreal.network import Network, Unrolled
from model.unreal.returns import policy_gradient_loss, taken
from model.unreal.task import Batch, Context, Metric, SideEffect, TaskOutput


class Objective:
    """Builds each task once, in whatever order they ask for each other. `batches` are those besides the rollout."""

    def __init__(
        self, network: Network, gamma: float, rollout: Unrolled, targets: Targets, batches: Mapping[Batch, Any]
    ) -> None:
        self._network, self._gamma, self._rollout, self._batches = network, gamma, rollout, batches
        self._tasks = tasks.enabled(network.options, "build")
        self._outputs: dict[str, TaskOutput] = {}

        terms = self._actor_critic(targets)
        terms |= {name: (getattr(network.options, f"{name}_lambda"), self.output(name)) for name in self._tasks}
        self.metrics: dict[str, Metric] = {}
        self.side_effects: list[SideEffect] = []
        for name, (weight, output) in terms.items():
            self.metrics |= {f"{name}_loss": output.loss, f"{name}_loss_weighted": weight * output.loss}
            self.metrics |= output.metrics
            self.side_effects += output.side_effects
        self.loss = tf.add_n([self.metrics[f"{name}_loss_weighted"] for name in terms])

    def output(self, name: str) -> TaskOutput:
        if name not in self._tasks:
            raise UserError(f"a task reads the output of {name}, so it needs --use_{name}")
        if name not in self._outputs:
            task = self._tasks[name]
            named = {batch: data for batch, data in self._batches.items() if batch in getattr(task, "BATCH", ())}
            context = Context(name, self._network, self._gamma, self._rollout, named, self.output)
            self._outputs[name] = task.build(context)
        return self._outputs[name]

    def views(self) -> dict[str, tf.Tensor]:
        return {name: view for output in self._outputs.values() for name, view in output.views().items()}

    def _actor_critic(self, targets: Targets) -> dict[str, tuple[float, TaskOutput]]:
        options = self._network.options
        data, _, log_policy, values = self._rollout
        steps = tf.size(data.actions)
        entropy = -tf.reduce_sum((tf.exp(log_policy) * log_policy)[:-1])
        if options.clip_ratio:
            policy = _clipped_loss(self._rollout, targets.advantages, options.clip_ratio)
        else:
            policy = TaskOutput(policy_gradient_loss(log_policy, targets.advantages, data))
        return {
            "policy": (1.0, policy),
            "value": (options.value_lambda, TaskOutput(tf.nn.l2_loss(targets.returns - values[:-1]))),
            "entropy": (options.entropy_beta, TaskOutput(-entropy, {"entropy": (entropy, tf.cast(steps, tf.float32))})),
        }


def _clipped_loss(rollout: Unrolled, advantages: tf.Tensor, clip: float) -> TaskOutput:
    """PPO's (Schulman et al. 2017): -sum min(r A, clip(r, 1 - c, 1 + c) A), with r = pi(a) / pi_acting(a)."""
    log_ratios = taken(rollout.log_policy, rollout.data) - rollout.data.log_probabilities
    ratios = tf.exp(log_ratios)
    gains = tf.minimum(ratios * advantages, tf.clip_by_value(ratios, 1 - clip, 1 + clip) * advantages)
    metrics = {
        "clipped_share": tf.reduce_mean(tf.cast(tf.abs(ratios - 1) > clip, tf.float32)),
        "policy_kl": tf.reduce_mean(ratios - 1 - log_ratios),
    }
    return TaskOutput(-tf.reduce_sum(gains), metrics)
