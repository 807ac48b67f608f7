"""Carries saved weights into an agent whose flags may differ: by --init_from, or on a resume with --change_flags."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from config import configuration
from config.conditions import tasks_of
from config.configuration import Config
from config.flags import Values, spell
from environment.spec import EnvironmentSpec
from errors import UserError
from record.checkpoints import Arrays, Checkpoint
from record.run_folder import RunFolder
from train.agent import Agent

# Every layer depends on what it is fed and on its scale, so weights cannot cross a change of these.
# OptionZero's networks each scale the hidden state in their own way.
INPUT_FLAGS = (
    *("agent", "network", "observation", "grey_atari"),
    *("subtract_background", "centre_frames", "normalise_observations", "layer_norm"),
)
REWARD_STATISTICS = ("returns", "value_unit")  # UNREAL's, and OptionZero's
# The layers whose weights mean something else after a change of the flag, although their shapes may stay.
STALE_AFTER = {
    "encoder": ("encoder", "slow_encoder", "representation"),
    "core": ("core",),
    "normalise_rewards": ("value", "reward", *REWARD_STATISTICS),
    "raw_rewards": ("value", "reward", *REWARD_STATISTICS),
    **dict.fromkeys(("env_name", "env_kwargs", "env_wrappers"), REWARD_STATISTICS),
    "pixel_change_relu": ("pixel_change",),
    "prediction_target": ("surprise_pursuit", "surprise_reward"),
    **dict.fromkeys(("surprise_q_scale", "normalise_surprise", "surprise_sign"), ("surprise_pursuit",)),
}
# With a task's --use_NAME, the flags that may bring layers that a run did not have.
ADDS_LAYERS = ("prediction_target", "consistency", "consistency_weight")
TRUNK = ("encoder", "core", "policy", "value", "representation", "dynamics", "prediction", "reward")


@dataclass(frozen=True)
class SavedWeights:
    """A checkpoint's arrays, as a run with perhaps other flags sees them."""

    source: str
    arrays: Arrays
    saved_config: Config
    changed: frozenset[str]  # the flags that differ, and have an effect here
    stale: frozenset[str]  # layers

    @classmethod
    def of(cls, checkpoint: Checkpoint, source: str, config: Config, spec: EnvironmentSpec) -> SavedWeights:
        """Refuses weights that were trained on other input. It needs no TensorFlow, so it answers at once."""
        saved_config = config.as_saved_with(checkpoint.flags)
        saved, values = saved_config.values(), config.values()
        saved_spec = EnvironmentSpec.from_json(checkpoint.spec) if checkpoint.spec else None
        changed = {name for name in values if not configuration.acts_alike(name, saved.get(name), values, spec)}
        for name in INPUT_FLAGS:
            if name in changed and _changes_input(name, saved, values, saved_spec):
                raise UserError(f"the weights of {source} need {spell(name, saved[name])}")
        stale = {layer for name in changed for layer in STALE_AFTER.get(name, ())}
        return cls(source, checkpoint.arrays, saved_config, frozenset(changed), frozenset(stale))


def read_warm_start(config: Config, spec: EnvironmentSpec) -> SavedWeights:
    path = Path(config.run.init_from).expanduser()
    if not path.exists():
        raise UserError(f"--init_from: {path} does not exist")
    checkpoint = Checkpoint.read(path) if path.is_file() else RunFolder(path).load_checkpoint()
    return SavedWeights.of(checkpoint, str(path), config, spec)


def warm_start(agent: Agent, saved: SavedWeights) -> None:
    """Takes the weights that fit, and says which layers start fresh. The optimiser always does."""
    state = agent.state()
    weights = {name for name in state if name.startswith("global/")}
    taken = {
        name: array
        for name, array in saved.arrays.items()
        if name in weights and array.shape == state[name].shape and _layer(name) not in saved.stale
    }
    if not taken:
        raise UserError(f"--init_from: no weight of {saved.source} fits this network")
    agent.restore(_completed(taken, state))
    fresh = _listing(weights - taken.keys(), taken) or "nothing"
    print(f"Took {len(taken)} arrays from {saved.source}; freshly initialised: {fresh}")


def resume(agent: Agent, saved: SavedWeights) -> None:
    """Restores every variable, but for those that a change of flags has brought or made stale, which it names."""
    state = agent.state()
    if rebuilt := [name for name in ("encoder", "core") if name in saved.changed]:
        raise UserError(f"a run cannot change its --{rebuilt[0]}; start a new one with --init_from={saved.source}")
    fresh_layers = saved.stale | _new_layers(state, saved)
    fresh = {name for name in state if _layer(name) in fresh_layers}
    if "optimizer" in saved.changed:
        fresh |= {name for name in state if not name.startswith("global/")}
    kept = {name: array for name, array in saved.arrays.items() if name not in fresh}
    agent.restore(_completed(kept, {name: state[name] for name in fresh}))
    layers = _listing((name for name in fresh if name.startswith("global/")), kept)
    if listing := ", ".join(filter(None, [layers, "the optimiser" if "optimizer" in saved.changed else ""])):
        print(f"Freshly initialised: {listing}")


def _new_layers(state: Arrays, saved: SavedWeights) -> set[str]:
    """Those that the checkpoint lacks because the run did not have them, and not because they are lost."""
    if not any(name.startswith("use_") or name in ADDS_LAYERS for name in saved.changed):
        return set()
    tasks = set(tasks_of(saved.saved_config.agent))
    if "prediction_target" in saved.changed:  # each target has a layer of its own
        tasks.discard("pixel_prediction")
    return set(map(_layer, state)) - {*map(_layer, saved.arrays), *TRUNK, *tasks}


def _changes_input(name: str, saved: Values, values: Values, saved_spec: EnvironmentSpec | None) -> bool:
    if not configuration.has_effect(name, saved, saved_spec):
        return False
    # Where format 1's reading and the guessed one disagree, so do the shapes of the weights.
    return name != "observation" or {saved[name], values[name]} != {"rgb_or_vector", ""}


def _completed(kept: Arrays, initial: Arrays) -> Arrays:
    """`kept`, and `initial` where it has a gap. A new slow copy of a layer starts from that layer."""
    arrays = {**initial, **kept}
    return arrays | {
        name: arrays[name.replace("/slow_", "/", 1)]
        for name in initial.keys() - kept.keys()
        if name.startswith("global/slow_")
    }


def _layer(name: str) -> str:
    """Of a weight, a running statistic or a slot of the optimiser: "core" for global/core/kernel."""
    return name.replace("/statistics/", "/").partition("/")[2].partition("/")[0]


def _listing(fresh: Iterable[str], kept: Iterable[str]) -> str:
    partly = {_layer(name) for name in kept if name.startswith("global/")}
    layers = sorted(set(map(_layer, fresh)))
    notes = dict.fromkeys(partly, " (in part)") | {"slow_encoder": " (as a copy of the encoder)"}
    return ", ".join(layer + notes.get(layer, "") for layer in layers)
