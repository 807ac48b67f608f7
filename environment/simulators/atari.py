"""Atari games through ale-py, with the standard preprocessing but in colour."""

from dataclasses import replace
from typing import Any

import ale_py
import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import AtariPreprocessing

from environment.simulators.gym import Gym
from environment.simulators.simulator import Outcome
from options import EnvironmentOptions

_FRAMES_PER_STEP = 4
_MOST_NO_OPS = 30


class Atari(Gym):
    """An episode is a whole game. The ID decides on sticky actions: ALE/...-v5 has them."""

    def __init__(self, registered: EnvSpec, options: EnvironmentOptions) -> None:
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)  # before the first game prints its banner
        super().__init__(registered, options)
        self.spec = replace(
            self.spec, steps_per_second=60 / _FRAMES_PER_STEP, clip_rewards=True, counters=("lives_lost",)
        )
        self._ale = self._env.get_wrapper_attr("ale")

    def step(self, action: int) -> Outcome:
        lives = self._ale.lives()
        outcome = super().step(action)
        return outcome._replace(counters=(max(lives - self._ale.lives(), 0),))

    def _make(self, registered: EnvSpec, options: EnvironmentOptions, **settings: Any) -> gymnasium.Env:
        if options.episode_length:
            settings["max_num_frames_per_episode"] = None
        # The wrapper skips frames, since it needs the last two of them; so the game must not skip as well.
        game = super()._make(registered, options, frameskip=1, obs_type="rgb", **settings)
        has_no_op = game.get_wrapper_attr("get_action_meanings")()[0] == "NOOP"
        return AtariPreprocessing(
            game,
            noop_max=_MOST_NO_OPS if has_no_op else 0,
            frame_skip=_FRAMES_PER_STEP,
            screen_size=options.frame_size,
            grayscale_obs=False,
        )
