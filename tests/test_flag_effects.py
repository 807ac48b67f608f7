"""Holds each flag's declaration of `when` it has an effect against what the agents really do."""

import dataclasses
from contextlib import closing

import numpy as np
import pytest

from config import configuration, flags
from config.configuration import AGENT_GROUPS, SHARED_GROUPS, has_effect, task_switch
from environment.spec import EnvironmentSpec, Kind, Part
from options import LaunchOptions
from train.agents import make_agent

GROUPS = [group for group in (*SHARED_GROUPS, *AGENT_GROUPS.values()) if group is not LaunchOptions]
DECLARED = flags.declared(*GROUPS)
# These take effect in the configuration, the launch, the loop or a player, and not in a worker.
ELSEWHERE = {"preset", "init_from", "max_time_step", "anneal_steps", "evaluation_temperature"}
# Where these have no effect, they still change how many random numbers are drawn.
SHIFT_THE_RANDOM_STREAM = {"dirichlet_alpha", "commit_to_options"}
OTHER_TEXT = {"encoder": "impala", "env_kwargs": "size=1", "env_wrappers": "no.Such", "observation": "planes"}

UNREAL = {"env_name": "maze_tiny", "frame_size": 24, "envs_per_worker": 2, "local_t_max": 3, "core_size": 8}
NO_TASKS = {name: False for name in flags.declared(AGENT_GROUPS["unreal"]) if name.startswith("use_")}
OPTIONZERO = {"agent": "optionzero", "envs_per_worker": 4, "simulations": 4, "unroll_moves": 1, "batch_size": 4}
OPTIONZERO |= {"replay_start": 8, "replay_size": 100, "layer_width": 8, "state_size": 4}
RUNS = {
    "bare": UNREAL | NO_TASKS | {"env_type": "gridworld", "env_name": "", "core": "none"},
    "every task": UNREAL | dict.fromkeys(NO_TASKS, True) | {"optimizer": "adam", "prediction_target": "features"},
    "paper": UNREAL | {"use_surprise_pursuit": True, "optimizer": "momentum", "anneal_learning_rate": False},
    "puct": OPTIONZERO | {"search": "puct", "q_frame": "parent", "root_noise": 0, "priority_exponent": 0},
    "gumbel": OPTIONZERO | {"search": "gumbel", "env_type": "maze", "frame_size": 16, "random_moves": 0},
    "residual": OPTIONZERO | {"network": "residual", "max_option_length": 1, "consistency_weight": 0},
}


def test_every_flag_of_a_run_says_when_it_has_an_effect():
    of_tasks = {name for name in DECLARED if name.startswith("use_") or task_switch(name) in DECLARED}
    assert [name for name, flag in DECLARED.items() if not flag.when and name not in of_tasks] == []


PICTURE, SYMBOLS = Part(Kind.PICTURE, (84, 84, 3)), Part(Kind.SYMBOLS, (7, 7, 1), symbol_count=9)
FLAG_PLANES, FLAGS = Part(Kind.PLANES, (7, 7, 2), in_unit_range=True), Part(Kind.VECTOR, (4,), in_unit_range=True)
NUMBERS = Part(Kind.VECTOR, (4,))
ZERO, RESIDUAL = {"agent": "optionzero"}, {"agent": "optionzero", "network": "residual"}


@pytest.mark.parametrize(
    ("typed", "parts", "rewards", "idle"),
    [
        ({"encoder": "impala"}, [SYMBOLS, NUMBERS], {}, ["encoder"]),
        ({"encoder": "impala"}, [PICTURE, SYMBOLS], {}, []),
        ({"encoder": "dense"}, [FLAG_PLANES], {}, []),
        ({"encoder": "dense"}, [NUMBERS], {}, ["encoder"]),
        (RESIDUAL | {"encoder": "dense"}, [FLAG_PLANES], {}, ["encoder"]),
        (RESIDUAL | {"encoder": "dense"}, [SYMBOLS], {}, []),
        ({"normalise_observations": False}, [PICTURE, FLAGS], {}, ["normalise_observations"]),
        *(({"normalise_observations": False}, [PICTURE, part], {}, []) for part in (SYMBOLS, FLAG_PLANES, NUMBERS)),
        ({"normalise_rewards": False}, [NUMBERS], {"clip_rewards": True}, ["normalise_rewards"]),
        ({"normalise_rewards": False}, [NUMBERS], {"reward_scale": 0.01}, []),
        (ZERO | {"normalise_rewards": False}, [NUMBERS], {"clip_rewards": True}, []),
        (ZERO | {"raw_rewards": True}, [PICTURE], {}, ["raw_rewards"]),
        (ZERO | {"raw_rewards": True}, [PICTURE], {"reward_scale": 0.01}, []),
        (ZERO | {"raw_rewards": True}, [NUMBERS], {"clip_rewards": True}, []),
    ],
)
def test_the_spec_tells_which_flags_are_idle(typed, parts, rewards, idle):
    spec = EnvironmentSpec(dict(zip("ab", parts, strict=False)), ("left", "right"), 15, **rewards)
    config = configuration.resolve(typed | {"env_type": "gym", "env_name": "Mine-v0", "env_profile": spec.profile})
    assert config.idle_flags(spec) == idle


def another(name, value):
    flag = DECLARED[name]
    if isinstance(value, str):
        return OTHER_TEXT.get(name) or next(choice for choice in flag.choices if choice != value)
    if isinstance(value, bool):
        return not value
    return value + 3 if isinstance(value, int) else (value + max(flag.low, 0)) / 2 or 0.5


def weights_after_some_updates(config):
    agent = make_agent(config)
    with closing(agent.make_worker(0, 0)) as worker:
        assert sum(bool(worker.work(0.25).metrics) for _ in range(12)) > 1
    return agent.state()


@pytest.mark.parametrize("name", RUNS)
def test_flags_said_to_have_an_effect_are_read_and_the_others_change_nothing(name, monkeypatch):
    config = configuration.resolve(RUNS[name] | {"parallel_size": 1, "precision": "float32"})
    values, read = config.values(), set()
    names = values.keys() & DECLARED.keys() - ELSEWHERE
    idle = {name for name in names if not has_effect(name, values)}
    others = {name: another(name, values[name]) for name in idle - SHIFT_THE_RANDOM_STREAM}
    changed = configuration.from_values(values | others)
    of_changed = weights_after_some_updates(dataclasses.replace(changed, launch=config.launch))

    for group in GROUPS:
        monkeypatch.setattr(
            group, "__getattribute__", lambda self, name: read.add(name) or object.__getattribute__(self, name)
        )
    weights = weights_after_some_updates(config)
    assert names - idle - read == set(), "never read, so their `when` should be false here"
    np.testing.assert_equal(weights, of_changed, err_msg=f"one of {sorted(idle)} has an effect")
