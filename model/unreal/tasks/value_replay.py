"""Value replay: the value loss again, on replayed sequences."""

import tensorflow.compat.v1 as tf

from model.unreal.returns import returns
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY


def build(context: Context) -> TaskOutput:
    data, _, _, values = context.replay
    return TaskOutput(tf.nn.l2_loss(returns(values, data, context.gamma) - values[:-1]))
