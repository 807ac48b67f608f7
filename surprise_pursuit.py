"""The Python interface: what main.py, evaluate.py and display.py do, and a trained agent as a function.

    import surprise_pursuit as sp

    run = sp.train(env_name="maze_tiny", max_time_step=200_000)
    policy = sp.load(run.path)
    out = policy.step(frames, policy.initial_state(len(frames)))
    sp.evaluate(run.path, episodes=100).mean

Keyword arguments are the commands' flags. TensorFlow loads when it is first needed. See docs/python.md.
"""

# ruff: noqa: E402 (the first lines check that the others can be imported)

import importlib.util
import os
import signal
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

# A script's folder comes first on the path, and often holds a train.py or model.py of its own.
_ROOT = Path(__file__).resolve().parent
for _name in "config environment errors experiment jit model options record search train viewer".split():  # noqa: SIM905
    _origin = getattr(importlib.util.find_spec(_name), "origin", None)
    if _origin and Path(_origin).resolve() not in (_ROOT / f"{_name}.py", _ROOT / _name / "__init__.py"):
        raise ImportError(f"{_origin} hides the module {_name!r} of surprise_pursuit; please rename it")

from config.function_name import function_name
from environment import factory
from environment.interface import Environments
from environment.simulators.shipping import snapshot
from errors import UserError
from experiment import evaluation
from experiment.contestant import find_contestant
from record.lookup import find_run
from record.pretrained import PATHS
from record.run import Run
from record.run_folder import RunFolder
from train.launch import launch
from train.policy import Policy
from train.policy_inputs import checked_count
from train.probe import EnvironmentProbe, spec_of

__all__ = ["Policy", "Run", "UserError", "evaluate", "load", "make_environments", "train", "watch"]

# A run folder, "pretrained", "pretrained_pong", or None for the latest run under runs/.
Source = Run | str | os.PathLike[str] | None

# A run folder keeps no code, so this process remembers each function as it was in training, by folder and env_name.
_functions: dict[tuple[Path, str], Callable[..., Any]] = {}


def train(env_function: Callable[..., Any] | None = None, *, stop: threading.Event | None = None, **flags: Any) -> Run:
    """Starts or resumes the run that main.py would with these flags. A finished run returns at once.

    `env_function` makes a Gymnasium environment. Setting `stop`, from another thread, saves the run and returns.
    """
    if not (stop is None or isinstance(stop, threading.Event)):
        raise UserError(f"stop must be a threading.Event, not {type(stop).__name__}")
    probe = EnvironmentProbe()
    folder, config = find_run(_with_function_name(flags | {"env_function": env_function}), probe)
    if env_function:
        _functions[folder.path.resolve(), config.environment.env_name] = snapshot(env_function)
    outcome = launch(folder, config, probe, stop)
    if outcome.stop_signal:
        signal.raise_signal(outcome.stop_signal)  # the run is saved, so the caller's own handler may have it
    return Run(folder.path)


def load(run: Source = None, *, checkpoint: str = "newest", seed: int = 0, device: str = "cpu") -> Policy:
    """A trained agent, with no environment. `seed` fixes its draws of actions."""
    found = find_contestant(_source_flags(run) | {"checkpoint": checkpoint, "seed": seed, "device": device})
    assert found.config and found.checkpoint
    spec = spec_of(found.config, found.checkpoint)
    return Policy(found.config, spec, found.checkpoint, found.choice.seed, found.choice.device)


def evaluate(run: Source = None, **flags: Any) -> evaluation.Result:
    """Scores a run as evaluate.py would with these flags."""
    return evaluation.evaluate(_playing_flags(run, flags))


def watch(run: Source = None, **flags: Any) -> Path | None:
    """Shows a run as display.py would with these flags. Returns the video or the folder of frames, if it made one."""
    from viewer import watching

    return watching.watch(_playing_flags(run, flags))


def make_environments(run: Source = None, count: int = 1, *, labels: Sequence[str] = (), **flags: Any) -> Environments:
    """`count` of the environments in which a run is scored, or without a run those that the flags describe."""
    count = checked_count(count)
    found = find_contestant(_playing_flags(run, flags | {"policy": "random"}))  # which needs no checkpoint
    names = [labels] if isinstance(labels, str) else labels
    return factory.make_environments(found.environment, count, found.choice.seed, evaluation=True, labels=names)


def _source_flags(run: Source) -> dict[str, Any]:
    if run is None:
        return {}
    if not isinstance(run, Run | str | os.PathLike):
        raise UserError(f"expected a run, its folder or 'pretrained', not {type(run).__name__}")
    return {run: True} if isinstance(run, str) and run in PATHS else {"checkpoint_dir": os.fspath(run)}


def _playing_flags(run: Source, flags: dict[str, Any]) -> dict[str, Any]:
    source = _source_flags(run)
    if twice := source.keys() & flags.keys():
        raise UserError(f"the run is named twice: as {run}, and with {twice.pop()}")
    flags = _with_function_name(source | flags)
    if "checkpoint_dir" in source and not flags.keys() & {"env_type", "env_name"}:
        folder = RunFolder(source["checkpoint_dir"])
        name = folder.config().environment.env_name
        if function := _functions.get((folder.path.resolve(), name)):
            return flags | {"env_function": function, "env_name": name}
    return flags


def _with_function_name(flags: dict[str, Any]) -> dict[str, Any]:
    """A name that was given stands in for the function's own. Either is marked, so that none is taken for an ID."""
    if (function := flags.get("env_function")) is None:
        return {name: value for name, value in flags.items() if name != "env_function"}
    if flags.get("env_type", "gym") != "gym":
        raise UserError(f"env_function makes a Gymnasium environment, so env_type cannot be {flags['env_type']!r}")
    name = str(flags.get("env_name") or function_name(function))
    return flags | {"env_name": f"function:{name.removeprefix('function:')}"}
