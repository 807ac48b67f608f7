"""How much memory a run comes to need, worked out from its flags and its spec without loading TensorFlow.

The constants are fitted to measured peaks; docs/runs.md says how well.
"""

import math
from typing import NamedTuple

from config import configuration
from config.configuration import Config
from config.machine import usable_memory
from config.sharing import share_of_an_update
from environment.spec import EnvironmentSpec, Kind
from errors import UserError
from options import OptionZeroOptions, UnrealOptions

FLOAT = 4  # bytes; bfloat16 takes less, but whether `auto` means it is not known yet
BASE_BYTES = 0.9e9  # Python, TensorFlow and numba
WORKER_BYTES = 40e6  # its thread's buffers and kernels
USABLE_SHARE = 0.9
# For each pixel of a picture: the numbers that an encoder keeps for the backward pass, and those that it returns.
ENCODERS = {"impala": (60, 0.5), "dense": (0, 3), "patch": (2, 1), "strided": (6, 0.9), "paper": (4, 0.5)}
UNKNOWN_ENCODER = ENCODERS["paper"]
EMBEDDING_SIZE, LARGEST_GRID_SIDE = 16, 16  # as in model/encoding.py, which loads TensorFlow
LAB_BYTES, HOST_BYTES = 130e6, 40e6
GAME_BYTES = {"atari": 2e6, "pictures": 8e6}  # of each environment in a host


class Need(NamedTuple):
    bytes: float
    what: str
    flags: str  # those that lower it


def memory_needed(config: Config, spec: EnvironmentSpec) -> int:
    """In bytes, with the simulators' processes, once the replay is full."""
    return int(BASE_BYTES + sum(need.bytes for need in _needs(config, spec)))


def check_memory(config: Config, spec: EnvironmentSpec) -> None:
    needed, memory = memory_needed(config, spec), usable_memory()
    if needed > USABLE_SHARE * memory:
        most = max(_needs(config, spec))
        raise UserError(
            f"this run needs about {needed / 1e9:,.1f} GB, too much for this machine's {memory / 1e9:.1f} GB; "
            f"{most.what} take {most.bytes / 1e9:,.1f} GB, so lower {most.flags}"
        )


def _needs(config: Config, spec: EnvironmentSpec) -> list[Need]:
    return _unreal(config, spec) if config.run.agent == "unreal" else _optionzero(config, spec)


def _unreal(config: Config[UnrealOptions], spec: EnvironmentSpec) -> list[Need]:
    options, workers = config.agent, config.launch.parallel_size
    each = share_of_an_update(workers, config.run.envs_per_worker, options.updates_in_flight, options.minibatches)
    environments = workers * each.environments
    kept, features = _encoding(config, spec)
    pixels, core = config.environment.frame_size**2 * spec.has_frames, options.core_size
    replays = configuration.has_effect("replay_share", config.values())

    frame = kept + 4 * options.encoder_size + 24 * core
    decoded = 6.0 * pixels * options.use_pixel_change
    if options.use_pixel_prediction and options.prediction_target in ("pixels", "change"):
        decoded += 24 * pixels * options.prediction_share
    frames = environments * (options.local_t_max + 1) / options.minibatches
    activations = FLOAT * frames * (frame + replays * options.replay_share * (frame + decoded))

    decoders = options.use_pixel_change + options.use_pixel_prediction
    weights = features * (options.encoder_size + 384 * options.use_reward_prediction) + 0.4 * pixels * core * decoders
    weights += 4 * core * (core + options.encoder_size)
    steps = environments * (replays * options.experience_history_size + 2 * options.local_t_max)
    return [
        Need(
            steps * (spec.observation_bytes + 2 * FLOAT * core + 64),
            "the replays",
            "--experience_history_size or --envs_per_worker",
        ),
        Need(activations, "the activations of the updates", "--local_t_max or --envs_per_worker"),
        _networks(weights, workers, "--frame_size, --encoder_size, --core_size or --parallel_size"),
        _simulators(config, spec, each.environments),
    ]


def _optionzero(config: Config[OptionZeroOptions], spec: EnvironmentSpec) -> list[Need]:
    options, workers, actions = config.agent, config.launch.parallel_size, spec.action_count
    kept, features = _encoding(config, spec, options.history)
    state, length = options.state_size, options.max_option_length
    bins = 2 * options.support_limit + 1
    unrolled = 8 * options.layer_width + 8 * state + 8 * (bins + length * actions)
    weights = (features + 4 * state + 2 * bins + 2 * length * actions + options.layer_width) * options.layer_width
    if options.network == "residual":
        maps = (part for part in spec.observations.values() if part.kind in (Kind.PICTURE, Kind.PLANES))
        pixels = next((math.prod(part.shape[:2]) for part in maps), 36)
        cells = math.ceil(pixels / 256) if spec.has_frames else pixels
        layers = 2 * options.residual_blocks + 1
        kept += 6 * state * (0.2 * pixels * spec.has_frames + cells * layers)
        unrolled += 6 * state * cells * layers
        weights = 9 * state**2 * (2 * layers + 8) + (state + 4) * cells * options.layer_width
        state *= cells

    encoded = 2 if options.consistency_weight else 1  # the later observations get no gradient
    activations = FLOAT * options.batch_size * (encoded * kept + (options.unroll_moves + 1) * unrolled)
    nodes = options.simulations + 1
    tree = nodes * (length * (64 + 4 * actions) + 8 * actions + 4 * length + FLOAT * state)
    trees = config.run.envs_per_worker + 2 * options.batch_size * bool(options.reanalyse)
    decision = spec.observation_bytes + 4 * (actions + length) + 80
    return [
        # Twice, since a resume holds the saved replay beside the new one.
        Need(2 * options.replay_size * decision, "the decisions in the replay", "--replay_size"),
        Need(workers * activations, "the activations of the updates", "--batch_size or --unroll_moves"),
        Need(workers * trees * (tree + FLOAT * kept / 3), "the search trees", "--simulations or --envs_per_worker"),
        _networks(weights, workers, "--layer_width, --state_size or --parallel_size"),
        _simulators(config, spec, config.run.envs_per_worker),
    ]


def _encoding(config: Config, spec: EnvironmentSpec, history: int = 1) -> tuple[float, float]:
    """For one observation: the numbers that an update keeps of its encoding, and the features that come of it."""
    kept = features = 0.0
    for part in spec.observations.values():
        numbers = inputs = history * math.prod(part.shape)
        if part.kind == Kind.SYMBOLS:  # each code has an embedding, and those of one cell are added
            numbers, inputs = EMBEDDING_SIZE * numbers, EMBEDDING_SIZE * numbers // part.shape[-1]
        if part.kind == Kind.VECTOR or config.network.encoder == "dense":
            inner, outer = 0.0, float(inputs)
        elif part.kind == Kind.PICTURE:
            per_pixel = ENCODERS.get(config.network.encoder, UNKNOWN_ENCODER)
            inner, outer = (math.prod(part.shape[:2]) * each for each in per_pixel)
        else:
            inner, outer = 64 * math.prod(part.shape[:2]), _grid_features(*part.shape[:2])
        kept, features = kept + 2 * numbers + inner, features + outer
    return kept, features


def _grid_features(height: int, width: int) -> int:
    channels = 16
    while max(height, width) > LARGEST_GRID_SIDE:
        height, width, channels = math.ceil(height / 2), math.ceil(width / 2), 32
    return height * width * channels


def _networks(weights: float, workers: int, flags: str) -> Need:
    """The global weights and the optimiser's two slots, again while saving, and each worker's copy and gradients."""
    return Need(workers * WORKER_BYTES + FLOAT * weights * (9 + 3 * workers), "the networks", flags)


def _simulators(config: Config, spec: EnvironmentSpec, each: int) -> Need:
    per_worker = 4.0 * each * spec.observation_bytes
    if config.environment.env_type == "lab":
        per_worker += each * LAB_BYTES
    elif config.environment.env_type == "gym":
        per_worker += math.ceil(each / (8 if spec.has_frames else 128)) * HOST_BYTES
        per_worker += each * GAME_BYTES.get(spec.profile, 0)
    return Need(config.launch.parallel_size * per_worker, "the environments", "--envs_per_worker or --parallel_size")
