"""Loads DeepMind Lab's native module and opens a level in it."""

import ctypes
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from environment.simulators.lab_cache import MapCache
from errors import UserError

_MODULE = "deepmind_lab"
_DMLAB30 = "contributed/dmlab30"


def load_module() -> ModuleType:
    """Skips the package's __init__.py, which adds nothing that we use and imports dm_env, pkg_resources and imp."""
    if module := sys.modules.get(_MODULE):
        return module
    found = importlib.util.find_spec(_MODULE)
    if found and found.submodule_search_locations:
        found = importlib.machinery.PathFinder.find_spec(_MODULE, list(found.submodule_search_locations))
    if not found or not found.loader or not found.origin:
        raise UserError(
            "--env_type=lab needs deepmind_lab.so, which is not on PyPI: build it from "
            "https://github.com/google-deepmind/lab (see docs/lab.md), or use the built-in maze, "
            "which needs nothing: --env_type=maze --env_name=maze_random_goal_01"
        )
    try:
        module = sys.modules[_MODULE] = importlib.util.module_from_spec(found)  # the engine looks itself up there
        found.loader.exec_module(module)
    except ImportError as error:
        sys.modules.pop(_MODULE, None)
        raise UserError(
            f"{found.origin} does not load ({error}); it must be built for this Python and NumPy, see docs/lab.md"
        ) from None
    return module


def open_level(level: str, needed: list[str], optional: list[str], config: dict[str, str], cache: MapCache) -> Any:
    """A `deepmind_lab.Lab` with the `needed` observations, and the `optional` ones if the level has them."""
    module, typed = load_module(), level
    levels = Path(module.runfiles_path(), "baselab", "game_scripts", "levels")
    if not (levels / f"{level}.lua").exists() and (levels / _DMLAB30 / f"{level}.lua").exists():
        level = f"{_DMLAB30}/{level}"
    try:
        try:
            return module.Lab(level, needed + optional, config=config, level_cache=cache)
        except ValueError:  # only an instance can tell which observations its level has
            return module.Lab(level, needed, config=config, level_cache=cache)
    except ValueError as error:
        raise UserError(f"the Lab level {level!r} cannot give the labels that were asked for: {error}") from None
    except RuntimeError as error:
        if "Failed to connect" in str(error):
            _name_missing_library(Path(module.runfiles_path(), "libdmlab_headless_sw.so"))
        if "allowHoldOutLevels" in str(error):
            raise UserError(
                f"{typed!r} is held out for evaluation: train on its _train level, "
                f"then score that run with evaluate.py --env_name={typed}"
            ) from None
        raise UserError(f"DeepMind Lab could not load the level {level!r}: {error}") from None


def _name_missing_library(engine: Path) -> None:
    """Lab's own error does not say why its engine did not load, and the system's does."""
    try:
        ctypes.CDLL(str(engine))
    except OSError as error:
        raise UserError(f"DeepMind Lab's engine does not load ({error}); docs/lab.md lists what it needs") from None
