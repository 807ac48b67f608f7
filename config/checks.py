"""Refuses flags that contradict each other or outgrow the machine. Nothing slow is imported."""

from collections.abc import Mapping
from typing import Any

from config.flags import Values, spell
from config.machine import usable_memory
from config.optionzero_presets import known_to_have_frames
from config.sharing import share_of_an_update
from errors import UserError
from options import EnvironmentOptions

UNREAL_BYTES_PER_STEP = 23_300  # a frame, the LSTM state and a few numbers
OPTIONZERO_BYTES_PER_DECISION = 200  # besides the observation


def check_environment(environment: EnvironmentOptions) -> None:
    if environment.noise_screen and environment.env_type != "maze":
        raise UserError("--noise_screen needs --env_type=maze")
    if environment.grid_planes and environment.env_type != "gridworld":
        raise UserError("--grid_planes needs --env_type=gridworld")


def check_unreal(values: Values) -> None:
    if values["use_surprise_pursuit"] and not values["use_pixel_prediction"]:
        raise UserError("--use_surprise_pursuit needs pixel prediction, whose error is the surprise")
    if abs(values["surprise_sign"]) != 1:
        raise UserError(f"{spell('surprise_sign', values['surprise_sign'])}: must be 1 or -1")
    if values["frame_size"] != 84:
        raise UserError(f"{spell('frame_size', values['frame_size'])}: UNREAL's network needs 84")
    if values["env_type"] == "gridworld":
        raise UserError("UNREAL needs images, and GridWorld has none; use --agent=optionzero")
    history, sequence = values["experience_history_size"], values["local_t_max"] + 1
    if history < sequence:
        raise UserError(
            f"--experience_history_size={history} is shorter than one sequence, which has {sequence} frames"
        )
    check_replay_fits(values)


def check_optionzero(values: Values) -> None:
    if values["replay_start"] > values["replay_size"]:
        raise UserError(
            f"--replay_start={values['replay_start']} exceeds --replay_size={values['replay_size']}, "
            "so training would never start"
        )
    shortest = values["envs_per_worker"] * (values["unroll_moves"] + 1)
    if values["replay_size"] < shortest:
        raise UserError(
            f"--replay_size={values['replay_size']} is too short for one unrolled sequence "
            f"from each of {values['envs_per_worker']} environments; it needs at least {shortest}"
        )
    check_replay_fits(values)


def environment_count(values: Mapping[str, Any]) -> int:
    """Over all workers."""
    workers, each = values["parallel_size"], values["envs_per_worker"]
    if values["agent"] == "unreal":
        each = share_of_an_update(workers, each, values["updates_in_flight"]).environments
    return int(workers * each)


def replay_bytes(values: Mapping[str, Any], observation_bytes: int | None = None) -> int:
    """The most that the replay takes. Until an environment is made, the size of its observations is guessed."""
    if values["agent"] == "unreal":
        return int(values["experience_history_size"] * environment_count(values) * UNREAL_BYTES_PER_STEP)
    if observation_bytes is None:
        has_frames = known_to_have_frames(values["env_type"], values["env_name"])
        observation_bytes = 3 * values["frame_size"] ** 2 if has_frames else 0
    # Twice, since a resume holds the saved replay beside the new one.
    return int(2 * values["replay_size"] * (observation_bytes + OPTIONZERO_BYTES_PER_DECISION))


def check_replay_fits(values: Mapping[str, Any], observation_bytes: int | None = None) -> None:
    needed, memory = replay_bytes(values, observation_bytes), usable_memory()
    if needed > 0.8 * memory:
        cure = "--experience_history_size or --envs_per_worker" if values["agent"] == "unreal" else "--replay_size"
        raise UserError(
            f"the replay needs {needed / 1e9:.1f} GB, too much for this machine's {memory / 1e9:.1f} GB; lower {cure}"
        )
