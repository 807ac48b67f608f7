"""The conditions under which a flag has an effect. Each is a function of an object with every flag of the run.

Its `spec` is the environment's, or None where that is not at hand. Then a condition holds if the profile allows it.
"""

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
    return getattr(run, "network", "") != "residual" or bool(_encoded_kinds(run))


def encodes_pictures(run: Any) -> bool:
    return "picture" in _encoded_kinds(run)


def encodes_pictures_or_grids(run: Any) -> bool:
    return bool(_encoded_kinds(run))


def encoder_in_effect(run: Any) -> str:
    """All encoders but dense read grids with the same convolutions."""
    return str(run.encoder) if encodes_pictures(run) or run.encoder == "dense" else "convolutions"


def _encoded_kinds(run: Any) -> list[str]:
    """Of the parts that are no vectors. OptionZero's residual network reads the first picture or planes itself."""
    if run.spec:
        kinds = [part.kind for part in run.spec.observations.values() if part.kind != "vector"]
    else:
        kinds = ["picture"] if has_pictures(run) else ["planes"] * (run.env_profile == "grids" or run.grid_planes)
    if getattr(run, "network", "") == "residual" and (maps := [kind for kind in kinds if kind != "symbols"]):
        kinds.remove(maps[0])
    return kinds


def has_input_to_normalise(run: Any) -> bool:
    if run.spec:
        return any(part.can_be_normalised for part in run.spec.observations.values())
    return bool(run.env_type == "gym" or run.grid_planes)


def clips_rewards(run: Any) -> bool:
    return bool(run.spec.clip_rewards if run.spec else run.env_profile == "atari")


def clips_or_scales_rewards(run: Any) -> bool:
    return bool(run.spec.clip_rewards or run.spec.reward_scale != 1 if run.spec else run.env_type == "gym")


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
