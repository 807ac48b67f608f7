"""UNREAL's layers of defaults: the presets, and what suits each environment and prediction target."""

from collections.abc import Callable
from typing import Any

UNREAL_PRESETS: dict[str, dict[str, Any]] = {
    "none": {},
    "paper": {"predict_with_action": False, "surprise_q_scale": 1.0, "envs_per_worker": 1, "precision": "float32"},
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
        "use_replay_policy": True,
        "use_self_imitation": True,
    },
}

# The errors of each target have another size, and only those of pixels suit the paper's surprise weight.
PREDICTION_TARGET_DEFAULTS: dict[str, dict[str, Any]] = {
    "pixels": {},
    # At the paper's weight, its predictor says "no change" for the first 300,000 steps and more.
    "change": {"normalise_surprise": True, "pixel_prediction_lambda": 0.01},
    # With no decoder to spare, it sees every sequence whatever the preset.
    "features": {"normalise_surprise": True, "pixel_prediction_lambda": 0.01, "prediction_share": 1.0},
}
NORMALISED_SURPRISE_DEFAULTS = {"surprise_pursuit_lambda": 1.0, "surprise_q_scale": 1.0}


def unreal_defaults(value: Callable[[str], Any], defaults: dict[str, Any]) -> None:
    """Lays UNREAL's layers over `defaults`. `value` gives a flag as typed, or else as `defaults` has it so far."""
    defaults |= UNREAL_PRESETS[value("preset")]
    defaults |= PREDICTION_TARGET_DEFAULTS[value("prediction_target")]
    if value("normalise_surprise"):
        defaults |= NORMALISED_SURPRISE_DEFAULTS
    defaults["use_pixel_prediction"] = value("use_surprise_pursuit")
