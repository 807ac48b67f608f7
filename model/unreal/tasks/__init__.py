"""Auxiliary tasks. Module NAME is a task that --use_NAME switches on, and nothing else needs to know of it. It has:

build(context) -> TaskOutput    a loss, weighted by --NAME_lambda; or
reward(context) -> Bonus        an intrinsic reward, weighted by --NAME_bonus; or both
BATCH                           the batches that its loss reads, if more than the rollout
LABELS                          the names of the labels that it reads, if any
"""

import functools
import importlib
import operator
import pkgutil
from types import ModuleType

from model.unreal.task import Batch
from options import UnrealOptions


def enabled(options: UnrealOptions, part: str = "__name__") -> dict[str, ModuleType]:
    """Those that are switched on and have this `part`."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if getattr(options, f"use_{module.name}")]
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, part)}


def needed_batches(options: UnrealOptions) -> Batch:
    return functools.reduce(operator.or_, (task.BATCH for task in enabled(options, "BATCH").values()), Batch.ROLLOUT)


def needed_labels(options: UnrealOptions) -> list[str]:
    return sorted({label for task in enabled(options, "LABELS").values() for label in task.LABELS})
