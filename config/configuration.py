"""From typed flags to a run's whole configuration: layered defaults, and the run's name."""

import dataclasses
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import options
from config import checks, flags
from config.flags import Values
from config.machine import usable_cores
from config.optionzero_presets import OPTIONZERO_DEFAULTS, optionzero_environment_defaults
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

AgentOptions = TypeVar("AgentOptions")


@dataclass(frozen=True)
class Config(Generic[AgentOptions]):
    run: RunOptions
    launch: LaunchOptions
    environment: EnvironmentOptions
    network: NetworkOptions
    optimizer: OptimizerOptions
    agent: AgentOptions

    def values(self) -> Values:
        """The flags that define the run: all but those of the launch."""
        groups: tuple[Any, ...] = (self.run, self.environment, self.network, self.optimizer, self.agent)
        return {name: value for group in groups for name, value in dataclasses.asdict(group).items()}

    def as_saved_with(self, saved_flags: Mapping[str, Any]) -> "Config":
        """The run as it was at a checkpoint, which may be older than a change of flags."""
        return from_values(self.values() | dict(saved_flags))

    def chosen(self) -> Values:
        """The fewest flags that give this configuration."""
        values = self.values()
        defaults = _defaults(values)
        return {name: value for name, value in values.items() if value != defaults[name]}

    def idle_flags(self) -> list[str]:
        """Those of the chosen flags that have no effect, such as the weight of a task that is off."""
        values = self.values()
        needs = options.ONLY_MATTERS_WITH | {
            f"{name.removeprefix('use_')}_lambda": (name, True) for name in values if name.startswith("use_")
        }
        return [name for name in self.chosen() if name in needs and values[needs[name][0]] != needs[name][1]]

    def name(self) -> str:
        """A folder name that no other configuration has."""
        chosen = self.chosen()
        chosen.pop("agent", None)
        level_text = chosen.pop("level_text", "")
        words = [
            (name if value else f"no{name}") if isinstance(value, bool) else f"{name}={value}"
            for name, value in chosen.items()
        ]
        exact = "-".join([self.run.agent, *words])
        safe = re.sub(r"[^A-Za-z0-9_=.-]+", "_", exact)[:LONGEST_NAME]
        if safe == exact and not level_text:
            return safe
        return f"{safe}-{hashlib.sha256((exact + level_text).encode()).hexdigest()[:8]}"


def resolve(typed: Mapping[str, Any], earlier: Config | None = None) -> Config:
    """Lays the typed flags over the defaults, or over an earlier configuration, and checks the whole."""
    typed = _with_level(typed, earlier.environment if earlier else None)
    if earlier:
        level = earlier.environment
        if level.level_text and typed.get("level_text") == "" and Path(typed["env_name"]).name == level.env_name:
            # The command that started the run resumes it, even if its level file is gone.
            typed |= {"env_name": level.env_name, "level_text": level.level_text}
        if typed.get("agent", earlier.run.agent) != earlier.run.agent:
            raise UserError(f"this run's agent is {earlier.run.agent}, and a run cannot change its agent")
        typed = earlier.chosen() | typed
    values = _defaults(typed) | typed
    values["env_name"] = _level_name(values["env_type"], values["env_name"])
    values["parallel_size"] = values["parallel_size"] or min(usable_cores(), MOST_DEFAULT_WORKERS)
    agent = values["agent"]
    foreign = typed.keys() - flags.declared(*SHARED_GROUPS, AGENT_GROUPS[agent]).keys() - {"level_text"}
    if foreign:
        raise UserError(f"--{min(foreign)} belongs to the other agent, not to --agent={agent}")
    checks.check_environment(flags.fill(EnvironmentOptions, values))
    (checks.check_unreal if agent == "unreal" else checks.check_optionzero)(values)
    return from_values(values)


def from_values(values: Mapping[str, Any]) -> Config:
    """The configuration with these values. Flags that are newer than they are take their defaults."""
    values = _defaults(values) | dict(values)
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
    return {name: (before[name], value) for name, value in new.values().items() if value != before[name]}


def playing_environment(trained: EnvironmentOptions | None, typed: Mapping[str, Any]) -> EnvironmentOptions:
    """The environment that a run trained on, or the default one, with the typed flags laid over it."""
    values = dataclasses.asdict(trained or EnvironmentOptions())
    typed = _with_level(typed, trained)
    if typed.get("env_type", values["env_type"]) != values["env_type"]:
        values = {"frame_size": values["frame_size"], "env_name": ""}
    values |= typed
    values["env_name"] = _level_name(values["env_type"], values["env_name"])
    environment = flags.fill(EnvironmentOptions, values)
    if trained and environment.frame_size != trained.frame_size:
        raise UserError(f"--frame_size={environment.frame_size}, but the agent was trained on {trained.frame_size}")
    checks.check_environment(environment)
    return environment


def _defaults(values: Mapping[str, Any]) -> Values:
    """Each flag's value if it is not typed. Some follow other flags, which are read from `values`."""
    defaults = {name: flag.default for name, flag in flags.declared(*TRAINING_GROUPS).items()} | {"level_text": ""}

    def value(name: str) -> Any:
        return values.get(name, defaults[name])

    if value("agent") == "optionzero":
        defaults |= OPTIONZERO_DEFAULTS
    defaults["env_name"] = options.DEFAULT_LEVELS[value("env_type")]
    if value("agent") == "optionzero":
        return defaults | optionzero_environment_defaults(value("env_type"), value("env_name"), value("preset"))
    unreal_defaults(value, defaults)
    return defaults


def _level_name(env_type: str, env_name: str) -> str:
    if not (name := env_name or options.DEFAULT_LEVELS[env_type]):
        raise UserError(f"--env_type={env_type} needs an --env_name, such as ALE/Breakout-v5")
    return name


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
