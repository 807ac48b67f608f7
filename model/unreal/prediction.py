"""The predictor of the next step, whose error is the surprise."""

from collections.abc import Callable

import tensorflow.compat.v1 as tf

from model.fusion import fused
from model.unreal.batches import Sequences
from model.unreal.network import Network, Unrolled
from model.unreal.prediction_targets import TARGETS, Activation, Target, squared_norms
from model.unreal.returns import has_next_frame
from model.unreal.task import SideEffect
from model.weights import constant

MEAN_DECAY = 0.99  # of the running mean of the errors, per batch


class Prediction:
    """What the predictor makes of each step of some sequences."""

    def __init__(self, network: Network, sequences: Unrolled) -> None:
        self._network, self._core, data = network, sequences.core, sequences.data
        self.target = TARGETS[network.options.prediction_target](network, data)
        # [T, B]; summed and squared, and 0 where an episode ends
        self.errors = has_next_frame(data) * _squared_errors(self._decode(self._core[:-1], data.actions), self.target)

    def views(self) -> dict[str, tf.Tensor]:
        target, actions = self.target, self._network.action_count
        predictions = self._decode(tf.tile(self._core[:1], [1, actions, 1]), tf.range(actions)[None])
        return {
            "predictions": target.picture(target.activation(tf.cast(predictions[0], tf.float32))),
            "prediction_truth": target.picture(_as_float(target.truth[0]))[0],
            "surprise": self.errors[0, 0],
        }

    def _decode(self, core: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
        """[T, B, core_size], [T, B] -> [T, B, size]"""
        if self._network.options.predict_with_action:
            core = tf.concat([core, tf.one_hot(actions, self._network.action_count)], -1)
        return tf.reshape(self.target.decode(tf.reshape(core, [-1, core.shape[-1]])), [*actions.shape, -1])


def relative_errors(network: Network, scope: str, errors: tf.Tensor, data: Sequences) -> tuple[tf.Tensor, SideEffect]:
    """[T, B] errors over their running mean, and the change that adds them to it."""
    # Running means of the error and of the mask. Their ratio is right from the first batch on.
    running = network.weights.statistic(f"{scope}/running_mean", [2], constant(0), atomic=True)
    batch_means = tf.stack([tf.reduce_mean(errors), tf.reduce_mean(has_next_frame(data))])
    updated = MEAN_DECAY * running.read_value() + (1 - MEAN_DECAY) * batch_means
    return tf.div_no_nan(errors * updated[1], updated[0]), lambda: tf.assign(running, updated).op


def _squared_errors(decoded: tf.Tensor, target: Target) -> tf.Tensor:
    """[T, B, size] -> [T, B], summed. Written out to pass over the frames three times, not seven."""

    @tf.custom_gradient
    def errors(decoded: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        misses, slopes = _misses_and_slopes(decoded, tf.stop_gradient(target.truth), target.activation)
        return squared_norms(misses), lambda upstream: _scaled_rows(slopes, upstream)

    return errors(decoded)


def _as_float(truth: tf.Tensor) -> tf.Tensor:
    return tf.cast(truth, tf.float32) * (1 / 255) if truth.dtype == tf.uint8 else truth


@fused
def _misses_and_slopes(decoded: tf.Tensor, truth: tf.Tensor, activation: Activation) -> tuple[tf.Tensor, tf.Tensor]:
    """The guess minus the truth, and the derivative of its square."""
    misses = activation(tf.cast(decoded, tf.float32)) - _as_float(truth)
    return misses, tf.gradients(misses, decoded, 2 * misses)[0]


@fused
def _scaled_rows(x: tf.Tensor, scales: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.cast(x, tf.float32) * scales[..., None], x.dtype)
