"""Depth prediction (Mirowski et al. 2016): from the core, how far away the walls are."""

from model.unreal.labels import predict_label
from model.unreal.task import Context, TaskOutput

LABELS = ("depth",)


def build(context: Context) -> TaskOutput:
    return predict_label(context, "depth")
