"""A strict stand-in for DeepMind Lab's module: it fails wherever the real one does, and where that one goes wrong
in silence. A frame's first pixels tell what the engine was asked (see `Lab.observations`)."""

import math
import os
import signal
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Level(NamedTuple):
    seconds: float = 2  # its time limit; without a script, the engine's own is 150
    own_end: float = math.inf  # the frame at which it ends by itself
    settings: bool = True  # whether it reads its settings; if not, it ignores them, known or unknown
    script: bool = True  # whether it has the observations that Lab's Lua scripts add
    held_out: bool = False
    compile_seconds: float | None = None  # for a level that makes a map from each seed
    instruction_from: float = math.inf  # the frame


LEVELS = {
    "nav_maze_random_goal_01": Level(),
    "ends_early": Level(own_end=41),
    "fixed_clock": Level(settings=False),
    "fixed_clock_ends_early": Level(own_end=41, settings=False),
    "bare": Level(seconds=150, settings=False, script=False),
    "bare_ends_early": Level(seconds=math.inf, own_end=41, settings=False, script=False),
    "bare_ends_late": Level(seconds=math.inf, own_end=9041, settings=False, script=False),
    "contributed/dmlab30/rooms_test": Level(held_out=True),
    "contributed/dmlab30/lasertag_small": Level(),
    "contributed/psychlab/memory_suite_01/explore_goal_locations_train_small": Level(),
    "compiles": Level(compile_seconds=0),
    "compiles_slowly": Level(compile_seconds=1.5),
    "instructs": Level(instruction_from=9),
}
ENGINE_SETTINGS = {"fps", "width", "height", "minimalUI", "appendCommand"}
SCRIPT_SETTINGS = {"episodeLengthSeconds", "allowHoldOutLevels", "logLevel"}
VIEWS = {"RGB_INTERLEAVED", "RGBD_INTERLEAVED"}
SCRIPT_OBSERVATIONS = {"FRAMES_REMAINING_AT_60", "INSTR", "DEBUG.POS.TRANS", "DEBUG.POS.ROT", "VEL.TRANS"}
# The depth buffer from the left: the real engine's values for the sky and for walls about 16, 40, 117 and 250 away.
DEPTHS = [255, 190, 230, 247, 252, 252, 252, 252]
_runfiles = tempfile.TemporaryDirectory()
_instances = 0


def runfiles_path():
    for level in LEVELS:
        script = Path(_runfiles.name, "baselab", "game_scripts", "levels", f"{level}.lua")
        script.parent.mkdir(parents=True, exist_ok=True)
        script.touch()
    return _runfiles.name


class Lab:
    def __init__(self, level, observations, config=None, level_cache=None):
        global _instances
        self._config = config = config or {}
        if not isinstance(observations, list) or not all(isinstance(value, str) for value in config.values()):
            raise TypeError("bad argument type for built-in operation")
        if level == "engine_does_not_load":
            raise RuntimeError("Failed to connect RL API")
        if level not in LEVELS:
            raise RuntimeError(f'Failed to init environment - "Level not found: {level}.lua"')
        self._level, self._observations, self._cache = LEVELS[level], observations, level_cache
        if self._level.settings and (unknown := config.keys() - ENGINE_SETTINGS - SCRIPT_SETTINGS):
            raise RuntimeError(f'Failed to init environment - "Invalid setting: {unknown}"')
        if self._level.held_out and config.get("allowHoldOutLevels") != "true":
            raise RuntimeError('Failed to init environment - "add the setting "allowHoldOutLevels" = "true""')
        self._shape = (int(config.get("height", 240)), int(config.get("width", 320)))
        if self._shape[0] % 4 or self._shape[1] % 4:
            raise RuntimeError("Failed to apply setting - 'width' must be a positive multiple of 4")
        if unknown := set(observations) - VIEWS - (SCRIPT_OBSERVATIONS if self._level.script else set()):
            raise ValueError(f"Unknown observation '{min(unknown)}'.")
        assert "+set net_enabled 0" in config.get("appendCommand", ""), "the engine would listen on UDP 27960"
        assert os.environ.get("LP_NUM_THREADS") == "0", "a fork would hang"
        assert config["fps"] == "60"
        _instances += 1
        assert _instances == 1, "instances share the GIL, and each leaks four descriptors"
        seconds = config.get("episodeLengthSeconds") if self._level.settings else None
        self._time_limit = 60 * float(seconds or self._level.seconds)
        self._running = self._closed = False
        self._episode = self._frames = self._seed = self._compiled = 0
        self._action = np.zeros(7, np.intc)

    def reset(self, episode=-1, seed=None):
        if self._closed:
            signal.raise_signal(signal.SIGSEGV)
        if type(seed) is not int:
            raise ValueError(f"'seed' must be int or None, was '{type(seed).__name__}'.")
        self._running, self._frames, self._seed = True, 0, seed % 2**31
        self._episode += 1
        if self._level.compile_seconds is not None:
            self._load_map(f"maze_noaas_{self._seed}", f"{_runfiles.name}/maze.pk3")
        return True

    def _load_map(self, key, path):
        if self._config.get("logLevel", "INFO") == "INFO":
            print("Maze Generated:\n*****")
        if not (self._cache and self._cache.fetch(key, path)):
            time.sleep(self._level.compile_seconds)
            self._compiled += 1
            with zipfile.ZipFile(path, "w") as pk3:
                pk3.writestr("maze.bsp", key)
            if self._cache:
                self._cache.write(key, path)
        with zipfile.ZipFile(path) as pk3:
            assert pk3.read("maze.bsp").decode() == key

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
        self._frames += num_steps  # all of them, even if the episode ends at the first
        self._running = self._frames < min(self._time_limit, self._level.own_end)
        return 1.0 if action[3] > 0 else 0.0

    def observations(self):
        """Red of row 0: the episode on show, frames, the seed's low byte, the last action plus 100, the maps that
        were compiled, whether the level's own rectangles show, and whether depth was read."""
        if not self._running:
            raise RuntimeError("Environment in wrong status for call to observations()")
        on_show = self._episode - (self._episode > 1 and self._frames == 0)  # stale until a step
        rectangles = (
            self._config.get("minimalUI") != "true"
            or "+set cg_drawScriptRectanglesAlways 1" in self._config["appendCommand"]
        )
        extras = (self._compiled, rectangles, "RGBD_INTERLEAVED" in self._observations)
        view = np.zeros((*self._shape, 4), np.uint8)
        view[0, :13, 0] = (on_show % 256, self._frames % 256, self._seed % 256, *self._action + 100, *extras)
        view[..., 3] = np.take(DEPTHS, np.arange(self._shape[1]) * len(DEPTHS) // self._shape[1])
        everything = {
            "RGB_INTERLEAVED": view[..., :3].copy(),
            "RGBD_INTERLEAVED": view,
            "FRAMES_REMAINING_AT_60": np.array([(self._time_limit / 60 - self._frames / 60) * 60]),
            "INSTR": "red hat" if self._frames >= self._level.instruction_from else "",
            "DEBUG.POS.TRANS": np.array([250.0, -120.0 + 60 * self._frames, 25.125]),  # it moves north
            "DEBUG.POS.ROT": np.array([0.0, 100.0, 0.0]),
            "VEL.TRANS": np.array([320.0, -160.0, 0.0]),
        }
        return {name: everything[name] for name in self._observations}

    def is_running(self):
        return self._running

    def num_steps(self):
        return self._frames

    def close(self):
        self._running, self._closed = False, True

    def __reduce__(self):
        raise TypeError("cannot pickle 'deepmind_lab.Lab' object")
