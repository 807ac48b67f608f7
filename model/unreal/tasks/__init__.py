"""Auxiliary tasks. Module NAME is a task with the flags --use_NAME and --NAME_lambda.

It has a `BATCH`, and a function `build(context) -> TaskOutput`. Nothing else needs to know of it.
"""

import importlib
import pkgutil
from types import ModuleType

from options import UnrealOptions


def enabled(options: UnrealOptions) -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names if getattr(options, f"use_{name}")}
