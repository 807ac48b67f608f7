"""OptionZero's layers of defaults: its own, those that suit each environment, and the authors'."""

from collections.abc import Callable
from typing import Any

OPTIONZERO_DEFAULTS: dict[str, Any] = {
    "env_type": "gridworld",
    "gamma": 0.997,
    "precision": "float32",
    "frame_size": 48,
    "encoder": "strided",
    "he_encoder": True,
    "optimizer": "adam",
    "grad_norm_clip": 10.0,
}

_VECTORS: dict[str, Any] = {
    "max_time_step": 300_000,
    "envs_per_worker": 64,
    "learning_rate": 2e-3,
    "gamma": 0.99,
    "normalise_observations": True,
    "normalise_rewards": True,
    "max_option_length": 3,
    "search": "gumbel",
    "simulations": 8,
    "commit_to_options": False,
    "min_value_range": 0.05,
    "random_moves": 0.05,
    "longest_random_run": 200,
    "support_limit": 16,
    "unroll_moves": 3,
    "return_steps": 10,
    "cut_returns": True,
    "refresh_replay": False,
    "reanalyse": 2.0,
    "replay_size": 50_000,
    "consistency_weight": 0.0,
}
_GRIDWORLD: dict[str, Any] = {**_VECTORS, "max_option_length": 9}
_FRAMES: dict[str, Any] = {
    **_VECTORS,
    "max_time_step": 10_000_000,
    "envs_per_worker": 32,
    "learning_rate": 1e-3,
    "anneal_learning_rate": False,
    "gamma": 0.99,
    "history": 4,
    "batch_size": 64,
    "samples_per_decision": 2.0,
    "return_steps": 5,
    "replay_size": 40_000,
    "support_limit": 12,
    "consistency": "cosine",
    "consistency_weight": 1.0,
}
_PAPER_ATARI: dict[str, Any] = {
    "max_time_step": 25_000_000,
    "envs_per_worker": 32,
    "frame_size": 96,
    "optimizer": "momentum",
    "learning_rate": 0.1,
    "anneal_learning_rate": False,
    "weight_decay": 1e-4,
    "grad_norm_clip": 1e9,
    "max_option_length": 3,
    "simulations": 50,
    "q_frame": "parent",
    "dirichlet_alpha": 0.25,
    "evaluation_temperature": 1.0,
    "q_margin": 0.1,
    "random_moves": 0.0,
    "network": "residual",
    "layer_width": 256,
    "residual_blocks": 2,
    "history": 4,
    "support_limit": 300,
    "batch_size": 512,
    "samples_per_decision": 2.048,
    "return_steps": 5,
    "replay_size": 1_000_000,
    "replay_start": 50_000,
    "priority_exponent": 1.0,
    "raw_rewards": True,
    "consistency": "cosine",
    "consistency_weight": 1.0,
}
_PAPER_GRIDWORLD: dict[str, Any] = {
    **_PAPER_ATARI,
    "grid_planes": True,
    "learning_rate": 0.02,
    "max_option_length": 9,
    "unvisited": "pessimistic",
    "dirichlet_alpha": 0.3,
    "evaluation_temperature": 0.2,
    "residual_blocks": 1,
    "history": 1,
    "batch_size": 1024,
    "samples_per_decision": 10.24,  # the authors count episodes; these three take one as 50 decisions
    "replay_size": 400_000,
    "replay_start": 20_000,
    "consistency_weight": 0.0,
}


def optionzero_defaults(value: Callable[[str], Any], defaults: dict[str, Any]) -> None:
    """Lays the layers above OPTIONZERO_DEFAULTS over `defaults`. `value` gives a flag as typed, or else its default."""
    profile = value("env_profile")
    if value("preset") == "paper":
        defaults |= _PAPER_GRIDWORLD if profile == "gridworld" else _PAPER_ATARI
    else:
        defaults |= {"gridworld": _GRIDWORLD, "atari": _FRAMES, "maze": _FRAMES, "pictures": _FRAMES}.get(
            profile, _VECTORS
        )


def _is_atari(env_type: str, env_name: str) -> bool:
    """Goes by the name, since asking Gymnasium would hold up every refusal."""
    return env_type == "gym" and ("ALE/" in env_name or "NoFrameskip" in env_name)


def known_to_have_frames(env_type: str, env_name: str) -> bool:
    marked = env_type == "gym" and ("Vizdoom" in env_name or "SurprisePursuit/" in env_name)
    return marked or env_type in ("maze", "lab") or _is_atari(env_type, env_name)
