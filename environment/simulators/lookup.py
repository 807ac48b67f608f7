"""From the names in --env_name and --env_wrappers to what they stand for."""

import importlib
import importlib.machinery
import importlib.util
import pickle
import pkgutil
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id

from environment.simulators.gym import OLD_INTERFACE
from errors import UserError

# How an ID starts, the module (or its function) that registers it, and the package that brings the module.
_FAMILIES = (
    ("ALE/", "ale_py", "ale-py"),
    ("Vizdoom", "vizdoom.gymnasium_wrapper", "vizdoom"),
    ("MinAtar/", "minatar.gym:register_envs", "minatar"),
    ("MiniGrid-", "minigrid", "minigrid"),
    ("BabyAI-", "minigrid", "minigrid"),
    ("SurprisePursuit/", "environment.simulators.mazes", "numba"),
)


def find_environment(env_name: str, registrations: bytes) -> EnvSpec | Callable[..., Any]:
    """A registration, or for module:name a class or function of that module."""
    module_name, _, env_id = env_name.rpartition(":")
    if module_name == "function":
        raise UserError(
            "a Python function made this run's environment, and a run folder does not keep code; "
            f"pass the function again from Python, or name it with --env_name my_module:{env_id.rpartition('.')[2]}"
        )
    module = _import_users_module(module_name) if module_name else None
    if env_id not in gymnasium.registry:
        _import_family(env_id)
    if env_id not in gymnasium.registry:
        adopt_registrations(registrations)
    try:
        namespace, name, version = parse_env_id(env_id)
        version = find_highest_version(namespace, name) if version is None else version
        return gymnasium.spec(get_env_id(namespace, name, version))
    except gymnasium.error.Error as error:
        if module and callable(maker := getattr(module, env_id, None)):
            return maker
        if "gym" in sys.modules:
            raise UserError(f"it is not registered with Gymnasium, so presumably {OLD_INTERFACE}") from None
        hint = "" if module else " For an environment of your own or from a package, write module:ID."
        raise UserError(f"{error}{hint}") from None


def adopt_registrations(registrations: bytes) -> None:
    """Those of the trainer's process, where a script or a notebook may have registered its own."""
    warnings.filterwarnings("ignore", ".*Overriding environment")  # a package registers its IDs again when imported
    for env_id, registered in pickle.loads(registrations).items() if registrations else ():
        gymnasium.registry.setdefault(env_id, registered)


def find_wrapper(path: str) -> Callable[..., Any]:
    _import_users_module(path.partition(".")[0])
    try:
        wrapper = pkgutil.resolve_name(path)
    except AttributeError as error:
        raise UserError(f"--env_wrappers: {error}") from None
    if not callable(wrapper):
        raise UserError(f"--env_wrappers: {path} is neither a class nor a function")
    return wrapper


def _import_family(env_id: str) -> None:
    for prefix, registrar, package in _FAMILIES:
        if env_id.startswith(prefix):
            if not importlib.util.find_spec(registrar.partition(".")[0]):
                raise UserError(f"it needs the {package} package: pip install {package}")
            if callable(register := pkgutil.resolve_name(registrar)):
                register()
            return
    if importlib.util.find_spec("ale_py"):  # older Atari IDs, such as PongNoFrameskip-v4, have no prefix
        importlib.import_module("ale_py")


def _import_users_module(module: str) -> ModuleType:
    """Looks in the current folder first, as `python script.py` would.

    Only a host does this, and only once our own modules are loaded. So the user's model.py cannot replace ours, and
    their environment can still import it.
    """
    folder, top_name = str(Path.cwd()), module.partition(".")[0]
    theirs, loaded = importlib.machinery.PathFinder.find_spec(top_name, [folder]), sys.modules.get(top_name)
    if theirs and theirs.origin and loaded and getattr(loaded, "__file__", None) != theirs.origin:
        raise UserError(f"{theirs.origin} has the name of a module that is already in use; please rename it")
    if sys.path[0] != folder:
        sys.path.insert(0, folder)
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # one of its own imports, which the traceback shows
        raise UserError(f"no module named {module!r} is installed or in {folder} (write its name, no .py)") from None
