"""The authors' networks: residual towers with batch normalisation, on a hidden state that is a map."""

import dataclasses
import math

import numpy as np
import tensorflow.compat.v1 as tf

from environment.spec import Kind
from errors import UserError
from model.encoding import encode, join
from model.layers import HE_GAIN, conv, dense, flatten
from model.normalisation import observation_moments
from model.optionzero.batch import ObservationHistory
from model.optionzero.network import Heads, Network, scale_to_unit

VECTOR_MAP_SIDE = 6
SUPPORT_HEAD_WIDTH = 64


class ResidualNetwork(Network):
    """The first picture or planes make the map: a picture shrinks 16-fold, and planes keep their size.

    All other parts are repeated over that map, or over one of 6 x 6.
    """

    def represent(self, history: ObservationHistory) -> tf.Tensor:
        parts, channels = self.spec.observations, self.options.state_size
        main = next((name for name, part in parts.items() if part.kind in (Kind.PICTURE, Kind.PLANES)), None)
        maps = [self._map(main, history.observations[main])] if main else []
        vectors = [self._others(main, history)] if len(parts) > len(maps) else []
        if self.options.history > 1:
            vectors.append(tf.cast(history.move_codes, self.weights.dtype))
        sides = parts[main].shape[:2] if main else (VECTOR_MAP_SIDE, VECTOR_MAP_SIDE)
        x = tf.concat(maps + [tf.tile(vector[:, None, None], [1, *sides, 1]) for vector in vectors], axis=3)
        if main and parts[main].kind == Kind.PICTURE:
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

    def _map(self, name: str, x: tf.Tensor) -> tf.Tensor:
        """[N, H, height, width, C] -> [N, height, width, H * C]; a picture comes to lie in [0, 1]."""
        part = self.spec.observations[name]
        if moments := observation_moments(self.weights, self.encoding, name, part):
            x = moments.standardise(x)
        x = tf.cast(tf.concat(tf.unstack(x, axis=1), axis=-1), self.weights.dtype)
        return x * (1 / 255) if part.kind == Kind.PICTURE else x

    def _others(self, main: str | None, history: ObservationHistory) -> tf.Tensor:
        """[N, size]; vectors as they are, and grids or further pictures through the shared encoders."""
        others = {name: part for name, part in self.spec.observations.items() if name != main}
        spec = dataclasses.replace(self.spec, observations=others)
        encoded = encode(self.weights, "representation/others", self.encoding, spec, history.observations).parts
        if all(part.kind == Kind.VECTOR for part in others.values()):
            return tf.concat(list(encoded.values()), axis=1)
        return join(self.weights, "representation/others/hidden", encoded, self.options.state_size, HE_GAIN)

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
