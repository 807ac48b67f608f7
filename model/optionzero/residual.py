"""The authors' networks: residual towers with batch normalisation, on a hidden state that is a map."""

import math

import numpy as np
import tensorflow.compat.v1 as tf

from errors import UserError
from model.layers import conv, dense
from model.optionzero.batch import Seen
from model.optionzero.network import Heads, Network, flatten, scale_to_unit

VECTOR_MAP_SIDE = 6
SUPPORT_HEAD_WIDTH = 64


class ResidualNetwork(Network):
    """Frames shrink 16-fold, planes keep their size, and a vector is repeated over a 6 x 6 map."""

    def represent(self, seen: Seen) -> tf.Tensor:
        x, channels = self._stacked(seen.observations), self.options.state_size
        if x.shape.rank != 4:
            x = tf.tile(flatten(x)[:, None, None], [1, VECTOR_MAP_SIDE, VECTOR_MAP_SIDE, 1])
        if self.options.history > 1:
            planes = tf.tile(tf.cast(seen.move_codes, x.dtype)[:, None, None], [1, *x.shape[1:3], 1])
            x = tf.concat([x, planes], axis=3)
        if seen.observations.dtype == tf.uint8:
            x = self._block("representation/half", self._conv("representation/to_half", x, channels // 2, stride=2))
            x = self._block("representation/quarter", self._conv("representation/to_quarter", x, channels, stride=2))
            x = _pool(self._block("representation/eighth", _pool(x)))
        else:
            x = self._conv("representation/first", x, channels)
        return scale_to_unit(self._tower("representation", x))

    def dynamics(self, states: tf.Tensor, moves: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        x = tf.concat([states, move_planes(moves, self.action_count, *states.shape[1:3])], axis=3)
        x = self._tower("dynamics", self._conv("dynamics/first", x, self.options.state_size))
        return scale_to_unit(x), self._support_head("reward", x)

    def predict(self, states: tf.Tensor) -> Heads:
        option = None
        if rows := self.options.max_option_length - 1:
            planes = tf.unstack(self._conv("option/planes", states, rows, size=1), axis=3)
            bias = self._option_row_bias()
            option = tf.stack([self._logits(f"option/row{i + 2}", flatten(x), bias) for i, x in enumerate(planes)], 1)
        plane = flatten(self._conv("policy/plane", states, 1, size=1))
        policy = self._logits("policy/logits", plane, np.zeros(self.action_count))
        return Heads(self._support_head("value", states), policy, option)

    def _support_head(self, name: str, x: tf.Tensor) -> tf.Tensor:
        channels = math.ceil((2 * self.options.support_limit + 1) / x.shape[1:3].num_elements())
        x = flatten(self._conv(f"{name}/planes", x, channels, size=1))
        hidden = tf.nn.relu(dense(self.weights, f"{name}/hidden", x, SUPPORT_HEAD_WIDTH))
        return self._support_logits(f"{name}/logits", hidden)

    def _tower(self, name: str, x: tf.Tensor) -> tf.Tensor:
        for index in range(self.options.residual_blocks):
            x = self._block(f"{name}/block{index + 1}", x)
        return x

    def _block(self, name: str, x: tf.Tensor) -> tf.Tensor:
        return self._conv(f"{name}/second", self._conv(f"{name}/first", x, x.shape[-1]), x.shape[-1], skip=x)

    def _conv(
        self, name: str, x: tf.Tensor, channels: int, size: int = 3, stride: int = 1, skip: tf.Tensor | None = None
    ) -> tf.Tensor:
        x = conv(self.weights, name, tf.cast(x, self.weights.dtype), channels, size, stride, "SAME")
        x = self.batch_norm(name, x)
        return tf.nn.relu(x if skip is None else x + skip)


def move_planes(moves: tf.Tensor, action_count: int, height: int, width: int) -> tf.Tensor:
    """[N, L] -> [N, height, width, L]. In its slot's plane, each action lights its own equal run of cells."""
    cells = height * width
    if cells < action_count:
        raise UserError(
            f"--network=residual has a hidden map of {height} x {width} here, too small for {action_count} actions; "
            "raise --frame_size or use --network=small"
        )
    owners = (np.arange(cells, dtype=np.int32) // (cells // action_count)).reshape(height, width, 1)
    return tf.cast(tf.equal(moves[:, None, None], owners), tf.float32)


def _pool(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.avg_pool2d(x, 3, 2, "SAME")
