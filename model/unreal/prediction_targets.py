"""The things that the predictor can be asked for: the next frame, its change, or its encoding."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import tensorflow.compat.v1 as tf

from model.convolutions import transposed_conv
from model.fusion import fused
from model.layers import dense, kernel_and_bias
from model.unreal.batches import FRAME_SHAPE
from model.unreal.network import FEATURES, Network
from model.weights import Initializer, Weights

Activation = Callable[[tf.Tensor], tf.Tensor]


@dataclass(frozen=True)
class Target:
    truth: tf.Tensor  # [T, B, size] float32, without gradient
    copy_errors: tf.Tensor  # [T, B]; the summed squared error of predicting that nothing changes
    decode: Callable[[tf.Tensor], tf.Tensor]  # [N, inputs] -> [N, ...] of that size, before the activation
    activation: Activation
    picture: Callable[[tf.Tensor], tf.Tensor]  # [N, size] -> [N, H, W, C] in [0, 1]
    metrics: Mapping[str, tf.Tensor] = field(default_factory=dict)
    side_effects: Sequence[Callable[[], tf.Operation]] = ()


def pixels(network: Network, frames: tf.Tensor) -> Target:
    x = _unit_pixels(frames)
    return Target(
        truth=x[1:],
        copy_errors=_step_errors(x),
        decode=lambda inputs: _decode_frame(network, "pixel_prediction", inputs),
        activation=tf.sigmoid,
        picture=lambda flat: tf.reshape(flat, [-1, *FRAME_SHAPE]),
    )


def change(network: Network, frames: tf.Tensor) -> Target:
    x = _unit_pixels(frames)
    return Target(
        truth=x[1:] - x[:-1],
        copy_errors=_step_errors(x),
        decode=lambda inputs: _decode_frame(network, "change_prediction", inputs),
        activation=tf.tanh,
        picture=lambda flat: tf.reshape(0.5 + flat / 2, [-1, *FRAME_SHAPE]),
    )


def features(network: Network, frames: tf.Tensor) -> Target:
    """The encoding by a slow copy of the encoder, standardised so that shrinking it cannot lower the error."""
    slow = SlowWeights(network.weights)
    encoder = dataclasses.replace(network, weights=slow)
    x = encoder.encode(encoder.convolve(frames).maps)
    x = tf.reshape(tf.cast(x, tf.float32), [*frames.shape[:2], FEATURES])
    mean, variance = tf.nn.moments(x, [2], keep_dims=True)
    x = tf.stop_gradient((x - mean) * tf.rsqrt(variance + 1e-8))

    def decode(inputs: tf.Tensor) -> tf.Tensor:
        inputs = tf.cast(inputs, network.weights.dtype)
        hidden = tf.nn.relu(dense(network.weights, "feature_prediction/hidden", inputs, 2 * FEATURES))
        return dense(network.weights, "feature_prediction/output", hidden, FEATURES)

    return Target(
        truth=x[1:],
        copy_errors=_step_errors(x),
        decode=decode,
        activation=tf.identity,
        picture=lambda flat: tf.reshape(tf.sigmoid(flat), [-1, 16, 16, 1]),
        metrics={"feature_spread": tf.reduce_mean(tf.math.reduce_std(x, [0, 1]))},
        side_effects=[lambda: slow.follow(network.options.slow_encoder_rate)],
    )


TARGETS = {"pixels": pixels, "change": change, "features": features}


def squared_errors(decoded: tf.Tensor, target: Target) -> tf.Tensor:
    """[T, B, size] -> [T, B], summed. Written out to pass over the frames three times, not seven."""

    @tf.custom_gradient
    def errors(decoded: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        misses, slopes = _misses_and_slopes(decoded, tf.stop_gradient(target.truth), target.activation)
        return _squared_norms(misses), lambda upstream: _scaled_rows(slopes, upstream)

    return errors(decoded)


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
        return tf.group([tf.assign_add(slow, rate * (sources[name] - slow)) for name, slow in self._averages.items()])


def _decode_frame(network: Network, scope: str, inputs: tf.Tensor) -> tf.Tensor:
    """[N, inputs] -> [N, 84, 252]"""
    x = network.feature_map(f"{scope}/map", inputs)
    x = transposed_conv(x, *kernel_and_bias(network.weights, f"{scope}/deconv1", [4, 4, 32, 32]), relu=True)
    x = transposed_conv(x, *kernel_and_bias(network.weights, f"{scope}/deconv2", [4, 4, 32, 32]), relu=True)
    x = transposed_conv(x, *kernel_and_bias(network.weights, f"{scope}/deconv3", [4, 4, 32, 3]))
    return tf.slice(tf.reshape(x, [-1, 86, 86 * 3]), [0, 1, 3], [-1, 84, 84 * 3])  # SAME is VALID less its border


@fused
def _unit_pixels(frames: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.reshape(frames, [*frames.shape[:2], -1]), tf.float32) * (1 / 255)


def _step_errors(x: tf.Tensor) -> tf.Tensor:
    return _squared_norms(x[1:] - x[:-1])


def _squared_norms(x: tf.Tensor) -> tf.Tensor:
    rows = tf.expand_dims(x, -2)
    return tf.matmul(rows, rows, transpose_b=True)[..., 0, 0]


@fused
def _misses_and_slopes(decoded: tf.Tensor, truth: tf.Tensor, activation: Activation) -> tuple[tf.Tensor, tf.Tensor]:
    """The guess minus the truth, and the derivative of its square."""
    misses = activation(tf.cast(decoded, tf.float32)) - truth
    return misses, tf.gradients(misses, decoded, 2 * misses)[0]


@fused
def _scaled_rows(x: tf.Tensor, scales: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.cast(x, tf.float32) * scales[..., None], x.dtype)
