"""Keeps one actor's trajectories in the shared replay, and updates the global network from that."""

import math

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.normalisation import add_observations
from model.optimizer import apply_gradients
from model.optionzero.batch import Batch, Targets
from model.optionzero.losses import loss_weights, unrolled_losses
from options import OptionZeroOptions
from train.optionzero.actor import Trajectory
from train.optionzero.history import history_inputs
from train.optionzero.kernels import NONE
from train.optionzero.planner import Planner, make_network
from train.optionzero.replay import Replay
from train.runtime import Runtime


def update_metrics(options: OptionZeroOptions) -> list[str]:
    return ["total_loss", *loss_weights(options), "gradient_norm", "learning_rate"]


def batch_inputs(options: OptionZeroOptions, spec: EnvironmentSpec) -> Batch:
    count, length, actions = options.batch_size, options.max_option_length, spec.action_count
    moves, positions = [options.unroll_moves, count], [options.unroll_moves + 1, count]
    later = 2 if options.consistency_weight else 0
    return Batch(
        history=history_inputs(spec, count, options.history),
        targets=Targets(
            moves=tf.TensorSpec([*moves, length], tf.int32),
            rewards=tf.TensorSpec(moves),
            values=tf.TensorSpec(positions),
            policies=tf.TensorSpec([*positions, actions]),
            option_rows=tf.TensorSpec([*positions, length - 1, actions + 1]),
            mask=tf.TensorSpec(positions),
            reward_mask=tf.TensorSpec(moves),
            option_mask=tf.TensorSpec([*positions, length - 1]),
        ),
        weights=tf.TensorSpec([count]),
        later_steps=tf.TensorSpec([later], tf.int32),
        later_history=history_inputs(spec, later * count, options.history),
        later_mask=tf.TensorSpec([later * count]),
    )


class Learner:
    """Each decision earns a share of an update and of a new search. `planner` may be the actor's own."""

    def __init__(
        self,
        runtime: Runtime,
        config: Config[OptionZeroOptions],
        spec: EnvironmentSpec,
        replay: Replay,
        planner: Planner,
        rng: np.random.Generator,
    ) -> None:
        self._options, self._replay, self._planner, self._rng = config.agent, replay, planner, rng
        self._last_serials = np.full(config.run.envs_per_worker, NONE)
        self._owed_samples = self._owed_searches = 0.0

        def build(progress: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, ...]:
            network = make_network(runtime, config, spec, training=True)
            losses = unrolled_losses(network, batch)
            newest = {name: part[:, -1] for name, part in batch.history.observations.items()}
            effects = [
                network.update_running_averages,
                lambda: add_observations(network.weights, config.network, spec, newest),
            ]
            if unit := network.learnt_unit():
                effects.append(lambda: unit.raise_to(losses.unit))
            gradients = network.weights.gradients(losses.total)
            update = apply_gradients(
                runtime.store, config.optimizer, losses.total, gradients, progress, side_effects=effects
            )
            metrics = tf.stack([losses.total, *losses.parts.values(), update.gradient_norm, update.learning_rate])
            return update.applied, metrics, *((losses.values, losses.likeliest) if config.agent.refresh_replay else ())

        self._run = runtime.function(build, tf.TensorSpec([]), batch_inputs(config.agent, spec))

    @property
    def owes_update(self) -> bool:
        return self._owed_samples >= self._options.batch_size

    def remember(self, trajectory: Trajectory) -> None:
        serials = self._replay.add(trajectory.decisions, self._last_serials)
        if trajectory.finals is not None:
            self._replay.add(trajectory.finals, serials[trajectory.timed_out])
        self._last_serials = np.where(trajectory.ended, NONE, serials)
        if self._replay.added >= self._options.replay_start:
            self._owed_samples += len(serials) * self._options.samples_per_decision
            self._owed_searches += len(serials) * self._options.reanalyse

    def update(self, progress: float) -> tuple[dict[str, float], list[str]]:
        """Returns the metrics, and the names of whatever was not finite if the update was dropped for it."""
        self._reanalyse()
        self._owed_samples -= self._options.batch_size
        batch, serials = self._replay.sample(self._rng)
        applied, numbers, *outputs = self._run(np.array(progress, np.float32), batch)
        metrics = dict(zip(update_metrics(self._options), numbers.tolist(), strict=True))
        if not applied:
            return metrics, _culprits(metrics, loss_weights(self._options))
        if outputs:
            self._replay.refresh(serials, *outputs)
        return metrics, []

    def _reanalyse(self) -> None:
        count = 2 * self._options.batch_size  # a large batch spreads the fixed cost of each simulation
        while self._owed_searches >= count:
            self._owed_searches -= count
            history, serials = self._replay.sweep(self._rng, count)
            plan = self._planner.plan(history)
            self._replay.revise(serials, plan.values, plan.own_values, plan.result.policy, plan.likeliest)


def _culprits(metrics: dict[str, float], weights: dict[str, float]) -> list[str]:
    if math.isfinite(metrics["total_loss"]):
        return ["gradient"]
    largest = float(np.finfo(np.float32).max)
    broken = [name for name, weight in weights.items() if not max(abs(weight * metrics[name]), weight) <= largest]
    return broken or ["total_loss"]
