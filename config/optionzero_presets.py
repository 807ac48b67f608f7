"""OptionZero's layers of defaults: its own, those that suit each environment, and the authors'."""

from collections.abc import Callable
from typing import Any

OPTIONZERO_DEFAULTS: dict[str, Any] = {
    "env_type": "gridworld",
    "max_time_step": 300_000,
    "envs_per_worker": 64,
    "gamma": 0.99,
    "precision": "float32",
    "frame_size": 48,
    "encoder": "strided",
    "centre_frames": True,
    "he_encoder": True,
    "normalise_observations": True,
    "normalise_rewards": True,
    "optimizer": "adam",
    "learning_rate": 1e-3,
    "grad_norm_clip": 10.0,
}

_VECTORS: dict[str, Any] = {
    "max_option_length": 3,
    "gamma": 0.98,  # at 0.99, a wasted step on the way to a lone reward costs less than the network's error
}
_PICTURES: dict[str, Any] = {
    "max_option_length": 3,
    "max_time_step": 10_000_000,
    "envs_per_worker": 32,
    "anneal_learning_rate": False,
    "exploration_fraction": 0.0,  # such runs are mostly stopped long before their last step
    "history": 4,
    "batch_size": 64,
    "samples_per_decision": 2.0,
    "return_steps": 5,
    "replay_size": 40_000,
}
_ATARI: dict[str, Any] = {
    **_PICTURES,
    "max_time_step": 2_000_000,
    "grey_atari": True,  # a third of the memory, and of the first convolution's work
    "subtract_background": True,  # the ball is one pixel on a picture that hardly changes
    "envs_per_worker": 16,
    "learning_rate": 8e-4,
    "anneal_learning_rate": True,
    "samples_per_decision": 4.0,
    "reanalyse": 1.0,
    "return_steps": 10,
    "replay_size": 100_000,
    # One action changes a value little here, so at the other tasks' settings the policy stays near uniform.
    "root_temperature": 1.5,
    "min_value_range": 0.05,
    # Runs that are long enough to cross the road in Freeway.
    "random_moves": 0.005,
    "exploration_fraction": 0.1,
    "longest_random_run": 200,
    "random_run_exponent": 2.0,
}
_BY_PROFILE = {
    "gridworld": {},
    "vectors": _VECTORS,
    "grids": _VECTORS,
    "maze": _PICTURES,
    "pictures": _PICTURES,
    "atari": _ATARI,
}

_PAPER_ATARI: dict[str, Any] = {
    "max_time_step": 25_000_000,
    "envs_per_worker": 32,
    "gamma": 0.997,
    "frame_size": 96,
    "normalise_observations": False,
    "normalise_rewards": False,
    "optimizer": "momentum",
    "learning_rate": 0.1,
    "anneal_learning_rate": False,
    "weight_decay": 1e-4,
    "grad_norm_clip": 1e9,
    "max_option_length": 3,
    "simulations": 50,
    "search": "puct",
    "root_temperature": 1.0,
    "depth_trust": 1.0,
    "commit_to_options": True,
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
    "unroll_moves": 5,
    "return_steps": 5,
    "replay_size": 1_000_000,
    "replay_start": 50_000,
    "priority_exponent": 1.0,
    "value_loss_weight": 1.0,
    "refresh_replay": True,
    "reanalyse": 0.0,
    "cut_returns": False,
    "raw_rewards": True,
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
        defaults |= _BY_PROFILE[profile]
