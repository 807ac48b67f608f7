"""ViZDoom's scenarios. Each one runs an engine process under its host."""

import contextlib
import signal
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import vizdoom
from gymnasium.envs.registration import EnvSpec

from environment.simulators.gym import Gym
from environment.simulators.protocol import TRAINER_SIGNALS
from environment.simulators.simulator import Outcome
from options import EnvironmentOptions

_TICS_PER_STEP = 4
# These pay hundreds an episode, at which size the value loss drowns all others. The rest pay about 1 an event.
_PAID_IN_HUNDREDS = ("basic", "deadly_corridor", "health_gathering", "take_cover")


class Doom(Gym):
    shows_final_observation = False  # it ends on a black frame

    def __init__(self, registered: EnvSpec, options: EnvironmentOptions) -> None:
        # ViZDoom and its engine install handlers that quit, so only a block keeps these signals from them.
        signal.pthread_sigmask(signal.SIG_BLOCK, TRAINER_SIGNALS)
        super().__init__(registered, options)
        scenario: Any = self._env.unwrapped
        self._game = scenario.game
        path = self._game.get_doom_scenario_path()
        self.spec = replace(
            self.spec,
            steps_per_second=vizdoom.DEFAULT_TICRATE / scenario.frame_skip,
            reward_scale=0.01 if Path(path).name.startswith(_PAID_IN_HUNDREDS) else 1.0,
        )
        if options.episode_length:
            self._game.set_episode_timeout(0)
        if path:  # the engine starts in another folder
            self._game.set_doom_scenario_path(str(Path(path).absolute()))

    def reset(self, seed: int | None) -> None:
        if self._game.is_running():
            super().reset(seed)
        else:
            with contextlib.chdir(tempfile.mkdtemp()):  # the engine leaves files where it starts
                super().reset(seed)

    def step(self, action: int) -> Outcome:
        reward, finished, timed_out, _ = super().step(action)
        return Outcome(reward, terminated=finished and not timed_out, truncated=timed_out)  # ViZDoom sets both

    def _make(self, registered: EnvSpec, options: EnvironmentOptions, **settings: Any) -> gymnasium.Env:
        settings |= {"frame_skip": _TICS_PER_STEP, "render_mode": None}  # render() adds depth and map views
        if options.frame_size <= 120:
            settings["screen_resolution"] = vizdoom.ScreenResolution.RES_160X120
        return super()._make(registered, options, **settings | registered.kwargs)

    def _action_names(self) -> list[str]:
        scenario: Any = self._env.unwrapped
        buttons = np.array([button.name for button in scenario.game.get_available_buttons()])
        presses = scenario.button_map if scenario.max_buttons_pressed else self._actions
        if len(presses) != len(self._actions) or scenario.num_delta_buttons:  # a wrapper has changed the actions
            return super()._action_names()
        return ["+".join(buttons[np.flatnonzero(pressed)]) or "NOOP" for pressed in presses]
