"""UNREAL's layers of defaults: the presets, and what suits each environment and prediction target."""

from collections.abc import Callable
from typing import Any

# PPO on a network whose step costs several times less than the paper's.
_SMALL: dict[str, Any] = {
    "max_time_step": 4_000_000,
    "frame_size": 32,
    "encoder": "patch",
    "encoder_size": 128,
    "layer_norm": True,  # keeps the features alive at this high rate
    "core": "skip_lstm",  # the heads can read the features before the LSTM has learnt to pass them on
    "core_size": 128,
    "centre_frames": True,
    "he_encoder": True,
    "envs_per_worker": 32,
    "local_t_max": 32,
    "epochs": 2,
    "minibatches": 2,
    "clip_ratio": 0.2,
    "normalise_rewards": True,
    "gae_lambda": 0.95,
    "entropy_beta": 0.003,
    "value_lambda": 1.0,
    "optimizer": "adam",
    "learning_rate": 2.5e-3,
    "adam_epsilon": 1e-4,
    "use_pixel_change": False,
    "use_value_replay": False,
    "use_reward_prediction": False,
    "experience_history_size": 256,
    "replay_share": 0.125,
    "prediction_target": "thumbnail",  # with the small share, it makes --use_surprise_pursuit cheap
    "normalise_surprise": True,
}

# Rewards are rare and come long after their cause, so most of what the trunk learns there comes from the other tasks.
_SMALL_IN_MAZES: dict[str, Any] = {
    "max_time_step": 5_000_000,
    "action_repeat": 3,  # random play goes further, and a reward is fewer steps from its cause
    "favoured_action": "forward",  # or some seeds settle on walking sideways, and never see what lies ahead
    "use_action_diversity": True,  # or a decisive policy gives up one of its two turns
    "core": "deep_lstm",
    "envs_per_worker": 64,
    "epochs": 1,  # the built-in maze is cheap to play
    "minibatches": 4,
    "parallel_size": 2,  # sixteen need a few more steps, and nearly three times the CPU time for each
    "updates_in_flight": 2,
    "entropy_beta": 0.001,
    "value_lambda": 0.3,  # the value is noisy, so it gets less say in the trunk
    "use_pixel_change": True,
    "use_reward_prediction": True,
    "replay_share": 0.25,
}
# Each instance takes 130 MB, and a step takes far longer to play than to learn from.
_SMALL_IN_LAB: dict[str, Any] = {
    "max_time_step": 2_500_000,
    "envs_per_worker": 16,
    "epochs": 4,
    "minibatches": 1,
    "learning_rate": 1.5e-3,
    "replay_share": 0.5,
    "experience_history_size": 2000,
}

_NAVIGATOR: dict[str, Any] = {
    "max_time_step": 12_000_000,
    "core_size": 192,
    "use_pixel_change": False,
    "use_reward_prediction": False,
    "replay_share": 0.125,
    "use_depth_prediction": True,
    "depth_prediction_lambda": 0.01,
    "use_position_prediction": True,
    "position_prediction_lambda": 0.03,
    "use_goal_prediction": True,
    "goal_prediction_lambda": 0.05,
    "use_route_prediction": True,
    "route_prediction_lambda": 0.05,
}

UNREAL_PRESETS: dict[str, dict[str, Any]] = {
    "none": {},
    "paper": {
        "predict_with_action": False,
        "surprise_q_scale": 1.0,
        "envs_per_worker": 1,
        "precision": "float32",
        "anneal_steps": 100_000_000,
        "pixel_change_relu": True,
    },
    "fast": {
        "max_time_step": 6_000_000,
        "optimizer": "adam",
        "learning_rate": 8e-4,
        "adam_epsilon": 1.6e-3,
        "centre_frames": True,
        "he_encoder": True,
        "gae_lambda": 0.95,
        "entropy_beta": 0.005,
        "normalise_surprise": True,
        "prediction_share": 0.25,
        "use_replay_policy": True,  # the replayed sequences have passed through the trunk anyway
        "use_self_imitation": True,
    },
    "small": _SMALL,
    "navigator": _SMALL | _SMALL_IN_MAZES | _NAVIGATOR,
}

# The paper's RMSProp is tuned to its mazes and to Atari. On rewards of size 1 it is many times slower than this.
OTHER_ENVIRONMENT_DEFAULTS: dict[str, Any] = {
    "optimizer": "adam",
    "adam_epsilon": 1e-4,
    "centre_frames": True,
    "he_encoder": True,
    "gae_lambda": 0.95,
    "entropy_beta": 0.003,
}

# The errors of each target have another size, and only those of pixels suit the paper's surprise weight.
PREDICTION_TARGET_DEFAULTS: dict[str, dict[str, Any]] = {
    "pixels": {},
    # At the paper's weight, its predictor says "no change" for the first 300,000 steps and more.
    "change": {"normalise_surprise": True, "pixel_prediction_lambda": 0.01},
    "thumbnail": {"normalise_surprise": True, "pixel_prediction_lambda": 0.2},
    # With no decoder to spare, it sees every sequence whatever the preset.
    "features": {"normalise_surprise": True, "pixel_prediction_lambda": 0.01, "prediction_share": 1.0},
}
NORMALISED_SURPRISE_DEFAULTS = {"surprise_pursuit_lambda": 1.0, "surprise_q_scale": 1.0}


def unreal_defaults(value: Callable[[str], Any], defaults: dict[str, Any]) -> None:
    """Lays UNREAL's layers over `defaults`. `value` gives a flag as typed, or else as `defaults` has it so far."""
    defaults |= UNREAL_PRESETS[value("preset")]
    if value("preset") == "small" and value("env_profile") == "maze":
        defaults |= _SMALL_IN_MAZES | (_SMALL_IN_LAB if value("env_type") == "lab" else {})
    if value("env_profile") != "maze":
        defaults |= {"normalise_observations": True, "normalise_rewards": True}
    if value("env_profile") not in ("maze", "atari") and value("preset") == "none":
        defaults |= OTHER_ENVIRONMENT_DEFAULTS
    if value("env_profile") not in ("maze", "atari", "pictures"):
        defaults |= {"use_pixel_change": False, "prediction_target": "features", "layer_norm": False}
    defaults |= PREDICTION_TARGET_DEFAULTS[value("prediction_target")]
    if value("normalise_surprise"):
        defaults |= NORMALISED_SURPRISE_DEFAULTS
    defaults["use_pixel_prediction"] = value("use_surprise_pursuit") or value("use_surprise_reward")
