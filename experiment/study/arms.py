"""What makes runs alike: the flags that set arms apart, and those that set the problem they are scored on."""

from collections.abc import Sequence

from config import configuration
from config.flags import DERIVED, Values, declared, spell
from options import EnvironmentOptions

LEVEL_FLAGS = ("env_type", "env_name", "level_text")
# They change no reward.
VIEW_FLAGS = ("frame_size", "grid_planes", "grey_atari", "observation", "noise_screen", "action_repeat")
RULE_FLAGS = (*(name for name in declared(EnvironmentOptions) if name not in VIEW_FLAGS), "level_text")


def level_of(flags: Values) -> tuple:
    return tuple(flags[name] for name in LEVEL_FLAGS)


def rules_of(flags: Values) -> tuple:
    """Scores are on one scale where this is the same."""
    return tuple(flags[name] for name in RULE_FLAGS)


def chosen_flags(arms: Sequence[Values]) -> tuple[Values, list[Values]]:
    """The flags off their defaults that all arms share, and the others of each. Seeds are left out."""
    chosen = [configuration.from_values(flags | {"seed": 0}).chosen() for flags in arms]
    shared = {name: value for name, value in chosen[0].items() if all(each.get(name) == value for each in chosen)}
    return shared, [{name: value for name, value in each.items() if name not in shared} for each in chosen]


def chosen_rules(flags: Values) -> Values:
    return {name: value for name, value in chosen_flags([flags])[0].items() if name in RULE_FLAGS}


def words_for(flags: Values) -> list[str]:
    """The flags as parts of a name."""
    return [spell(name, value)[2:] for name, value in flags.items() if name not in DERIVED]


def distinctions(runs: Sequence[Values]) -> list[list[str]]:
    """The words that set each of some runs on one level apart."""
    return [words_for({name: own[name] for name in own if name not in RULE_FLAGS}) for own in chosen_flags(runs)[1]]


def arm_name(words: Sequence[str]) -> str:
    return ", ".join(words) or "plain"


def numbered(names: Sequence[str]) -> list[str]:
    """Tells equal names apart."""
    return [f"{name} ({names[: i + 1].count(name)})" if names.count(name) > 1 else name for i, name in enumerate(names)]
