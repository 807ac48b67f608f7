"""Goal prediction: from the core, where the goal is, once the agent has been there in this episode."""

import tensorflow.compat.v1 as tf

from model.unreal.labels import predict_label
from model.unreal.task import Context, TaskOutput

LABELS = ("goal", "goal_found")


def build(context: Context) -> TaskOutput:
    return predict_label(context, "goal", known=tf.cast(context.rollout.data.labels["goal_found"][:-1], tf.float32))
