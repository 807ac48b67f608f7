"""Every flag once, with its help and range, and the presets."""

from dataclasses import dataclass
from typing import Any

from flags import flag

DEFAULT_LEVELS = {"maze": "maze_random_goal_01", "lab": "nav_maze_random_goal_01", "gym": "", "gridworld": "gridworld"}


@dataclass(frozen=True)
class RunOptions:
    """The run"""

    agent: str = flag("unreal", "Which agent to train.", choices=("unreal", "optionzero"))
    preset: str = flag("none", "A named set of flags; typed flags override it.", choices=("none", "fast", "paper"))
    seed: int = flag(0, "Seeds the weights, the environments and all sampling.", low=0, high=2**31 - 1)
    max_time_step: int = flag(25_000_000, "Steps to train for. A step is one action in one environment.", low=1)
    envs_per_worker: int = flag(8, "Environments that each worker thread steps together.", low=1, high=4096)
    gamma: float = flag(0.99, "Discount of rewards.", above=0, high=1)
    precision: str = flag(
        "auto",
        "Type of the activations; weights stay float32. auto is bfloat16 where the CPU has it natively.",
        choices=("auto", "float32", "bfloat16"),
    )
    init_from: str = flag("", "Start from the weights of this run folder or checkpoint; new heads start fresh.")


@dataclass(frozen=True)
class LaunchOptions:
    """This launch (these neither name a run nor conflict with it)"""

    checkpoint_dir: str = flag("", "The run folder. By default runs/NAME, after the flags that differ from the defaults.")
    change_flags: bool = flag(False, "Let typed flags replace those stored in --checkpoint_dir; the change is recorded.")
    parallel_size: int = flag(0, "Worker threads; 0 is one per usable core.", low=0, high=1024)
    max_minutes: float = flag(0.0, "Save and exit after this long; 0 is no limit.", low=0)
    save_interval_step: int = flag(1_000_000, "Steps between checkpoints, at the most.", low=1)
    save_interval_seconds: float = flag(120.0, "Seconds between checkpoints, at the most.", above=0)
    keep_checkpoints: int = flag(3, "How many of the newest checkpoints stay, beside the best.", low=2)
    log_interval_seconds: float = flag(5.0, "Seconds between rows of progress.csv.", above=0)
    device: str = flag("auto", "Where the networks run; auto is a GPU if there is one.", choices=("auto", "cpu", "gpu"))
    env_timeout: float = flag(60.0, "Seconds of silence after which a Lab or Gymnasium simulator has hung.", above=0)


@dataclass(frozen=True)
class EnvironmentOptions:
    """The environment"""

    env_type: str = flag("maze", "The kind of environment.", choices=tuple(DEFAULT_LEVELS))
    env_name: str = flag(
        "",
        "A level, a Gymnasium ID (or module:ID), or a text file with a maze or grid. Built-in mazes: "
        "maze_random_goal_01 (the default) to _03, maze_static_01 to _03, maze_tiny, maze_procedural.",
    )
    episode_length: int = flag(0, "Steps until an episode times out; 0 is the level's own limit.", low=0, high=10**9)
    maze_size: int = flag(7, "Cells along each side of maze_procedural.", low=3, high=500)
    noise_screen: bool = flag(False, "Hang a screen of fresh noise on a wall of the built-in maze.")
    frame_size: int = flag(84, "Side of the frames that the agent sees. UNREAL needs 84.", low=16, high=256)
    grid_planes: bool = flag(False, "GridWorld shows the OptionZero paper's five planes, not a one-hot cell.")
    level_text: str = ""  # the contents of the file that env_name names, so that a run needs no other file


@dataclass(frozen=True)
class OptimizerOptions:
    """The shared optimiser"""

    optimizer: str = flag("rmsprop", "The update rule.", choices=("rmsprop", "adam", "momentum"))
    learning_rate: float = flag(7e-4, "The rate at the first step.", above=0)
    anneal_learning_rate: bool = flag(True, "Lower the rate linearly to 0 at --max_time_step.")
    rmsp_alpha: float = flag(0.99, "RMSProp's decay.", low=0, high=1)
    rmsp_epsilon: float = flag(0.1, "RMSProp's epsilon, inside the root.", above=0)
    adam_epsilon: float = flag(1e-8, "Adam's epsilon.", above=0)
    momentum: float = flag(0.9, "Momentum of the momentum rule, and Adam's beta 1.", low=0, high=0.9999)
    weight_decay: float = flag(0.0, "Adds this much of each weight to its gradient.", low=0)
    grad_norm_clip: float = flag(40.0, "Largest gradient norm; UNREAL multiplies it by sqrt(envs_per_worker).", above=0)


@dataclass(frozen=True)
class ChoiceOptions:
    """What plays, and where"""

    checkpoint_dir: str = flag("", "The run folder; by default the latest under runs/.")
    checkpoint: str = flag("newest", "Which of the run's checkpoints to load.", choices=("newest", "best"))
    pretrained: bool = flag(False, "Play the trained agent that comes with the project, in place of a run.")
    policy: str = flag("agent", "surprise follows the surprise Q-values.", choices=("agent", "surprise", "random"))
    seed: int = flag(0, "Seeds the environments and the player.", low=0, high=2**31 - 1)
    device: str = flag("cpu", "Where the network runs.", choices=("auto", "cpu", "gpu"))


@dataclass(frozen=True)
class EvaluateOptions:
    """Scoring"""

    episodes: int = flag(100, "Episodes to play.", low=1, high=1_000_000)
    json: bool = flag(False, "Print JSON in place of a table.")


@dataclass(frozen=True)
class DisplayOptions:
    """Watching and recording"""

    episodes: int = flag(0, "Episodes to play; 0 is no end in a window, and one when recording.", low=0)
    recording: bool = flag(False, "Write an H.264 MP4.")
    video_path: str = flag("", "Where the video goes (implies --recording); by default a new file in the run folder.")
    frame_saving: bool = flag(False, "Write a numbered PNG for each step.")
    frame_save_dir: str = flag("", "Where the PNGs go (implies --frame_saving); by default in the run folder.")
    what_if: bool = flag(False, "Start with the predicted frame for each action on show.")


PRESETS: dict[tuple[str, str], dict[str, Any]] = {}
