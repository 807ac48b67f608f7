"""Small Gymnasium environments, as a user would write them, some with faults."""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

GO, FINISH, FAULT = range(3)


def _raise():
    raise KeyError("the toy broke")


def _hang():
    if marker := os.environ.get("TOY_HANGING"):
        Path(marker).touch()
    ctypes.PyDLL(None).sleep(600)  # with the GIL held, as in a hung engine


FAULTS = {
    "Raises": _raise,
    "Segfaults": lambda: signal.raise_signal(signal.SIGSEGV),
    "Exits": lambda: os._exit(3),
    "Quits": lambda: sys.exit("enough"),
    "Hangs": _hang,
    "PaysNaN": lambda: np.nan,
    "Dawdles": lambda: time.sleep(0.2),
}


class Counter(gymnasium.Env):
    """Observes [steps taken, a random number for the episode]. Its actions start at 5, and each pays its number."""

    observation_space = spaces.Box(0, np.inf, (2,), np.float64)
    action_space = spaces.Discrete(3, start=5)

    def __init__(self, fault=None):
        assert "tensorflow" not in sys.modules
        self._fault = FAULTS.get(fault, lambda: None)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._steps, self._tag = 0, self.np_random.random()
        return self._observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        extra = (action == 5 + FAULT and self._fault()) or 0
        self._steps += 1
        return self._observe(), float(action) + extra, action == 5 + FINISH, False, {}

    def _observe(self):
        return np.array([self._steps, self._tag])


class Screen(Counter):
    """A grey image, channels first, in a dict. It prints, and breaks in each episode after TOY_BREAKS_AT steps."""

    observation_space = spaces.Dict(view=spaces.Box(0, 255, (1, 20, 30), np.uint8), fuel=spaces.Discrete(3))

    def step(self, action):
        if str(self._steps) == os.environ.get("TOY_BREAKS_AT"):
            _raise()
        return super().step(5)

    def close(self):
        print("a toy says goodbye")

    def _observe(self):
        return {"view": np.full((1, 20, 30), 100 + 10 * self._steps, np.uint8), "fuel": 1}


class BadPainter(Counter):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(self, fault, render_mode=None):
        super().__init__(fault)
        self.render_mode = render_mode

    def render(self):
        self._fault()


class Switches(Counter):
    action_space = spaces.MultiDiscrete([2, 3], start=[1, 0])

    def step(self, action):
        assert self.action_space.contains(action)
        return self._observe(), 10.0 * action[0] + action[1], False, False, {}


class Keyboard(Counter):
    action_space = spaces.MultiBinary(40)


class NeverResets(Counter):
    def reset(self, *, seed=None, options=None):
        return _raise() if seed else super().reset(seed=seed)  # but for the first look, whose seed is 0


gymnasium.register("Counter-v0", Counter, max_episode_steps=3)
gymnasium.register("Screen-v0", Screen, max_episode_steps=10)
gymnasium.register("Switches-v0", Switches)
gymnasium.register("Keyboard-v0", Keyboard)
gymnasium.register("NeverResets-v0", NeverResets)
for _name, _fault in FAULTS.items():
    gymnasium.register(f"{_name}-v0", Counter, kwargs={"fault": _name})
    gymnasium.register(f"{_name}AtStart-v0", _fault)
    gymnasium.register(f"{_name}InRender-v0", BadPainter, kwargs={"fault": _name})
