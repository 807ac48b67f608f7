"""Prediction of the next step from the core and the action. Its error is the surprise."""

import math

import tensorflow.compat.v1 as tf

from model.unreal.prediction import Prediction
from model.unreal.returns import has_next_frame
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY


def build(context: Context) -> TaskOutput:
    replay = context.replay.first(math.ceil(context.network.options.prediction_share * context.replay.core.shape[1]))
    prediction = Prediction(context.network, replay)
    target, error = prediction.target, tf.reduce_sum(prediction.errors)
    copy_error = tf.reduce_sum(has_next_frame(replay.data) * target.copy_errors)
    return TaskOutput(
        loss=error / 2,
        metrics={"prediction_vs_copy": (error, copy_error), **target.metrics},
        views=prediction.views,
        side_effects=target.side_effects,
        signals={"errors": tf.stop_gradient(prediction.errors)},
    )
