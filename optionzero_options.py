"""OptionZero's flags, its defaults for each kind of environment, and the authors' settings."""

from dataclasses import dataclass
from typing import Any

from errors import UserError
from flags import flag
from machine import usable_memory


@dataclass(frozen=True)
class OptionZeroOptions:
    """OptionZero (defaults shown for GridWorld; docs/optionzero.md lists those of other environments)"""

    max_option_length: int = flag(9, "Most actions in one option; 1 is plain MuZero.", low=1, high=32)
    simulations: int = flag(16, "Calls of the dynamics network in each search.", low=1, high=2000)
    q_frame: str = flag(
        "root",
        "How the search scales values: root compares whole returns from the root, parent is the authors' rule.",
        choices=("root", "parent"),
    )
    min_value_range: float = flag(2.0, "With --q_frame root, returns spread over less are not stretched.", above=0)
    unvisited: str = flag("sibling_mean", "The value of an untried action.", choices=("sibling_mean", "pessimistic"))
    root_noise: float = flag(0.25, "Share of the root's priors that is noise, in self-play.", low=0, high=1)
    dirichlet_alpha: float = flag(0.3, "Concentration of that noise.", low=0.01)
    temperature: float = flag(1.0, "Self-play samples moves by visits ** (1 / this); 0 is greedy.", low=0)
    evaluation_temperature: float = flag(0.0, "The same for evaluate.py and display.py.", low=0)
    q_margin: float = flag(0.0, "Bar moves this far below the most visited action in scaled value; 0 bars none.", low=0)
    random_moves: float = flag(0.2, "Chance that self-play takes a random action in place of its move.", low=0, high=1)
    longest_random_run: int = flag(
        1, "It keeps to that action for n decisions, up to this; P(n) ~ 1 / n^2.", low=1, high=10**6
    )

    network: str = flag("small", "small suits a CPU; residual is the authors'.", choices=("small", "residual"))
    layer_width: int = flag(128, "Units in each layer of the small network and the projector.", low=1, high=8192)
    state_size: int = flag(64, "Size of the hidden state; its channels in the residual network.", low=2, high=4096)
    residual_blocks: int = flag(1, "Blocks in each tower of the residual network.", low=0, high=64)
    history: int = flag(1, "The agent sees the observations of this many decisions.", low=1, high=32)
    support_limit: int = flag(12, "Bins on each side of 0; N bins reach returns of about N * N.", low=1, high=1000)
    stop_bias: float = flag(10.0, "Initial logit of stop in the option head, so that training starts without options.")

    batch_size: int = flag(128, "Replay positions in each update.", low=2, high=65536)
    samples_per_decision: float = flag(4.0, "Replay positions trained on for each decision played.", above=0)
    unroll_moves: int = flag(5, "Moves through which training unrolls the dynamics.", low=1, high=64)
    return_steps: int = flag(2, "Value targets add whole moves until they span this many steps.", low=1, high=1000)
    replay_size: int = flag(51_200, "Decisions in the replay, which all workers share.", low=2, high=10**9)
    replay_start: int = flag(2_000, "Decisions in the replay before updates start.", low=1)
    priority_exponent: float = flag(0.0, "Sample positions by value error to this power; 0 is uniform.", low=0, high=4)
    importance_exponent: float = flag(0.4, "How much of that bias the loss undoes.", low=0, high=1)
    refresh_replay: bool = flag(True, "Overwrite stored values and likeliest actions with those of each update.")
    raw_rewards: bool = flag(False, "Learn from unclipped rewards even where the environment asks for clipping.")
    consistency: str = flag(
        "squared", "How unrolled states are compared with encoded ones.", choices=("squared", "cosine")
    )
    consistency_weight: float = flag(20.0, "Weight of that loss; 0 switches it off.", low=0)


OPTIONZERO_DEFAULTS: dict[str, Any] = {
    "env_type": "gridworld",
    "max_time_step": 2_000_000,
    "envs_per_worker": 128,
    "gamma": 0.997,
    "precision": "float32",
    "frame_size": 48,
    "optimizer": "adam",
    "learning_rate": 2e-3,
    "anneal_learning_rate": False,
    "grad_norm_clip": 10.0,
}

_VECTORS: dict[str, Any] = {
    "max_time_step": 300_000,
    "envs_per_worker": 32,
    "learning_rate": 1e-3,
    "anneal_learning_rate": True,
    "max_option_length": 3,
    "min_value_range": 0.1,
    "random_moves": 0.0,
    "support_limit": 30,
    "return_steps": 10,
    "replay_size": 200_000,  # long and prioritised, or an agent that has stopped failing forgets what failure is
    "priority_exponent": 1.0,
}
_FRAMES: dict[str, Any] = {
    **_VECTORS,
    "max_time_step": 10_000_000,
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
_ATARI: dict[str, Any] = {**_FRAMES, "random_moves": 0.05, "longest_random_run": 200}
_PAPER_ATARI: dict[str, Any] = {
    "max_time_step": 25_000_000,
    "envs_per_worker": 32,
    "frame_size": 96,
    "optimizer": "momentum",
    "learning_rate": 0.1,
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


def optionzero_environment_defaults(env_type: str, env_name: str, preset: str) -> dict[str, Any]:
    """The layer of flags above OPTIONZERO_DEFAULTS."""
    if preset == "paper":
        return dict(_PAPER_GRIDWORLD if env_type == "gridworld" else _PAPER_ATARI)
    if env_type == "gridworld":
        return {}
    if _is_atari(env_type, env_name):
        return dict(_ATARI)
    return dict(_FRAMES if known_to_have_frames(env_type, env_name) else _VECTORS)


def _is_atari(env_type: str, env_name: str) -> bool:
    """Goes by the name, since asking Gymnasium would hold up every refusal."""
    return env_type == "gym" and ("ALE/" in env_name or "NoFrameskip" in env_name)


def known_to_have_frames(env_type: str, env_name: str) -> bool:
    marked = env_type == "gym" and ("Vizdoom" in env_name or "SurprisePursuit/" in env_name)
    return marked or env_type in ("maze", "lab") or _is_atari(env_type, env_name)


def check_optionzero(values: dict[str, Any]) -> None:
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
    has_frames = known_to_have_frames(values["env_type"], values["env_name"])
    check_replay_fits(values["replay_size"], 3 * values["frame_size"] ** 2 if has_frames else 0)


def check_replay_fits(replay_size: int, observation_bytes: int) -> None:
    record_bytes = 200  # everything but the observation, roughly
    needed = 2 * replay_size * (observation_bytes + record_bytes)  # a resume holds the saved replay beside the new one
    memory = usable_memory()
    if needed > 0.8 * memory:
        raise UserError(
            f"--replay_size={replay_size} needs {needed / 2**30:.1f} GiB to train and resume, "
            f"too much for this machine's {memory / 2**30:.1f} GiB of memory"
        )
