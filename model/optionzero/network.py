"""What every OptionZero network offers, and the parts that they share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec
from model.layers import dense
from model.optionzero.batch import ObservationHistory
from model.optionzero.support import ValueUnit, to_scalar
from model.weights import Weights, constant
from options import NetworkOptions, OptionZeroOptions
from search import Prediction

RUNNING_AVERAGE_RATE = 0.1


class Heads(NamedTuple):
    """Float32 logits for N states."""

    value: tf.Tensor  # [N, bins]
    policy: tf.Tensor  # [N, A]
    option: tf.Tensor | None  # [N, L - 1, A + 1]; None if L is 1


class Network(ABC):
    """Hidden states are float32 and of a fixed scale; the layers compute in the type of `weights`.

    Values and rewards are counted in `value_unit()`.
    """

    def __init__(
        self,
        weights: Weights,
        options: OptionZeroOptions,
        encoding: NetworkOptions,
        spec: EnvironmentSpec,
        *,
        training: bool,
    ) -> None:
        self.weights, self.options, self.encoding, self.spec = weights, options, encoding, spec
        self.action_count = spec.action_count
        self._training = training
        self._batch_statistics: defaultdict[tf.Variable, list[tf.Tensor]] = defaultdict(list)

    @abstractmethod
    def represent(self, history: ObservationHistory) -> tf.Tensor:
        """The [N, ...] hidden states of real observations."""

    @abstractmethod
    def dynamics(self, states: tf.Tensor, moves: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """One call for whole [N, L] moves: the states that they reach, and [N, bins] logits of their reward."""

    @abstractmethod
    def predict(self, states: tf.Tensor) -> Heads: ...

    def initial_inference(self, history: ObservationHistory) -> Prediction:
        states = self.represent(history)
        heads = self.predict(states)
        values = to_scalar(heads.value)
        return Prediction(states, tf.zeros_like(values), values, heads.policy, heads.option)

    def recurrent_inference(self, states: tf.Tensor, moves: tf.Tensor) -> Prediction:
        states, reward_logits = self.dynamics(states, moves)
        heads = self.predict(states)
        rewards, values = tf.split(to_scalar(tf.concat([reward_logits, heads.value], axis=0)), 2)
        return Prediction(states, rewards, values, heads.policy, heads.option)

    def learnt_unit(self) -> ValueUnit | None:
        return ValueUnit(self.weights, self.options.support_limit) if self.encoding.normalise_rewards else None

    def value_unit(self) -> tf.Tensor:
        return unit.read() if (unit := self.learnt_unit()) else tf.ones([])

    def batch_norm(self, name: str, x: tf.Tensor) -> tf.Tensor:
        """Normalises the last axis: by the batch's statistics in training, and otherwise by their running averages."""
        shape = x.shape[-1:]
        scale = tf.cast(self.weights.get(f"{name}/scale", shape, constant(1)), tf.float32)
        offset = tf.cast(self.weights.get(f"{name}/offset", shape, constant(0)), tf.float32)
        running = [
            self.weights.statistic(f"{name}/mean", shape, constant(0)),
            self.weights.statistic(f"{name}/variance", shape, constant(1)),
        ]
        maps = tf.cast(x if x.shape.rank == 4 else x[:, None, None], tf.float32)
        maps, *moments = tf.nn.fused_batch_norm(
            maps, scale, offset, *([] if self._training else running), epsilon=1e-4, is_training=self._training
        )
        for variable, moment in zip(running, moments, strict=True):
            self._batch_statistics[variable].append(moment)
        return tf.cast(maps if x.shape.rank == 4 else tf.squeeze(maps, [1, 2]), x.dtype)

    def update_running_averages(self) -> tf.Operation:
        """A layer that ran several times, as the dynamics do, counts once with its mean statistics."""
        return tf.group(
            [
                tf.assign_add(variable, RUNNING_AVERAGE_RATE * (tf.add_n(moments) / len(moments) - variable))
                for variable, moments in self._batch_statistics.items()
            ]
        )

    def _logits(self, name: str, x: tf.Tensor, bias: np.ndarray) -> tf.Tensor:
        """An output layer that starts at `bias`, whatever its input."""
        return tf.cast(dense(self.weights, name, x, len(bias), gain=0, bias=constant(bias)), tf.float32)

    def _support_logits(self, name: str, x: tf.Tensor) -> tf.Tensor:
        return self._logits(name, x, np.zeros(2 * self.options.support_limit + 1))

    def _option_row_bias(self) -> np.ndarray:
        return np.append(np.zeros(self.action_count), self.options.stop_bias)


def scale_to_unit(states: tf.Tensor) -> tf.Tensor:
    """Each state's smallest entry becomes 0 and its largest 1."""
    states, axes = tf.cast(states, tf.float32), list(range(1, states.shape.rank))
    shifted = states - tf.reduce_min(states, axes, keepdims=True)
    return shifted * tf.reciprocal(tf.reduce_max(shifted, axes, keepdims=True) + 1e-5)
