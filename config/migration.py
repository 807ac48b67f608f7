"""Reads the flags that an earlier release stored, so that the run means what it meant then."""

from collections.abc import Mapping
from typing import Any

from config.flags import Flag, Values

PROFILES = {"maze": "maze", "lab": "maze", "gridworld": "gridworld"}  # a Gymnasium environment's follows its spec


def with_newer_flags(stored: Mapping[str, Any], declared: Mapping[str, Flag]) -> Values:
    """A flag that is newer than the run takes the value that changes nothing, whatever the presets say today."""
    values = dict(stored)
    if not values.get("env_profile"):
        values["env_profile"] = PROFILES.get(values["env_type"]) or _profile_by_name(values)
    return values | {name: _value_before(name, flag, values) for name, flag in declared.items() if name not in values}


def encoder_of_format_1(stored: Mapping[str, Any]) -> str:
    if stored["agent"] == "unreal":
        return "paper"
    return "dense" if stored["env_profile"] in ("gridworld", "vectors") else "strided"


def _value_before(name: str, flag: Flag, stored: Values) -> Any:
    if name.startswith("use_"):
        return False
    if callable(flag.before):
        return flag.before(stored)
    return flag.default if flag.before is None else flag.before


def _profile_by_name(values: Values) -> str:
    """Format 1 chose the defaults by the ID, and UNREAL took nothing but pictures."""
    name = values["env_name"]
    if "ALE/" in name or "NoFrameskip" in name:
        return "atari"
    return "pictures" if values["agent"] == "unreal" or "Vizdoom" in name or "SurprisePursuit/" in name else "vectors"
