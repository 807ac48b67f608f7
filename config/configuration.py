"""From typed flags to a run's whole configuration: layered defaults, and the run's name."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import options
from config import checks, flags
from config.flags import DERIVED, Values
from config.machine import usable_cores
from config.migration import PROFILES, with_newer_flags
from config.optionzero_presets import OPTIONZERO_DEFAULTS, optionzero_defaults
from config.unreal_presets import unreal_defaults
from errors import UserError
from options import (
    EnvironmentOptions,
    LaunchOptions,
    NetworkOptions,
    OptimizerOptions,
    OptionZeroOptions,
    RunOptions,
    UnrealOptions,
)

AGENT_GROUPS = {"unreal": UnrealOptions, "optionzero": OptionZeroOptions}
SHARED_GROUPS = (RunOptions, LaunchOptions, EnvironmentOptions, NetworkOptions, OptimizerOptions)
TRAINING_GROUPS = (*SHARED_GROUPS, *AGENT_GROUPS.values())
LONGEST_NAME = 120
MOST_DEFAULT_WORKERS = 16  # more would queue for the GIL; see docs/speed.md


class Probe(Protocol):
    """What the configuration needs to know of an environment. train/probe.py finds it out."""

    def profile(self, environment: EnvironmentOptions, timeout: float) -> str:
        """Of a Gymnasium environment."""

    def canonical_map(self, text: str, name: str, env_type: str) -> str:
        """The same text for every file that holds this map."""


@dataclass(frozen=True)
class Config[AgentOptions]:
    run: RunOptions
    launch: LaunchOptions
    environment: EnvironmentOptions
    network: NetworkOptions
    optimizer: OptimizerOptions
    agent: AgentOptions

    def values(self) -> Values:
        """The flags that define the run: all but those of the launch."""
        groups: tuple[Any, ...] = (self.run, self.environment, self.network, self.optimizer, self.agent)
        return {name: value for group in groups for name, value in vars(group).items() if name != "env_function"}

    @property
    def schedule_steps(self) -> int:
        """The step at which an annealed learning rate reaches 0, which is never before the run's end."""
        return max(self.optimizer.anneal_steps, self.run.max_time_step)

    def learning_rate_at(self, step: int) -> float:
        left = max(1 - step / self.schedule_steps, 0) if self.optimizer.anneal_learning_rate else 1
        return self.optimizer.learning_rate * left

    def as_saved_with(self, saved_flags: Mapping[str, Any]) -> Config:
        """The run as it was at a checkpoint, which may be older than a change of flags."""
        return from_values({**saved_flags, "env_function": self.environment.env_function}) if saved_flags else self

    def chosen(self) -> Values:
        """The fewest flags that give this configuration."""
        values = self.values()
        defaults = _defaults(values)
        return {name: value for name, value in values.items() if value != defaults[name]}

    def idle_flags(self, spec: object = None) -> list[str]:
        """Those of the chosen flags that have no effect, such as the weight of a task that is off."""
        values = self.values()
        defaults = _defaults(values)
        return [name for name in self.chosen() if acts_alike(name, defaults[name], values, spec)]

    def name(self) -> str:
        """A folder name that no other configuration has."""
        chosen = self.chosen()
        chosen.pop("agent", None)
        chosen.pop("env_profile", None)
        level_text = chosen.pop("level_text", "")
        return folder_name(self.run.agent, chosen, level_text)


def folder_name(agent: str, chosen: Values, level_text: str = "") -> str:
    words = [
        (name if value else f"no{name}") if isinstance(value, bool) else f"{name}={value}"
        for name, value in chosen.items()
    ]
    exact = "-".join([agent, *words])
    safe = re.sub(r"[^A-Za-z0-9_=.-]+", "_", exact)[:LONGEST_NAME]
    if safe == exact and not level_text:
        return safe
    return f"{safe}-{hashlib.sha256((exact + level_text).encode()).hexdigest()[:8]}"


def checked(typed: Mapping[str, Any], groups: Sequence[Any] = TRAINING_GROUPS) -> Values:
    """Each value on its own, as its flag's type."""
    derived = {name: typed[name] for name in DERIVED if name in typed}
    return flags.check({name: typed[name] for name in typed if name not in derived}, groups) | derived


def resolve(typed: Mapping[str, Any], earlier: Config | None = None, probe: Probe | None = None) -> Config:
    """Lays the typed flags over the defaults, or over an earlier configuration, and checks the whole.

    Without a `probe`, a map keeps its spelling, and `typed` gives a Gymnasium environment's env_profile.
    """
    typed = _with_function(checked(typed))
    if earlier and typed.get("agent", earlier.run.agent) != earlier.run.agent:
        raise UserError(f"this run's agent is {earlier.run.agent}, and a run cannot change its agent")
    level = earlier.environment if earlier else None
    typed = (earlier.chosen() if earlier else {}) | _with_level(typed, level)
    values = _layered(typed)
    agent = values["agent"]
    if foreign := typed.keys() - flags.declared(*SHARED_GROUPS, AGENT_GROUPS[agent]).keys() - {*DERIVED}:
        raise UserError(f"--{min(foreign)} belongs to the other agent, not to --agent={agent}")
    checks.check_preset(values)
    environment = flags.fill(EnvironmentOptions, values)
    checks.check_environment(environment)
    values = _layered(typed | _probed(environment, level, probe, values["env_timeout"]))
    values["parallel_size"] = values["parallel_size"] or min(usable_cores(), MOST_DEFAULT_WORKERS)
    (checks.check_unreal if agent == "unreal" else checks.check_optionzero)(values)
    return from_values(values)


def from_values(values: Mapping[str, Any]) -> Config:
    """The configuration with these stored values, from this release or an earlier one."""
    values = with_newer_flags(values, flags.declared(*TRAINING_GROUPS))
    return Config(
        run=flags.fill(RunOptions, values),
        launch=flags.fill(LaunchOptions, values),
        environment=flags.fill(EnvironmentOptions, values),
        network=flags.fill(NetworkOptions, values),
        optimizer=flags.fill(OptimizerOptions, values),
        agent=flags.fill(AGENT_GROUPS[values["agent"]], values),
    )


def differences(old: Config, new: Config) -> dict[str, tuple[Any, Any]]:
    before = old.values()
    changed = {name: (before[name], value) for name, value in new.values().items() if value != before[name]}
    return {name: pair for name, pair in changed.items() if name != "env_profile"}


def has_effect(name: str, values: Values, spec: object = None) -> bool:
    """Whether another value of this flag would change a run that has these values.

    The environment's `spec` finds more flags without effect than its profile does.
    """
    if name == "preset":
        return _defaults(values) | {"preset": ""} != _defaults(values | {"preset": "none"}) | {"preset": ""}
    declaration = flags.declared(*TRAINING_GROUPS).get(name)
    if declaration and declaration.when:
        return bool(declaration.when(SimpleNamespace(**values, spec=spec)))
    return bool(values.get(task_switch(name), True))


def meaning(name: str, values: Values, spec: object = None) -> Any:
    """The flag's value, or what stands for all those that would act like it."""
    declaration = flags.declared(*TRAINING_GROUPS).get(name)
    if declaration and declaration.meaning:
        return declaration.meaning(SimpleNamespace(**values, spec=spec))
    return values[name]


def acts_alike(name: str, other: object, values: Values, spec: object = None) -> bool:
    """Whether a run with these values would be the same with the `other` value of this flag."""
    if other == values[name] or not has_effect(name, values, spec):
        return True
    return bool(meaning(name, values, spec) == meaning(name, values | {name: other}, spec))


def task_switch(name: str) -> str:
    """--use_NAME for --NAME_lambda and --NAME_bonus, or else ""."""
    task, _, kind = name.rpartition("_")
    return f"use_{task}" if kind in ("lambda", "bonus") else ""


def playing_environment(trained: EnvironmentOptions | None, typed: Mapping[str, Any]) -> EnvironmentOptions:
    """The environment that a run trained on, or the default one, with the typed flags laid over it."""
    values = dict(vars(trained or EnvironmentOptions()))
    typed = _with_level(_with_function(typed), trained)
    if typed.get("env_type", values["env_type"]) != values["env_type"]:
        kept = ("frame_size", "action_repeat") if typed["env_type"] in ("maze", "lab") else ("frame_size",)
        values = {name: values[name] for name in kept} | {"env_name": ""}
    values |= typed
    values["env_name"] = _level_name(values["env_type"], values["env_name"])
    environment = flags.fill(EnvironmentOptions, values)
    if trained and environment.frame_size != trained.frame_size:
        raise UserError(f"--frame_size={environment.frame_size}, but the agent was trained on {trained.frame_size}")
    checks.check_environment(environment)
    return environment


def _layered(typed: Values) -> Values:
    values = _defaults(typed) | typed
    return values | {"env_name": _level_name(values["env_type"], values["env_name"])}


def _probed(
    environment: EnvironmentOptions, earlier: EnvironmentOptions | None, probe: Probe | None, timeout: float
) -> Values:
    """The values that follow from the environment. A run keeps its own for as long as it keeps that environment."""
    env_type, name, text = environment.env_type, environment.env_name, environment.level_text
    if env_type == "gym":
        if probe and environment != earlier:
            return {"env_profile": probe.profile(environment, timeout)}
        return {}
    found = {"env_profile": PROFILES[env_type]}
    if earlier and earlier.level_text and not text and Path(name).name == earlier.env_name:
        # The command that started the run resumes it, even if its level file is gone.
        return found | {"env_name": earlier.env_name, "level_text": earlier.level_text}
    if probe and text and environment != earlier:
        found["level_text"] = text = probe.canonical_map(text, name, env_type)
        stored = earlier.level_text if earlier and earlier.env_type == env_type else ""
        if stored and probe.canonical_map(stored, name, env_type) == text:  # format 1 stored the file as it was
            found["level_text"] = stored
    return found


def _defaults(values: Mapping[str, Any]) -> Values:
    """Each flag's value if it is not typed. Some follow other flags, which are read from `values`."""
    defaults = {name: flag.default for name, flag in flags.declared(*TRAINING_GROUPS).items()} | {"level_text": ""}

    def value(name: str) -> Any:
        return values.get(name, defaults[name])

    if value("agent") == "optionzero":
        defaults |= OPTIONZERO_DEFAULTS
    defaults["env_name"] = options.DEFAULT_LEVELS[value("env_type")]
    defaults["env_profile"] = PROFILES.get(value("env_type"), "pictures")
    (unreal_defaults if value("agent") == "unreal" else optionzero_defaults)(value, defaults)
    return defaults


def _level_name(env_type: str, env_name: str) -> str:
    if not (name := env_name or options.DEFAULT_LEVELS[env_type]):
        raise UserError(f"--env_type={env_type} needs an --env_name, such as ALE/Breakout-v5")
    return name


def _with_function(typed: Mapping[str, Any]) -> Values:
    """A function that makes the environment gives it a type and a name."""
    if (function := typed.get("env_function")) is None:
        return {**typed, "env_function": None} if "env_name" in typed else dict(typed)
    if not callable(function):
        raise UserError(f"env_function must be a function that makes an environment, not a {type(function).__name__}")
    name = getattr(function, "__qualname__", type(function).__qualname__)
    return {"env_type": "gym", "env_name": f"function:{name}", **typed}


def _with_level(typed: Mapping[str, Any], earlier: EnvironmentOptions | None) -> Values:
    """Where --env_name is a file, keeps its text and forgets its folder: the run is the same wherever it lies."""
    if "env_name" not in typed or typed.get("level_text"):
        return dict(typed)
    path = Path(typed["env_name"]).expanduser()
    if typed.get("env_type", earlier.env_type if earlier else "maze") in ("maze", "gridworld") and path.is_file():
        if not (text := flags.read_text(path, limit=2**23)).strip():
            raise UserError(f"{path} is empty")
        return {**typed, "env_name": path.name, "level_text": text}
    return {**typed, "level_text": ""}
