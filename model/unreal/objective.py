"""The whole loss of one update: A3C on the rollout, and every task that is switched on."""

from collections.abc import Callable

import tensorflow.compat.v1 as tf

from model.unreal import tasks
from model.unreal.batches import RewardWindows
from model.unreal.network import Network, Unrolled
from model.unreal.returns import counted, l2, policy_gradient_loss, returns
from model.unreal.task import Metric, TaskOutput


class Objective:
    """Builds each task once, in whatever order they ask for each other. It is their Context."""

    def __init__(
        self, network: Network, gamma: float, rollout: Unrolled, replay: Unrolled, reward_windows: RewardWindows
    ) -> None:
        self.network, self.gamma = network, gamma
        self.rollout, self.replay, self.reward_windows = rollout, replay, reward_windows
        self._tasks = tasks.enabled(network.options)
        self._outputs: dict[str, TaskOutput] = {}

        terms = self._actor_critic()
        terms |= {name: (getattr(network.options, f"{name}_lambda"), self.output(name)) for name in self._tasks}
        self.metrics: dict[str, Metric] = {}
        self.side_effects: list[Callable[[], tf.Operation]] = []
        for name, (weight, output) in terms.items():
            self.metrics |= {f"{name}_loss": output.loss, f"{name}_loss_weighted": weight * output.loss}
            self.metrics |= output.metrics
            self.side_effects += output.side_effects
        self.loss = tf.add_n([self.metrics[f"{name}_loss_weighted"] for name in terms])

    def output(self, task: str) -> TaskOutput:
        if task not in self._outputs:
            self._outputs[task] = self._tasks[task].build(self)
        return self._outputs[task]

    def views(self) -> dict[str, tf.Tensor]:
        return {name: view for output in self._outputs.values() for name, view in output.views().items()}

    def _actor_critic(self) -> dict[str, tuple[float, TaskOutput]]:
        options = self.network.options
        data, _, log_policy, values = self.rollout
        advantages = returns(data.rewards, values, data, self.gamma, trace=options.gae_lambda) - values[:-1]
        entropy = -tf.reduce_sum(tf.reduce_sum(tf.exp(log_policy) * log_policy, -1)[:-1] * counted(data))
        return {
            "policy": (1.0, TaskOutput(policy_gradient_loss(log_policy, advantages, data))),
            "value": (options.value_lambda, TaskOutput(l2(advantages, data))),
            "entropy": (
                options.entropy_beta,
                TaskOutput(-entropy, {"entropy": (entropy, tf.reduce_sum(counted(data)))}),
            ),
        }
