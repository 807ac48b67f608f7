"""Position prediction: from the core, where the agent is and which way it faces."""

from model.unreal.labels import predict_label
from model.unreal.task import Context, TaskOutput

LABELS = ("position", "heading")


def build(context: Context) -> TaskOutput:
    position, heading = (predict_label(context, name) for name in LABELS)
    return TaskOutput(
        loss=position.loss + heading.loss,
        metrics={**position.metrics, **heading.metrics},
        views=lambda: {**position.views(), **heading.views()},
        side_effects=[*position.side_effects, *heading.side_effects],
    )
