"""Prediction of the next step from the core and the action. Its error is the surprise."""

import math

import tensorflow.compat.v1 as tf

from model.unreal.prediction_targets import TARGETS, squared_errors
from model.unreal.returns import has_next_frame
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY


def build(context: Context) -> TaskOutput:
    network, options = context.network, context.network.options
    data, core, _, _ = context.replay.first(math.ceil(options.prediction_share * context.replay.core.shape[1]))
    target = TARGETS[options.prediction_target](network, data.frames)

    def predict(core: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:  # [T, B, 256], [T, B] -> [T, B, size]
        if options.predict_with_action:
            core = tf.concat([core, tf.one_hot(actions, network.action_count)], -1)
        return tf.reshape(target.decode(tf.reshape(core, [-1, core.shape[-1]])), [*actions.shape, -1])

    def views() -> dict[str, tf.Tensor]:
        every_action = tf.range(network.action_count)[None]
        predictions = predict(tf.tile(core[:1], [1, network.action_count, 1]), every_action)
        return {
            "predictions": target.picture(target.activation(tf.cast(predictions[0], tf.float32))),
            "prediction_truth": target.picture(target.truth[0])[0],
            "surprise": errors[0, 0],
        }

    mask = has_next_frame(data)
    errors = mask * squared_errors(predict(core[:-1], data.actions), target)  # [T, B]
    error = tf.reduce_sum(errors)
    return TaskOutput(
        loss=error / 2,
        metrics={"prediction_vs_copy": (error, tf.reduce_sum(mask * target.copy_errors)), **target.metrics},
        views=views,
        side_effects=target.side_effects,
        signals={"errors": tf.stop_gradient(errors)},
    )
