"""The things that the predictor can be asked for: the next frame, its change, a small copy, or its encoding."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import tensorflow.compat.v1 as tf

from model.convolutions import transposed_conv
from model.fusion import fused
from model.layers import dense, kernel_and_bias, standardise_rows
from model.unreal.batches import Sequences
from model.unreal.network import MAP_CHANNELS, Network, merge_leading
from model.unreal.pictures import thumbnails, unit_pixels
from model.weights import Initializer, Weights

Activation = Callable[[tf.Tensor], tf.Tensor]


@dataclass(frozen=True)
class Target:
    truth: tf.Tensor  # [T, B, size] without gradient; float32, or uint8 for pixels, which saves a pass over them
    copy_errors: tf.Tensor  # [T, B]; the summed squared error of predicting that nothing changes
    decode: Callable[[tf.Tensor], tf.Tensor]  # [N, inputs] -> [N, ...] of that size, before the activation
    activation: Activation
    picture: Callable[[tf.Tensor], tf.Tensor]  # [N, size] -> [N, H, W, C] in [0, 1]
    metrics: Mapping[str, tf.Tensor] = field(default_factory=dict)
    side_effects: Sequence[Callable[[], tf.Operation]] = ()


def pixels(network: Network, data: Sequences) -> Target:
    shape = data.frames.shape[2:]
    return Target(
        truth=tf.reshape(data.frames, [*data.frames.shape[:2], -1])[1:],
        copy_errors=_frame_step_errors(data.frames),
        decode=lambda inputs: _decode_frame(network, "pixel_prediction", inputs, *shape[1:]),
        activation=tf.sigmoid,
        picture=lambda flat: tf.reshape(flat, [-1, *shape]),
    )


def change(network: Network, data: Sequences) -> Target:
    x, shape = unit_pixels(data.frames), data.frames.shape[2:]
    return Target(
        truth=x[1:] - x[:-1],
        copy_errors=_frame_step_errors(data.frames),
        decode=lambda inputs: _decode_frame(network, "change_prediction", inputs, *shape[1:]),
        activation=tf.tanh,
        picture=lambda flat: tf.reshape(0.5 + flat / 2, [-1, *shape]),
    )


def thumbnail(network: Network, data: Sequences) -> Target:
    small = thumbnails(data.frames)
    x = tf.reshape(small, [*small.shape[:2], -1])
    return Target(
        truth=x[1:],
        copy_errors=_step_errors(x),
        decode=lambda inputs: _decode_vector(network, "thumbnail_prediction", inputs, x.shape[2]),
        activation=tf.sigmoid,
        picture=lambda flat: tf.reshape(flat, [-1, *small.shape[2:]]),
    )


def features(network: Network, data: Sequences) -> Target:
    """The encoding by a slow copy of the encoder, standardised so that shrinking it cannot lower the error."""
    slow = SlowWeights(network.weights)
    encoder = dataclasses.replace(network, weights=slow)
    x = encoder.features(encoder.encode(merge_leading(data.observations)).parts)
    x = tf.stop_gradient(tf.reshape(standardise_rows(x), [*data.last_actions.shape, -1]))
    return Target(
        truth=x[1:],
        copy_errors=_step_errors(x),
        decode=lambda inputs: _decode_vector(network, "feature_prediction", inputs, x.shape[2]),
        activation=tf.identity,
        picture=lambda flat: _as_rows(tf.sigmoid(flat)),
        metrics={"feature_spread": tf.reduce_mean(tf.math.reduce_std(x, [0, 1]))},
        side_effects=[lambda: slow.follow(network.options.slow_encoder_rate)],
    )


TARGETS = {"pixels": pixels, "change": change, "thumbnail": thumbnail, "features": features}


class SlowWeights(Weights):
    """A moving average of the weights asked for. It starts equal to them and gets no gradient."""

    def __init__(self, source: Weights) -> None:
        super().__init__(source.store, source.dtype)
        self._averages: dict[str, tf.Variable] = {}

    def get(self, name: str, shape: Sequence[int], initializer: Initializer) -> tf.Tensor:
        source = f"global/{name}"
        self._averages[source] = self.statistic(f"slow_{name}", shape, lambda *_: self.store.initial_value(source))
        return tf.cast(self._averages[source].value(), self.dtype)

    def follow(self, rate: float) -> tf.Operation:
        sources = self.store.variables
        return tf.group(
            [
                tf.assign_add(slow, rate * (sources[name] - slow), use_locking=True)
                for name, slow in self._averages.items()
            ]
        )


def _decode_frame(network: Network, scope: str, inputs: tf.Tensor, size: int, channels: int) -> tf.Tensor:
    """[N, inputs] -> [N, size, size x channels]. A map of side m grows to 8m + 14, and loses its border."""
    x = network.feature_map(f"{scope}/map", inputs, math.ceil((size - 12) / 8))
    for name, width in (("deconv1", MAP_CHANNELS), ("deconv2", MAP_CHANNELS), ("deconv3", channels)):
        kernel, bias = kernel_and_bias(network.weights, f"{scope}/{name}", [4, 4, MAP_CHANNELS, width])
        x = transposed_conv(x, kernel, bias, relu=name != "deconv3")
    rows = tf.reshape(x, [-1, x.shape[1], x.shape[2] * channels])
    return tf.slice(rows, [0, 1, channels], [-1, size, size * channels])


def _decode_vector(network: Network, scope: str, inputs: tf.Tensor, size: int) -> tf.Tensor:
    """[N, inputs] -> [N, size]"""
    weights, width = network.weights, 2 * network.options.encoder_size
    hidden = tf.nn.relu(dense(weights, f"{scope}/hidden", tf.cast(inputs, weights.dtype), width))
    return dense(weights, f"{scope}/output", hidden, size)


def _as_rows(flat: tf.Tensor) -> tf.Tensor:
    """[N, size] -> [N, H, W, 1], as near a square as fits."""
    height = max(rows for rows in range(1, math.isqrt(flat.shape[1]) + 1) if flat.shape[1] % rows == 0)
    return tf.reshape(flat, [-1, height, flat.shape[1] // height, 1])


@fused
def _frame_step_errors(frames: tf.Tensor) -> tf.Tensor:
    """[T + 1, B, S, S, C] uint8 -> [T, B]. Each row is summed in whole numbers, which XLA can vectorise."""
    rows = tf.cast(tf.reshape(frames, [*frames.shape[:3], -1]), tf.int32)
    return tf.reduce_sum(tf.cast(tf.reduce_sum(tf.square(rows[1:] - rows[:-1]), -1), tf.float32), -1) / 255**2


def _step_errors(x: tf.Tensor) -> tf.Tensor:
    return squared_norms(x[1:] - x[:-1])


def squared_norms(x: tf.Tensor) -> tf.Tensor:
    rows = tf.expand_dims(x, -2)
    return tf.matmul(rows, rows, transpose_b=True)[..., 0, 0]
