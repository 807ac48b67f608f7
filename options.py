"""Every flag once, with its default, help and range. The presets in config/ lay other defaults over these.

A flag of a run also says `when` it has an effect, so that no study trains two arms that differ in nothing. A task's
switch --use_NAME, and its --NAME_lambda and --NAME_bonus, need not.

A run that is older than a flag gets the default written here, and never a preset's. So a new flag's default leaves
things as they were, or else `before` gives the value that does.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from config.conditions import (
    always,
    among,
    clips_or_scales_rewards,
    clips_rewards,
    encoder_in_effect,
    encodes_pictures,
    encodes_pictures_or_grids,
    follows_schedule,
    has_bonus,
    has_encoder,
    has_input_to_normalise,
    has_pictures,
    on,
    uses_replay,
)
from config.flags import flag
from config.migration import encoder_of_format_1

DEFAULT_LEVELS = {"maze": "maze_random_goal_01", "lab": "nav_maze_random_goal_01", "gym": "", "gridworld": "gridworld"}


@dataclass(frozen=True)
class RunOptions:
    """The run"""

    agent: str = flag("unreal", "Which agent to train.", choices=("unreal", "optionzero"), when=always)
    preset: str = flag(
        "none",
        "A named set of flags; typed flags override it.",
        choices=("none", "paper", "fast", "small", "navigator"),
        when=always,
    )
    seed: int = flag(0, "Seeds the weights, the environments and all sampling.", low=0, high=2**31 - 1, when=always)
    max_time_step: int = flag(
        25_000_000, "Steps to train for. A step is one action in one environment.", low=1, when=always
    )
    envs_per_worker: int = flag(
        8,
        "Environments that each worker thread steps together; see --updates_in_flight.",
        low=1,
        high=4096,
        when=always,
    )
    gamma: float = flag(0.99, "Discount of rewards.", above=0, high=1, when=always)
    precision: str = flag(
        "auto",
        "Type of the activations; weights stay float32. auto is bfloat16 where the CPU has it natively.",
        choices=("auto", "float32", "bfloat16"),
        when=always,
    )
    init_from: str = flag(
        "", "Start from the weights of this run folder or checkpoint; new heads start fresh.", when=always
    )


@dataclass(frozen=True)
class LaunchOptions:
    """This launch (these neither name a run nor conflict with it)"""

    checkpoint_dir: str = flag(
        "", "The run folder. By default runs/NAME, after the flags that differ from the defaults."
    )
    change_flags: bool = flag(
        False, "Let typed flags replace those stored in --checkpoint_dir; the change is recorded."
    )
    extend_to: int = flag(0, "Train the run that the other flags name on to this step, past its end.", low=0)
    parallel_size: int = flag(
        0, "Worker threads; 0 is one per usable core, up to 16. Presets may set it.", low=0, high=1024
    )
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

    env_type: str = flag("maze", "The kind of environment.", choices=tuple(DEFAULT_LEVELS), when=always)
    env_name: str = flag(
        "",
        "A level, a Gymnasium ID (or module:ID), or a text file with a maze or grid. Built-in mazes: "
        "maze_random_goal_01 (the default) to _03, maze_static_01 to _03, maze_tiny, maze_procedural.",
        when=always,
    )
    episode_length: int = flag(
        0, "The level's steps until an episode times out; 0 is its own limit.", low=0, high=10**9, when=always
    )
    action_repeat: int = flag(
        1,
        "In a maze or Lab, hold each action for this many of the level's steps. Episodes last as long as before.",
        low=1,
        high=15,
        when=among("env_type", "maze", "lab"),
    )
    maze_size: int = flag(
        7, "Cells along each side of maze_procedural.", low=3, high=500, when=among("env_name", "maze_procedural")
    )
    noise_screen: bool = flag(
        False, "Hang a screen of fresh noise on a wall of the built-in maze.", when=among("env_type", "maze")
    )
    frame_size: int = flag(84, "Side of the pictures that the agent sees.", low=16, high=256, when=has_pictures)
    grid_planes: bool = flag(
        False,
        "GridWorld shows the OptionZero paper's five planes, not a one-hot cell.",
        when=among("env_type", "gridworld"),
    )
    grey_atari: bool = flag(
        False,
        "Atari's frames are grey, unless --env_kwargs sets obs_type.",
        when=lambda run: run.env_profile == "atari" and not run.env_wrappers,
    )
    env_kwargs: str = flag(
        "",
        "Arguments of a Gymnasium environment: 'size=8, walls=True', or JSON.",
        also_takes=dict,
        when=among("env_type", "gym"),
    )
    env_wrappers: str = flag(
        "",
        "Gymnasium wrappers, innermost first: 'my_module.Mine, gymnasium.wrappers.FrameStackObservation(4)'.",
        also_takes=list,
        when=among("env_type", "gym"),
    )
    observation: str = flag(
        "",
        "How to read a Gymnasium observation, where the guess is wrong: 'planes', or 'map=symbols, mission=omit'. "
        "See docs/environments.md.",
        when=among("env_type", "gym"),
        before=lambda run: "rgb_or_vector" if run["env_type"] == "gym" else "",
    )
    lab_actions: str = flag(
        "paper",
        "Lab's actions: the paper's six, or DMLab-30's nine.",
        choices=("paper", "dmlab30"),
        when=among("env_type", "lab"),
    )
    lab_seed_pool: int = flag(
        0,
        "Lab's training episodes reuse this many seeds, so that their maps are cached; 0 is no limit.",
        low=0,
        high=10**9,
        when=among("env_type", "lab"),
    )
    level_text: str = ""  # the contents of the file that env_name names, so that a run needs no other file
    env_profile: str = ""  # whose defaults suit it: maze (and Lab), gridworld, atari, pictures, grids or vectors
    # Makes a Gymnasium environment. It comes from Python only, and is never stored.
    env_function: Callable[..., Any] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class NetworkOptions:
    """What both agents make of observations and rewards"""

    encoder: str = flag(
        "paper",
        "The encoder of pictures: paper, patch, impala, strided, dense, or a module that you add to model/encoders/. "
        "dense has no convolution, for grids too; the others all read grids alike.",
        when=encodes_pictures_or_grids,
        meaning=encoder_in_effect,
        before=encoder_of_format_1,
    )
    centre_frames: bool = flag(
        False,
        "The encoder sees pictures in [-1, 1], not [0, 1].",
        when=lambda run: encodes_pictures(run) and not run.subtract_background,
    )
    subtract_background: bool = flag(
        False,
        "The encoder sees how a picture differs from the mean of all so far. For a fixed camera and small sprites.",
        when=encodes_pictures,
    )
    he_encoder: bool = flag(
        False,
        "The encoder starts He-uniform, sqrt(6) times wider than the other layers.",
        when=has_encoder,
        before=lambda run: run["agent"] == "optionzero",
    )
    normalise_observations: bool = flag(
        False,
        "Standardise planes, symbols and vectors (but not vectors of flags) by their running statistics.",
        when=has_input_to_normalise,
    )
    normalise_rewards: bool = flag(
        False,
        "Divide rewards by their typical size: UNREAL by that of the returns, OptionZero by that of the first rewards.",
        when=lambda run: run.agent != "unreal" or not clips_rewards(run),
    )


@dataclass(frozen=True)
class OptimizerOptions:
    """The shared optimiser"""

    optimizer: str = flag("rmsprop", "The update rule.", choices=("rmsprop", "adam", "momentum"), when=always)
    learning_rate: float = flag(7e-4, "The rate at the first step.", above=0, high=10, when=always)
    anneal_learning_rate: bool = flag(True, "Lower the rate linearly to 0 over the schedule.", when=always)
    anneal_steps: int = flag(
        0,
        "Steps in the schedule, if it is to be longer than --max_time_step.",
        low=0,
        when=follows_schedule,
    )
    rmsp_alpha: float = flag(0.99, "RMSProp's decay.", low=0, high=1, when=among("optimizer", "rmsprop"))
    rmsp_epsilon: float = flag(0.1, "RMSProp's epsilon, inside the root.", above=0, when=among("optimizer", "rmsprop"))
    adam_epsilon: float = flag(1e-8, "Adam's epsilon.", above=0, when=among("optimizer", "adam"))
    momentum: float = flag(
        0.9,
        "Momentum of the momentum rule, and Adam's beta 1.",
        low=0,
        high=0.9999,
        when=among("optimizer", "adam", "momentum"),
    )
    weight_decay: float = flag(0.0, "Adds this much of each weight to its gradient.", low=0, when=always)
    grad_norm_clip: float = flag(
        40.0, "Largest gradient norm; UNREAL multiplies it by sqrt(envs_per_worker).", above=0, when=always
    )


@dataclass(frozen=True)
class UnrealOptions:
    """UNREAL and Surprise Pursuit"""

    local_t_max: int = flag(20, "Steps in a rollout, and in a replayed sequence.", low=1, high=500, when=always)
    experience_history_size: int = flag(
        2000, "Steps that the replay holds for each environment.", low=1, when=uses_replay
    )
    updates_in_flight: int = flag(
        4,
        "More workers than this divide --envs_per_worker between them and pool their gradients; 0 never does.",
        low=0,
        when=always,
    )
    entropy_beta: float = flag(0.001, "Weight of the entropy bonus.", low=0, when=always)
    favoured_action: str = flag(
        "", "The name of an action that the untrained policy takes 7 times as often as any other.", when=always
    )
    value_lambda: float = flag(0.5, "Weight of the rollout's value loss.", low=0, when=always)
    gae_lambda: float = flag(
        1.0, "Lambda of generalised advantage estimation; 1 is the n-step return.", low=0, high=1, when=always
    )

    encoder_size: int = flag(256, "Features that the encoder hands to the core.", low=1, high=8192, when=always)
    layer_norm: bool = flag(
        False, "Standardise those features before their ReLU, so that a high rate kills none.", when=always
    )
    core: str = flag(
        "lstm",
        "The core: lstm, skip_lstm (which also hands its inputs to the heads), deep_lstm (a dense layer after that), "
        "gru, none (a dense layer, with no memory), or a module that you add to model/cores/.",
        when=always,
    )
    core_size: int = flag(256, "Units in the core.", low=1, high=4096, when=always)

    epochs: int = flag(1, "Passes over each rollout.", low=1, high=100, when=always)
    minibatches: int = flag(
        1, "Updates in each pass, which divide the worker's environments between them.", low=1, when=always
    )
    clip_ratio: float = flag(
        0.0,
        "Clip the policy's probability ratio at 1 +- this, as PPO does; 0 is A3C's loss.",
        low=0,
        high=1,
        when=always,
    )
    normalise_advantages: bool = flag(False, "Give the advantages of each rollout mean 0 and variance 1.", when=always)
    replay_share: float = flag(
        1.0, "Replayed sequences in an update, for each of the rollout's.", above=0, high=16, when=uses_replay
    )

    use_pixel_change: bool = flag(True, "Pixel control.")
    pixel_change_lambda: float = flag(0.05, "Weight of pixel control.", low=0)
    gamma_pc: float = flag(0.9, "Discount of pixel control.", low=0, high=1, when=on("use_pixel_change"))
    pixel_change_relu: bool = flag(
        False, "A ReLU on pixel control's V and A, as in the paper's code.", when=on("use_pixel_change")
    )

    use_value_replay: bool = flag(True, "Value replay.")
    value_replay_lambda: float = flag(1.0, "Weight of value replay.", low=0)

    use_reward_prediction: bool = flag(True, "Reward prediction.")
    reward_prediction_lambda: float = flag(1.0, "Weight of reward prediction.", low=0)

    use_pixel_prediction: bool = flag(False, "Predict the next step. --use_surprise_pursuit turns it on.")
    pixel_prediction_lambda: float = flag(1e-3, "Weight of the prediction; follows --prediction_target.", low=0)
    prediction_target: str = flag(
        "pixels",
        "The next frame, its change from this one, a small copy of it, or its encoding.",
        choices=("pixels", "change", "thumbnail", "features"),
        when=on("use_pixel_prediction"),
    )
    predict_with_action: bool = flag(True, "The predictor is told the action.", when=on("use_pixel_prediction"))
    prediction_share: float = flag(
        1.0,
        "Share of the replayed sequences that the predictor sees.",
        above=0,
        high=1,
        when=on("use_pixel_prediction"),
    )
    slow_encoder_rate: float = flag(
        0.01,
        "How far the features' target encoder moves per update.",
        above=0,
        high=1,
        when=lambda run: run.use_pixel_prediction and run.prediction_target == "features",
    )

    use_surprise_pursuit: bool = flag(False, "Learn Q-values of the prediction's error.")
    surprise_pursuit_lambda: float = flag(5e-8, "Weight of surprise pursuit; 1 with --normalise_surprise.", low=0)
    gamma_sp: float = flag(0.9, "Discount of surprise.", low=0, high=1, when=on("use_surprise_pursuit"))
    surprise_sign: float = flag(
        1.0, "1 seeks surprise; -1, the paper's formula, avoids it.", low=-1, high=1, when=on("use_surprise_pursuit")
    )
    surprise_q_scale: float = flag(
        4000.0, "Multiplies the head's output; 1 with --normalise_surprise.", above=0, when=on("use_surprise_pursuit")
    )
    normalise_surprise: bool = flag(
        False, "Reward 0.1 x error / its running mean, with a linear head.", when=on("use_surprise_pursuit")
    )

    use_replay_policy: bool = flag(False, "A V-trace policy gradient on the replayed sequences.")
    replay_policy_lambda: float = flag(1.0, "Weight of the V-trace policy gradient.", low=0)

    use_self_imitation: bool = flag(False, "Imitate replayed actions whose return beat the value.")
    self_imitation_lambda: float = flag(0.3, "Weight of self-imitation.", low=0)

    use_action_diversity: bool = flag(False, "Keep every action in some use over a rollout.")
    action_diversity_lambda: float = flag(0.005, "Weight of that loss.", low=0)

    use_surprise_reward: bool = flag(False, "Reward the agent for the prediction's error.")
    surprise_reward_bonus: float = flag(0.003, "That reward on an average step.", low=0)

    use_episodic_novelty: bool = flag(
        False,
        "Reward a frame whose coarse code is new in this episode. Turning on the spot earns nothing, but circling "
        "within one room does.",
    )
    episodic_novelty_bonus: float = flag(0.1, "The most that a new frame earns.", low=0)
    anneal_bonuses: bool = flag(False, "Intrinsic rewards fall to 0 with the learning rate's schedule.", when=has_bonus)

    use_depth_prediction: bool = flag(False, "Predict the depth label from the core.")
    depth_prediction_lambda: float = flag(1.0, "Weight of depth prediction.", low=0)

    use_position_prediction: bool = flag(False, "Predict the position and heading labels from the core.")
    position_prediction_lambda: float = flag(1.0, "Weight of position prediction.", low=0)

    use_goal_prediction: bool = flag(False, "Predict the goal's place from the core, once the goal has been found.")
    goal_prediction_lambda: float = flag(1.0, "Weight of goal prediction.", low=0)

    use_route_prediction: bool = flag(False, "Predict which way the shortest path to the goal leads, and its length.")
    route_prediction_lambda: float = flag(1.0, "Weight of route prediction.", low=0)


@dataclass(frozen=True)
class OptionZeroOptions:
    """OptionZero (defaults shown for GridWorld; config/optionzero_presets.py has those of other environments)"""

    max_option_length: int = flag(9, "Most actions in one option; 1 is plain MuZero.", low=1, high=32, when=always)
    simulations: int = flag(8, "Calls of the dynamics network in each search.", low=1, high=2000, when=always)
    search: str = flag(
        "gumbel",
        "The rule of the tree search: Gumbel MuZero's, or the authors' pUCT.",
        choices=("gumbel", "puct"),
        when=always,
        before="puct",
    )
    considered_actions: int = flag(
        16, "Actions among which Gumbel search halves at the root.", low=1, high=4096, when=among("search", "gumbel")
    )
    value_weight: float = flag(
        0.05,
        "Gumbel search adds about 50 times this to the logit of the best action.",
        above=0,
        when=among("search", "gumbel"),
    )
    root_temperature: float = flag(
        2.0,
        "Divides the logits at the root in self-play, so that an early habit cannot lock in. "
        "It falls to 1 with the learning rate.",
        low=1,
        when=always,
        before=1.0,
    )
    depth_trust: float = flag(
        0.25,
        "Share of a deeper return that a node of the search believes, against its own value.",
        low=0,
        high=1,
        when=always,
        before=1.0,
    )
    commit_to_options: bool = flag(
        False,
        "Play an option to its end unseen, as the authors do. Otherwise self-play searches at every step, "
        "and a player leaves an option when the policy disagrees.",
        when=lambda run: run.max_option_length > 1,
        before=True,
    )
    q_frame: str = flag(
        "root",
        "How the search scales values: root compares whole returns from the root, parent is the authors' rule.",
        choices=("root", "parent"),
        when=among("search", "puct"),
    )
    min_value_range: float = flag(
        0.1,
        "The search does not stretch values spread over less than this. "
        "With --normalise_rewards it is in typical rewards.",
        above=0,
        when=lambda run: run.search == "gumbel" or run.q_frame == "root",
    )
    unvisited: str = flag(
        "sibling_mean",
        "The value of an untried action.",
        choices=("sibling_mean", "pessimistic"),
        when=among("search", "puct"),
    )
    root_noise: float = flag(
        0.25, "Share of the root's priors that is noise, in self-play.", low=0, high=1, when=among("search", "puct")
    )
    dirichlet_alpha: float = flag(
        0.3, "Concentration of that noise.", low=0.01, when=lambda run: run.search == "puct" and run.root_noise
    )
    temperature: float = flag(
        1.0, "Self-play samples moves by visits ** (1 / this); 0 is greedy.", low=0, when=among("search", "puct")
    )
    evaluation_temperature: float = flag(
        0.0, "The same for evaluate.py and display.py.", low=0, when=among("search", "puct")
    )
    q_margin: float = flag(
        0.0,
        "Bar moves this far below the most visited action in scaled value; 0 bars none.",
        low=0,
        when=among("search", "puct"),
    )
    random_moves: float = flag(
        0.002, "Chance that self-play takes a random action in place of its move.", low=0, high=1, when=always
    )
    longest_random_run: int = flag(
        40,
        "It keeps to that action for n decisions, up to this.",
        low=1,
        high=10**6,
        when=on("random_moves"),
    )
    random_run_exponent: float = flag(
        1.5,
        "P(n) falls as n to this power.",
        low=1.1,
        when=lambda run: run.random_moves and run.longest_random_run > 1,
        before=2.0,
    )
    exploration_fraction: float = flag(
        0.6,
        "Share of the schedule over which that chance falls from 1 to --random_moves.",
        low=0,
        high=1,
        when=on("random_moves"),
        before=0.0,
    )

    network: str = flag(
        "gated",
        "gated and small suit a CPU, and gated learns sooner; residual is the authors'.",
        choices=("gated", "small", "residual"),
        when=always,
    )
    layer_width: int = flag(
        128,
        "Units in each layer of the small network and the projector.",
        low=1,
        high=8192,
        when=lambda run: run.network != "residual" or run.consistency_weight,
    )
    state_size: int = flag(
        64, "Size of the hidden state; its channels in the residual network.", low=2, high=4096, when=always
    )
    residual_blocks: int = flag(
        1, "Blocks in each tower of the residual network.", low=0, high=64, when=among("network", "residual")
    )
    history: int = flag(1, "The agent sees the observations of this many decisions.", low=1, high=32, when=always)
    support_limit: int = flag(
        16, "Bins on each side of 0; N bins reach returns of about N * N.", low=1, high=1000, when=always
    )
    stop_bias: float = flag(
        10.0,
        "Initial logit of stop in the option head, so that training starts without options.",
        when=lambda run: run.max_option_length > 1,
    )

    batch_size: int = flag(128, "Replay positions in each update.", low=2, high=65536, when=always)
    samples_per_decision: float = flag(
        4.0, "Replay positions trained on for each decision played.", above=0, when=always
    )
    unroll_moves: int = flag(2, "Moves through which training unrolls the dynamics.", low=1, high=64, when=always)
    return_steps: int = flag(
        10, "Value targets add whole moves until they span this many steps.", low=1, high=1000, when=always
    )
    replay_size: int = flag(50_000, "Decisions in the replay, which all workers share.", low=2, high=10**9, when=always)
    replay_start: int = flag(2_000, "Decisions in the replay before updates start.", low=1, when=always)
    priority_exponent: float = flag(
        0.0, "Sample positions by value error to this power; 0 is uniform.", low=0, high=4, when=always
    )
    importance_exponent: float = flag(
        0.4, "How much of that bias the loss undoes.", low=0, high=1, when=on("priority_exponent")
    )
    value_loss_weight: float = flag(10.0, "Weight of the value and reward losses.", low=0, when=always, before=1.0)
    refresh_replay: bool = flag(
        False, "Overwrite stored values and likeliest actions with those of each update.", when=always
    )
    reanalyse: float = flag(
        2.0, "Replayed positions searched again, for each decision played.", low=0, high=100, when=always, before=0.0
    )
    cut_returns: bool = flag(
        True,
        "A value target follows a move only as far as the latest search there agrees with it.",
        when=always,
        before=False,
    )
    return_ageing: int = flag(
        0,
        "A value target spans one step less for each this many decisions of age; 0 is never.",
        low=0,
        when=always,
        before=0,
    )
    raw_rewards: bool = flag(
        False,
        "Learn from rewards as they are, even where the environment asks to clip or scale them.",
        when=clips_or_scales_rewards,
    )
    consistency: str = flag(
        "cosine",
        "How unrolled states are compared with encoded ones.",
        choices=("squared", "cosine"),
        when=on("consistency_weight"),
    )
    consistency_weight: float = flag(0.0, "Weight of that loss; 0 switches it off.", low=0, when=always)


@dataclass(frozen=True)
class ChoiceOptions:
    """What plays, and where"""

    checkpoint_dir: str = flag("", "The run folder; by default the latest under runs/.")
    checkpoint: str = flag("newest", "Which of the run's checkpoints to load.", choices=("newest", "best"))
    pretrained: bool = flag(False, "Play the trained navigator that comes with the project, in place of a run.")
    pretrained_pong: bool = flag(False, "Likewise OptionZero, trained on Pong; it needs the atari extra.")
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


@dataclass(frozen=True)
class StudyOptions:
    """The study"""

    sweep: str = flag("", "An arm for each value: NAME=A,B,C. With several, as in 'NAME=A,B OTHER=C,D', each pairing.")
    seeds: int = flag(5, "Runs of each arm, with the seeds 0, 1 and so on. Overrides the file's.", low=1, high=1000)
    baseline: str = flag("", "The arm that the others are compared with; by default the first.")
    metrics: str = flag("", "Logged or evaluated metrics to compare beside the score, with commas between.")
    evaluation_episodes: int = flag(0, "End each run with an evaluation of this many episodes.", low=0, high=1_000_000)
    mix_code: bool = flag(False, "Train more runs although other code trained the earlier ones; the report says so.")
    study_dir: str = flag("", "Where the summaries and the report go; for NAME.toml, by default NAME/ beside it.")
    jobs: int = flag(0, "Runs at a time; 0 is as many as the cores and the memory allow.", low=0, high=10_000)
    max_minutes: float = flag(0.0, "Let the runs save, and exit, after this long; 0 is no limit.", low=0)
    ray_address: str = flag("", "Train on the Ray cluster whose head is at this HOST:PORT, or `auto`.")
    dry_run: bool = flag(False, "Check the study and list its runs, but train nothing.")
    report_only: bool = flag(False, "Report on the runs that have finished, and train nothing.")


@dataclass(frozen=True)
class ExplorationOptions:
    """Comparing explorers"""

    episodes: int = flag(50, "Episodes of each run, with the noise screen and again without.", low=1, high=1_000_000)
    policy: str = flag("all", "Which of each run's policies play.", choices=("all", "agent", "surprise"))
    report_dir: str = flag("studies/exploration", "Where the report goes.")
