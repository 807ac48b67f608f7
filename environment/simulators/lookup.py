"""From --env_name to a registered Gymnasium environment, and to the class that runs it."""

import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path

import gymnasium
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id

from environment.simulators.gym import Gym
from errors import UserError
from options import EnvironmentOptions

# How an ID starts, the module that registers it, and the package that brings the module.
_FAMILIES = (
    ("ALE/", "ale_py", "ale-py"),
    ("Vizdoom", "vizdoom.gymnasium_wrapper", "vizdoom"),
    ("SurprisePursuit/", "environment.simulators.mazes", "numba"),
)


def make_gym_simulator(options: EnvironmentOptions) -> Gym:
    registered = _find(options.env_name)
    entry_point = str(registered.entry_point)
    has_own_preprocessing = registered.additional_wrappers or registered.kwargs.get("obs_type") == "ram"
    if entry_point.startswith("ale_py.") and not has_own_preprocessing:
        from environment.simulators.atari import Atari

        return Atari(registered, options)
    if entry_point.startswith("vizdoom."):
        from environment.simulators.doom import Doom

        return Doom(registered, options)
    return Gym(registered, options)


def _find(env_name: str) -> EnvSpec:
    module, _, env_id = env_name.rpartition(":")
    if module:
        _import_users_module(module)
    if env_id not in gymnasium.registry:
        _import_family(env_id)
    try:
        namespace, name, version = parse_env_id(env_id)
        version = find_highest_version(namespace, name) if version is None else version
        return gymnasium.spec(get_env_id(namespace, name, version))
    except gymnasium.error.Error as error:
        hint = "" if module else " For an environment of your own or from a package, write module:ID."
        raise UserError(f"--env_name={env_name}: {error}{hint}") from None


def _import_family(env_id: str) -> None:
    for prefix, module, package in _FAMILIES:
        if env_id.startswith(prefix):
            if not importlib.util.find_spec(module.partition(".")[0]):
                raise UserError(f"{env_id} needs the {package} package: pip install {package}")
            importlib.import_module(module)
            return
    if importlib.util.find_spec("ale_py"):  # older Atari IDs, such as PongNoFrameskip-v4, have no prefix
        importlib.import_module("ale_py")


def _import_users_module(module: str) -> None:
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
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # one of its own imports, which the traceback shows
        raise UserError(f"no module named {module!r} is installed or in {folder} (write module:ID, no .py)") from None
