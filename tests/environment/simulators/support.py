import time
from pathlib import Path

import gymnasium
import numpy as np
import psutil

from environment.simulators.making import make_gym_simulator
from environment.simulators.protocol import Blueprint
from options import EnvironmentOptions

DOUBLES = Path(__file__).parent / "doubles"
GO, FINISH, FAULT = range(3)  # the actions of the toys


class Shows(gymnasium.Env):
    """Always observes `value`."""

    def __init__(self, space, value, actions=None, info=None):
        self.observation_space, self.action_space = space, actions or gymnasium.spaces.Discrete(2)
        self.value, self.info, self.actions_taken = value, info or {}, []

    def reset(self, *, seed=None, options=None):
        return self.value, self.info

    def step(self, action):
        self.actions_taken.append(action)
        return self.value, 0.0, False, False, self.info


def simulate(env, *, evaluation=False, labels=(), **flags):
    """One simulator in this process, from an ID or a function, at the start of an episode."""
    source = {"env_name": "function:test", "env_function": env} if callable(env) else {"env_name": env}
    simulator = make_gym_simulator(Blueprint(EnvironmentOptions("gym", **source, **flags), evaluation, labels))
    simulator.reset(0)
    return simulator


def step(environments, *actions):
    return environments.step(np.array(actions, np.int32))


def descendants(pid=None):
    return psutil.Process(pid).children(recursive=True)


def survivors(processes, seconds=10):
    """Those that still run after a while. A zombie only waits for init to notice it."""

    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (left := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return left
