"""Value replay: the value loss again, on replayed sequences."""

from model.unreal.returns import l2, returns
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY


def build(context: Context) -> TaskOutput:
    data, _, _, values = context.replay
    return TaskOutput(l2(returns(data.rewards, values, data, context.gamma) - values[:-1], data))
