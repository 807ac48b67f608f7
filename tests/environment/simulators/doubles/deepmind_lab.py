"""A strict stand-in for DeepMind Lab's module: it fails wherever the real one does, and where that one goes wrong
in silence. A frame's first pixels tell what the engine was asked (see `Lab.observations`)."""

import math
import os
import signal

import numpy as np

# The level's time limit in seconds, the frame at which it ends by itself, and whether it has properties.
LEVELS = {
    "nav_maze_random_goal_01": (2, math.inf, True),
    "ends_early": (2, 41, True),
    "has_no_properties": (2, math.inf, False),
}
SETTINGS = {"fps", "width", "height", "minimalUI", "appendCommand", "episodeLengthSeconds"}
_instances = 0


class Lab:
    def __init__(self, level, observations, config=None):
        global _instances
        config = config or {}
        if not isinstance(observations, list) or not all(isinstance(value, str) for value in config.values()):
            raise TypeError("bad argument type for built-in operation")
        if level not in LEVELS:
            raise RuntimeError(f'Failed to init environment - "Level not found: {level}.lua"')
        if unknown := config.keys() - SETTINGS:
            raise RuntimeError(f'Failed to init environment - "Invalid setting: {unknown}"')
        self._shape = (int(config.get("height", 240)), int(config.get("width", 320)), 3)
        if self._shape[0] % 4 or self._shape[1] % 4:
            raise RuntimeError("Failed to apply setting - 'width' must be a positive multiple of 4")
        if observations != ["RGB_INTERLEAVED"]:
            raise ValueError(f"Unknown observation {observations}.")
        assert "+set net_enabled 0" in config.get("appendCommand", ""), "the engine would listen on UDP 27960"
        assert os.environ.get("LP_NUM_THREADS") == "0", "a fork would hang"
        _instances += 1
        assert _instances == 1, "instances share the GIL, and each leaks four descriptors"
        seconds, self._own_end, self._has_properties = LEVELS[level]
        self._seconds = config.get("episodeLengthSeconds", str(seconds))
        self._last_frame = min(float(self._seconds) * int(config.get("fps", 60)), self._own_end)
        self._running = self._closed = False
        self._episode = self._frames = self._seed = 0
        self._action = np.zeros(7, np.intc)

    def reset(self, episode=-1, seed=None):
        if self._closed:
            signal.raise_signal(signal.SIGSEGV)
        if type(seed) is not int:
            raise ValueError(f"'seed' must be int or None, was '{type(seed).__name__}'.")
        self._running, self._frames, self._seed = True, 0, seed % 2**31
        self._episode += 1
        return True

    def step(self, action, num_steps=1):
        if not isinstance(action, np.ndarray):
            raise TypeError("argument 1 must be numpy.ndarray")
        if not self._running:
            raise RuntimeError("Environment in wrong status to advance.")
        if action.shape != (7,):
            raise ValueError("action must have shape (7)")
        if action.dtype != np.intc:
            raise ValueError("action must have dtype np.intc")
        assert action.flags.c_contiguous, "the engine would misread this action"
        self._action = action.copy()
        self._frames += num_steps
        self._running = self._frames < self._last_frame
        return 1.0 if action[3] > 0 else 0.0

    def observations(self):
        """Red of row 0: the episode on show, frames, the seed's low byte, then the last action plus 100."""
        if not self._running:
            raise RuntimeError("Environment in wrong status for call to observations()")
        on_show = self._episode - (self._episode > 1 and self._frames == 0)  # stale until a step
        frame = np.zeros(self._shape, np.uint8)
        frame[0, :10, 0] = (on_show % 256, self._frames % 256, self._seed % 256, *self._action + 100)
        return {"RGB_INTERLEAVED": frame}

    def read_property(self, key):
        if key != "params.episodeLengthSeconds" or not self._has_properties:
            raise KeyError(f"'{key}' not found.")
        return self._seconds

    def is_running(self):
        return self._running

    def num_steps(self):
        return self._frames

    def close(self):
        self._running, self._closed = False, True

    def __reduce__(self):
        raise TypeError("cannot pickle 'deepmind_lab.Lab' object")
