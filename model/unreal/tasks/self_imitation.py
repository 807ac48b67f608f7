"""Self-imitation (Oh et al. 2018): repeat the replayed actions whose return beat the value."""

import tensorflow.compat.v1 as tf

from model.unreal.returns import policy_gradient_loss, returns
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY


def build(context: Context) -> TaskOutput:
    data, _, log_policy, values = context.replay
    advantages = tf.nn.relu(returns(values, data, context.gamma) - values[:-1])
    return TaskOutput(policy_gradient_loss(log_policy, advantages, data))
