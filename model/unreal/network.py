"""The trunk that all tasks share: encoder, LSTM core, policy and value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import tensorflow.compat.v1 as tf

from model.convolutions import conv_relu
from model.fusion import fused
from model.layers import dense, kernel_and_bias
from model.unreal.batches import CORE_SIZE, FRAME_SHAPE, NO_ACTION, Sequences
from model.unreal.lstm import lstm
from model.weights import Initializer, Weights, uniform
from options import NetworkOptions, UnrealOptions

MAP_SHAPE = (9, 9, 32)  # of the encoder's last convolution, and of the decoders' first layer
MAP_SIZE = math.prod(MAP_SHAPE)
FEATURES = 256


class Convolved(NamedTuple):
    """What the encoder's two convolutions make of N frames."""

    first: tf.Tensor  # [N, 20, 20, 16]
    second: tf.Tensor  # [N, 9, 9, 32]

    @property
    def maps(self) -> tf.Tensor:  # [N, 2592]
        return tf.reshape(self.second, [-1, MAP_SIZE])


class Unrolled(NamedTuple):
    """Sequences, and what the trunk made of each of their T + 1 frames."""

    data: Sequences
    core: tf.Tensor  # [T + 1, B, 256] float32
    log_policy: tf.Tensor  # [T + 1, B, A] float32
    values: tf.Tensor  # [T + 1, B] float32

    def first(self, count: int) -> "Unrolled":
        """The first `count` of the B sequences."""
        if count == self.core.shape[1]:
            return self
        *timed, core_state = self.data
        data = Sequences._make([*(field[:, :count] for field in timed), core_state[:count]])
        return Unrolled(data, self.core[:, :count], self.log_policy[:, :count], self.values[:, :count])


@dataclass(frozen=True)
class Network:
    weights: Weights
    options: UnrealOptions
    action_count: int
    inputs: NetworkOptions = NetworkOptions()  # noqa: RUF009

    def convolve(self, frames: tf.Tensor, known: Convolved | None = None) -> Convolved:
        """[..., 84, 84, 3] uint8. `known` is what these weights made of the same frames, so that it is not redone."""
        x = _levels(tf.reshape(frames, [-1]), 127.5 * self.inputs.centre_frames, self.weights.dtype)
        kernel, bias = kernel_and_bias(self.weights, "encoder/conv1", [8, 8, 3, 16], self._encoder_gain)
        scale = (2 if self.inputs.centre_frames else 1) / 255  # applied to the kernel, which is far smaller
        first = conv_relu(tf.reshape(x, [-1, *FRAME_SHAPE]), scale * kernel, bias, known and known.first)
        kernel, bias = kernel_and_bias(self.weights, "encoder/conv2", [4, 4, 16, 32], self._encoder_gain)
        return Convolved(first, conv_relu(first, kernel, bias, known and known.second))

    def encode(self, maps: tf.Tensor) -> tf.Tensor:
        """[N, 2592] -> [N, 256]"""
        return tf.nn.relu(dense(self.weights, "encoder/dense", maps, FEATURES, self._encoder_gain))

    def recur(
        self, maps: tf.Tensor, last_actions: tf.Tensor, last_rewards: tf.Tensor, state: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[T x B, 2592] maps, [T, B] actions and rewards, [B, 512] state -> [T, B, 256] outputs, last state"""
        continues = tf.cast(tf.not_equal(last_actions, NO_ACTION), tf.float32)
        past = tf.concat([tf.one_hot(last_actions, self.action_count), (last_rewards * continues)[..., None]], -1)
        past = tf.cast(tf.reshape(past, [-1, self.action_count + 1]), self.weights.dtype)
        inputs = tf.concat([self.encode(maps), past], 1)
        start = uniform((inputs.shape[1] + CORE_SIZE) ** -0.5)  # the fan-in counts the recurrent inputs too
        kernel = self.weights.get("core/kernel", [inputs.shape[1], 4 * CORE_SIZE], start)
        gate_inputs = tf.nn.bias_add(inputs @ kernel, self.weights.get("core/bias", [4 * CORE_SIZE], start))
        gate_inputs = tf.reshape(tf.cast(gate_inputs, tf.float32), [*last_actions.shape, 4 * CORE_SIZE])
        recurrent_kernel = self.weights.get("core/recurrent_kernel", [CORE_SIZE, 4 * CORE_SIZE], start)
        return lstm(gate_inputs, recurrent_kernel, state, continues)

    def head(self, name: str, core: tf.Tensor, width: int, bias: Initializer | None = None) -> tf.Tensor:
        """A dense layer in float32, since advantages are small differences of values: [..., 256] -> [..., width]"""
        x = dense(self.weights.float32, name, tf.reshape(core, [-1, CORE_SIZE]), width, bias=bias)
        return tf.reshape(x, [*core.shape[:-1], width])

    def log_policy(self, core: tf.Tensor) -> tf.Tensor:
        return tf.nn.log_softmax(self.head("policy", core, self.action_count))

    def feature_map(self, name: str, x: tf.Tensor) -> tf.Tensor:
        """The first layer of a decoder: [..., inputs] -> [N, 9, 9, 32]"""
        x = tf.cast(tf.reshape(x, [-1, x.shape[-1]]), self.weights.dtype)
        return tf.reshape(tf.nn.relu(dense(self.weights, name, x, MAP_SIZE)), [-1, *MAP_SHAPE])

    def unroll(self, batches: Sequence[Sequences], known: Convolved | None = None) -> list[Unrolled]:
        """One pass of the trunk over batches of the same shape, side by side. `known` is of the first."""
        length, count = batches[0].last_actions.shape
        convolved = [self.convolve(batches[0].frames, known), *(self.convolve(data.frames) for data in batches[1:])]
        maps = tf.concat([tf.reshape(batch.maps, [length, count, MAP_SIZE]) for batch in convolved], 1)
        core, _ = self.recur(
            tf.reshape(maps, [-1, MAP_SIZE]),
            tf.concat([data.last_actions for data in batches], 1),
            tf.concat([data.last_rewards for data in batches], 1),
            tf.concat([data.core_state for data in batches], 0),
        )
        outputs = (core, self.log_policy(core), self.head("value", core, 1)[..., 0])
        parts = [tf.split(output, len(batches), 1) for output in outputs]
        return [Unrolled(*fields) for fields in zip(batches, *parts, strict=True)]

    @property
    def _encoder_gain(self) -> float:
        return math.sqrt(6) if self.inputs.he_encoder else 1.0


@fused
def _levels(pixels: tf.Tensor, zero: float, dtype: tf.DType) -> tf.Tensor:
    """uint8 pixels, less `zero`, as floats."""
    x = tf.cast(pixels, tf.float32) - zero
    if dtype == tf.float32:
        return x
    # They all fit bfloat16 exactly, so its bits are float32's upper half. A cast would spend its time on rounding.
    return tf.bitcast(tf.cast(tf.bitwise.right_shift(tf.bitcast(x, tf.int32), 16), tf.int16), tf.bfloat16)
