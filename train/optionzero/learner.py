"""One update of the global network from a batch of the replay."""

import math
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.optimizer import apply_gradients
from model.optionzero.batch import Batch, Seen, Targets
from model.optionzero.losses import loss_names, unrolled_losses
from options import OptionZeroOptions
from train.optionzero.planner import make_network, seen_inputs
from train.optionzero.replay import Replay
from train.runtime import Runtime, positional


def update_metrics(options: OptionZeroOptions) -> list[str]:
    return ["total_loss", *loss_names(options), "gradient_norm", "learning_rate"]


def batch_inputs(options: OptionZeroOptions, spec: EnvironmentSpec) -> list[Any]:
    """The type and shape of each array of a Batch, in order."""
    count, length, actions = options.batch_size, options.max_option_length, spec.action_count
    moves, positions = [options.unroll_moves, count], [options.unroll_moves + 1, count]
    later = 2 if options.consistency_weight else 0
    targets = [moves, positions, [*positions, actions], [*positions, length - 1, actions + 1], *[positions] * 3]
    return [
        *seen_inputs(options, spec, count),
        (tf.int32, [*moves, length]),
        *((tf.float32, shape) for shape in targets),
        (tf.float32, [count]),
        (tf.int32, [later]),
        *seen_inputs(options, spec, later * count),
        (tf.float32, [later * count]),
    ]


def flat(batch: Batch) -> tuple[Any, ...]:
    return (*batch.seen, *batch.targets, batch.weights, batch.later_steps, *batch.later_seen, batch.later_mask)


def nested(*arrays: Any) -> Batch:
    *targets, weights, later_steps, later_observations, later_codes, later_mask = arrays[2:]
    later_seen = Seen(later_observations, later_codes)
    return Batch(Seen(*arrays[:2]), Targets(*targets), weights, later_steps, later_seen, later_mask)


class Learner:
    def __init__(
        self,
        runtime: Runtime,
        config: Config[OptionZeroOptions],
        spec: EnvironmentSpec,
        replay: Replay,
        rng: np.random.Generator,
    ) -> None:
        self._options, self._replay, self._rng = config.agent, replay, rng

        def build(progress: tf.Tensor, *arrays: tf.Tensor) -> tuple[tf.Tensor, ...]:
            network = make_network(runtime, config.agent, spec, training=True)
            losses = unrolled_losses(network, nested(*arrays))
            gradients = network.weights.gradients(losses.total)
            effects = [network.update_running_averages]
            update = apply_gradients(
                runtime.store, config.optimizer, losses.total, gradients, progress, side_effects=effects
            )
            metrics = tf.stack([losses.total, *losses.parts.values(), update.gradient_norm, update.learning_rate])
            return update.applied, metrics, losses.values, losses.likeliest

        self._run = runtime.function(build, *positional([(tf.float32, []), *batch_inputs(config.agent, spec)]))

    def update(self, progress: float) -> tuple[dict[str, float], list[str]]:
        """Returns the metrics, and the names of whatever was not finite if the update was dropped for it."""
        batch, serials = self._replay.sample(self._rng)
        applied, numbers, values, likeliest = self._run(np.array(progress, np.float32), *flat(batch))
        metrics = dict(zip(update_metrics(self._options), numbers.tolist(), strict=True))
        if not applied:
            return metrics, _culprits(metrics, loss_names(self._options))
        if self._options.refresh_replay:
            self._replay.refresh(serials, values, likeliest)
        return metrics, []


def _culprits(metrics: dict[str, float], names: list[str]) -> list[str]:
    if math.isfinite(metrics["total_loss"]):
        return ["gradient"]
    # If each loss is finite and their sum is not, it is the weight of the only one that has a weight.
    return [name for name in names if not math.isfinite(metrics[name])] or ["consistency_loss"]
