"""From observations of any kind to features, for both agents. model/encoders/ has the networks for pictures."""

import importlib
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec, Kind, Part
from model.convolutions import conv_relu
from model.fusion import fused
from model.layers import HE_GAIN, conv, dense, flatten, kernel_and_bias, standardise_rows
from model.normalisation import background, observation_moments, symbol_counts, symbol_rows
from model.weights import Weights, uniform
from options import NetworkOptions

EMBEDDING_SIZE = 16  # of a symbol
LARGEST_GRID_SIDE = 16  # a larger grid is halved until it fits, or the dense layer after it would be huge


class Encoded(NamedTuple):
    parts: dict[str, tf.Tensor]  # [N, size] each, in the type of the weights
    activations: tuple[tf.Tensor, ...]  # [N, ...] each; what `encode` can be spared if it meets these inputs again


class Layers:
    """What an encoder builds with. Its weights are named SCOPE/NAME, and start as --he_encoder says."""

    def __init__(self, weights: Weights, scope: str, gain: float, known: Sequence[tf.Tensor] = ()) -> None:
        self.weights, self.scope, self.gain = weights, scope, gain
        self.activations: list[tf.Tensor] = []
        self._known = iter(known)

    def dense(self, name: str, x: tf.Tensor, width: int) -> tf.Tensor:
        """[N, inputs] -> [N, width]"""
        return dense(self.weights, f"{self.scope}/{name}", x, width, self.gain)

    def conv(
        self, name: str, x: tf.Tensor, channels: int, size: int, stride: int = 1, padding: str = "SAME"
    ) -> tf.Tensor:
        """[N, H, W, C] -> [N, H', W', channels]"""
        return conv(self.weights, f"{self.scope}/{name}", x, channels, size, stride, padding, self.gain)

    def fast_conv_relu(self, name: str, x: tf.Tensor, channels: int, stride: int, scale: float = 1.0) -> tf.Tensor:
        """A VALID convolution of `scale` x, with a kernel twice the stride, and a ReLU."""
        shape = [2 * stride, 2 * stride, x.shape[-1], channels]
        kernel, bias = kernel_and_bias(self.weights, f"{self.scope}/{name}", shape, self.gain)
        kernel = kernel if scale == 1 else scale * kernel  # far smaller than x
        self.activations.append(conv_relu(pad_to_multiple(x, stride), kernel, bias, next(self._known, None)))
        return self.activations[-1]


def encode(
    weights: Weights,
    scope: str,
    options: NetworkOptions,
    spec: EnvironmentSpec,
    observations: Mapping[str, tf.Tensor],
    known: Sequence[tf.Tensor] = (),
) -> Encoded:
    """Each part is [N, ...], or [N, history, ...]. `known` are these weights' activations for the same inputs."""
    layers, parts = Layers(weights, scope, encoder_gain(options), known), {}
    for name, part in spec.observations.items():
        layers.scope = _scope_of(scope, name, spec)
        x = _as_numbers(weights, layers.scope, options, name, part, observations[name])
        if x.shape.rank > 1 + len(part.shape):
            x = tf.concat(tf.unstack(x, axis=1), -1)
        if part.kind == Kind.PICTURE:
            x = importlib.import_module(f"model.encoders.{options.encoder}").encode(layers, x)
        elif part.kind != Kind.VECTOR and options.encoder != "dense":
            x = _encode_grid(layers, x)
        parts[name] = flatten(x)
    return Encoded(parts, tuple(layers.activations))


def join(
    weights: Weights, name: str, parts: Mapping[str, tf.Tensor], width: int, gain: float, layer_norm: bool = False
) -> tf.Tensor:
    """One dense ReLU layer over all parts: [N, width]. Each has its own fan-in, so a large one drowns no small one."""
    names = [name] if len(parts) == 1 else [f"{name}/{index}" for index in range(len(parts))]
    share = gain / math.sqrt(len(parts))
    x = tf.add_n([dense(weights, own, part, width, share) for own, part in zip(names, parts.values(), strict=True)])
    return tf.nn.relu(tf.cast(standardise_rows(x), x.dtype) if layer_norm else x)


def encoder_gain(options: NetworkOptions) -> float:
    return HE_GAIN if options.he_encoder else 1.0


def pad_to_multiple(x: tf.Tensor, step: int) -> tf.Tensor:
    """Adds zeros below and to the right of [N, H, W, C], so that a strided layer leaves no pixel out."""
    below, right = (-side % step for side in x.shape[1:3])
    return tf.pad(x, [[0, 0], [0, below], [0, right], [0, 0]]) if below or right else x


def _scope_of(scope: str, name: str, spec: EnvironmentSpec) -> str:
    """Parts go by number, since a user's keys may hold any character."""
    return scope if len(spec.observations) == 1 else f"{scope}/part{list(spec.observations).index(name)}"


def _as_numbers(
    weights: Weights, scope: str, options: NetworkOptions, name: str, part: Part, x: tf.Tensor
) -> tf.Tensor:
    if scenery := background(weights, options, name, part):
        return tf.cast(scenery.subtract(x), weights.dtype)
    if part.kind == Kind.PICTURE:
        zero, step = (127.5, 1 / 128) if options.centre_frames else (0.0, 1 / 256)
        return tf.reshape(_levels(tf.reshape(x, [-1]), zero, step, weights.dtype), [-1, *x.shape[1:]])
    if part.kind == Kind.SYMBOLS:
        channels = part.shape[-1]
        shape, start = [channels * part.symbol_count, EMBEDDING_SIZE], uniform(math.sqrt(3 / channels))
        table = weights.float32.get(f"{scope}/embedding", shape, start)
        if counts := symbol_counts(weights, options, name, part):
            table = table * counts.emphasis()[:, None]
        x = tf.reduce_sum(tf.gather(table, symbol_rows(part, x)), -2)
    elif moments := observation_moments(weights, options, name, part):
        x = moments.standardise(x)
    return tf.cast(x, weights.dtype)


def _encode_grid(layers: Layers, x: tf.Tensor) -> tf.Tensor:
    x, halvings = tf.nn.relu(layers.conv("grid1", x, 16, 3)), 0
    while max(x.shape[1:3]) > LARGEST_GRID_SIDE:
        halvings += 1
        x = tf.nn.relu(layers.conv(f"grid{halvings + 1}", x, 32, 3, stride=2))
    return x


@fused
def _levels(pixels: tf.Tensor, zero: float, step: float, dtype: tf.DType) -> tf.Tensor:
    """(uint8 pixels - zero) x step, for a step that is a power of two."""
    x = (tf.cast(pixels, tf.float32) - zero) * step
    if dtype == tf.float32:
        return x
    # They all fit bfloat16 exactly, so its bits are float32's upper half. A cast would spend its time on rounding.
    return tf.bitcast(tf.cast(tf.bitwise.right_shift(tf.bitcast(x, tf.int32), 16), tf.int16), tf.bfloat16)
