"""Atari games through ale-py, with the standard preprocessing but in colour."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ale_py
import gymnasium
import numpy as np
from gymnasium.wrappers import AtariPreprocessing, TransformObservation

from environment.simulators.gym import Gym
from environment.simulators.protocol import Blueprint
from environment.simulators.simulator import Outcome
from environment.spec import LIVES_LOST
from errors import UserError

_FRAMES_PER_STEP = 4
_MOST_NO_OPS = 30
_SERVING_STEPS = 2  # sticky actions can swallow one


class Atari(Gym):
    """Any environment with the emulator inside, whatever its ID and wrappers.

    Games such as Breakout stand still until FIRE is pressed, which a greedy policy may never do. So in evaluation
    FIRE replaces the first actions of each life.
    """

    def __init__(self, env: gymnasium.Env, blueprint: Blueprint) -> None:
        self._ale = env.get_wrapper_attr("ale")
        self._fire: int | None = None
        super().__init__(env, blueprint)
        self.spec = replace(
            self.spec, steps_per_second=60 / _FRAMES_PER_STEP, clip_rewards=True, counters=(LIVES_LOST,)
        )
        if blueprint.evaluation and "FIRE" in self.spec.action_names:
            self._fire = self.spec.action_names.index("FIRE")

    def reset(self, seed: int | None) -> None:
        super().reset(seed)
        self._steps_of_life = 0

    def step(self, action: int) -> Outcome:
        if self._fire is not None and self._steps_of_life < _SERVING_STEPS:
            action = self._fire
        lives = self._ale.lives()
        outcome = super().step(action)
        lost = max(lives - self._ale.lives(), 0)
        self._steps_of_life = 0 if lost else self._steps_of_life + 1
        return outcome._replace(counters=(lost,))


def silence_banner() -> None:
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


def make_preprocessed(
    make: Callable[..., gymnasium.Env], frame_size: int, obs_type: str, frameskip: Any
) -> gymnasium.Env:
    """An episode is a whole game. The ID decides on sticky actions: ALE/...-v5 has them."""
    frameskip = _FRAMES_PER_STEP if frameskip is None else frameskip
    if obs_type not in ("rgb", "grayscale", "ram") or not isinstance(frameskip, int) or frameskip < 1:
        raise UserError("Atari's obs_type is rgb, grayscale or ram, and its frameskip a whole number above 0")
    # The wrapper skips frames, since it needs the last two of them; so the game must not skip as well.
    # It reads those two from the emulator, so the game is spared a picture of every frame.
    game = gymnasium.Wrapper(make(frameskip=1, obs_type="ram"))
    ale = game.get_wrapper_attr("ale")
    game.observation_space = gymnasium.spaces.Box(0, 255, (*ale.getScreenDims(), 3), np.uint8)
    has_no_op = game.get_wrapper_attr("get_action_meanings")()[0] == "NOOP"
    game = AtariPreprocessing(
        game,
        noop_max=_MOST_NO_OPS if has_no_op else 0,
        frame_skip=frameskip,
        screen_size=frame_size,
        grayscale_obs=obs_type != "rgb",
    )
    if obs_type != "ram":
        return game
    return TransformObservation(game, lambda _: ale.getRAM(), gymnasium.spaces.Box(0, 255, (128,), np.uint8))
