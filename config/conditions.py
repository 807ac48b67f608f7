"""The conditions under which a flag has an effect. Each is a function of an object with every flag of the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

Condition = Callable[[Any], bool]
MODELS = Path(__file__).parent.parent / "model"


def always(run: Any) -> bool:
    return True


def on(name: str) -> Condition:
    """That flag is true, or above 0."""
    return lambda run: bool(getattr(run, name))


def among(name: str, *values: str) -> Condition:
    return lambda run: getattr(run, name) in values


def has_pictures(run: Any) -> bool:
    return run.env_profile in ("maze", "atari", "pictures")


def has_encoder(run: Any) -> bool:
    """OptionZero's residual network reads observations itself."""
    return getattr(run, "network", "") != "residual"


def has_bonus(run: Any) -> bool:
    return any(getattr(run, f"{task}_bonus", 0) for task in tasks_of(run))


def follows_schedule(run: Any) -> bool:
    bonuses = getattr(run, "anneal_bonuses", False) and has_bonus(run)
    exploration = getattr(run, "exploration_fraction", 0) and run.random_moves
    return bool(run.anneal_learning_rate or bonuses or exploration)


def uses_replay(run: Any) -> bool:
    """A task that is on declares a BATCH. This reads its source, since importing it would load TensorFlow."""
    modules = (MODELS / "unreal" / "tasks" / f"{task}.py" for task in tasks_of(run))
    return any(not module.exists() or b"BATCH" in module.read_bytes() for module in modules)


def tasks_of(run: Any) -> list[str]:
    return [name.removeprefix("use_") for name, value in vars(run).items() if name.startswith("use_") and value]
