"""Reads the flags that an earlier release stored, so that the run means what it meant then."""

from collections.abc import Mapping
from typing import Any

from config.flags import Flag, Values

PROFILES = {"maze": "maze", "lab": "maze", "gridworld": "gridworld"}  # a Gymnasium environment's follows its spec
# The flags of a run but for its agent, in the order in which a folder's name listed them.
FLAGS_OF_FORMAT_1 = """
    preset seed max_time_step envs_per_worker gamma precision init_from env_type env_name episode_length maze_size
    noise_screen frame_size grid_planes optimizer learning_rate anneal_learning_rate rmsp_alpha rmsp_epsilon
    adam_epsilon momentum weight_decay grad_norm_clip local_t_max experience_history_size updates_in_flight
    entropy_beta value_lambda gae_lambda centre_frames he_encoder use_pixel_change pixel_change_lambda gamma_pc
    use_value_replay value_replay_lambda use_reward_prediction reward_prediction_lambda use_pixel_prediction
    pixel_prediction_lambda prediction_target predict_with_action prediction_share slow_encoder_rate
    use_surprise_pursuit surprise_pursuit_lambda gamma_sp surprise_sign surprise_q_scale normalise_surprise
    use_replay_policy replay_policy_lambda use_self_imitation self_imitation_lambda max_option_length simulations
    q_frame min_value_range unvisited root_noise dirichlet_alpha temperature evaluation_temperature q_margin
    random_moves longest_random_run network layer_width state_size residual_blocks history support_limit stop_bias
    batch_size samples_per_decision unroll_moves return_steps replay_size replay_start priority_exponent
    importance_exponent refresh_replay raw_rewards consistency consistency_weight
""".split()  # noqa: SIM905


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
