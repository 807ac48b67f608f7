"""What every OptionZero network offers, and the parts that they share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from model.layers import dense
from model.optionzero.batch import Seen
from model.optionzero.support import to_scalar
from model.weights import Weights, constant
from options import OptionZeroOptions
from search import Prediction

HE_GAIN = 6**0.5
RUNNING_AVERAGE_RATE = 0.1


class Heads(NamedTuple):
    """Float32 logits for N states."""

    value: tf.Tensor  # [N, bins]
    policy: tf.Tensor  # [N, A]
    option: tf.Tensor | None  # [N, L - 1, A + 1]; None if L is 1


class Network(ABC):
    """Hidden states are float32, each scaled to [0, 1]; the layers compute in the type of `weights`."""

    def __init__(self, weights: Weights, options: OptionZeroOptions, action_count: int, *, training: bool) -> None:
        self.weights, self.options, self.action_count = weights, options, action_count
        self._training = training
        self._batch_statistics: defaultdict[tf.Variable, list[tf.Tensor]] = defaultdict(list)

    @abstractmethod
    def represent(self, seen: Seen) -> tf.Tensor:
        """The [N, ...] hidden states of real observations."""

    @abstractmethod
    def dynamics(self, states: tf.Tensor, moves: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """One call for whole [N, L] moves: the states that they reach, and [N, bins] logits of their reward."""

    @abstractmethod
    def predict(self, states: tf.Tensor) -> Heads: ...

    def at_root(self, seen: Seen) -> Prediction:
        states = self.represent(seen)
        heads = self.predict(states)
        values = to_scalar(heads.value)
        return Prediction(states, tf.zeros_like(values), values, heads.policy, heads.option)

    def after(self, states: tf.Tensor, moves: tf.Tensor) -> Prediction:
        states, reward_logits = self.dynamics(states, moves)
        heads = self.predict(states)
        rewards, values = tf.split(to_scalar(tf.concat([reward_logits, heads.value], axis=0)), 2)
        return Prediction(states, rewards, values, heads.policy, heads.option)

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

    def _stacked(self, observations: tf.Tensor) -> tf.Tensor:
        """[N, H, ..., C] -> [N, ..., H * C] numbers; frames come to lie in [0, 1]."""
        stacked = tf.cast(tf.concat(tf.unstack(observations, axis=1), axis=-1), self.weights.dtype)
        return stacked * (1 / 255) if observations.dtype == tf.uint8 else stacked


def scale_to_unit(states: tf.Tensor) -> tf.Tensor:
    """Each state's smallest entry becomes 0 and its largest 1."""
    states, axes = tf.cast(states, tf.float32), list(range(1, states.shape.rank))
    shifted = states - tf.reduce_min(states, axes, keepdims=True)
    return shifted * tf.reciprocal(tf.reduce_max(shifted, axes, keepdims=True) + 1e-5)


def flatten(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, x.shape[1:].num_elements()])
