"""ViZDoom's scenarios. Each one runs an engine process under its host."""

import contextlib
import signal
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import vizdoom
from vizdoom import GameVariable

from environment.simulators.gym import Gym
from environment.simulators.protocol import TRAINER_SIGNALS, Blueprint
from environment.simulators.simulator import Outcome
from environment.spec import Label

_TICS_PER_STEP = 4
# These pay hundreds an episode, at which size the value loss drowns all others. The rest pay about 1 an event.
_PAID_IN_HUNDREDS = ("basic", "deadly_corridor", "health_gathering", "take_cover")
_DEPTH_COLUMNS, _HEADINGS = 8, 12
_VARIABLES = {"health": GameVariable.HEALTH, "ammo": GameVariable.SELECTED_WEAPON_AMMO, "kills": GameVariable.KILLCOUNT}
_LABELS = {
    "depth": Label((_DEPTH_COLUMNS,)),  # along the horizon from the left; logarithmic, from 0 to 1
    "position": Label((2,)),  # in the map's units
    "heading": Label((), _HEADINGS),
    **dict.fromkeys(_VARIABLES, Label(())),
}


class Doom(Gym):
    shows_final_observation = False  # it ends on a black frame

    def __init__(self, env: gymnasium.Env, blueprint: Blueprint) -> None:
        # ViZDoom and its engine install handlers that quit, so only a block keeps these signals from them.
        signal.pthread_sigmask(signal.SIG_BLOCK, TRAINER_SIGNALS)
        scenario: Any = env.unwrapped
        self._game = scenario.game
        if blueprint.options.episode_length:
            self._game.set_episode_timeout(0)
        if "depth" in blueprint.labels:
            self._game.set_depth_buffer_enabled(True)
        if path := self._game.get_doom_scenario_path():  # the engine starts in another folder
            self._game.set_doom_scenario_path(str(Path(path).absolute()))
        super().__init__(env, blueprint)
        self.spec = replace(
            self.spec,
            steps_per_second=vizdoom.DEFAULT_TICRATE / scenario.frame_skip,
            reward_scale=0.01 if Path(path).name.startswith(_PAID_IN_HUNDREDS) else 1.0,
        )

    def reset(self, seed: int | None) -> None:
        if self._game.is_running():
            super().reset(seed)
        else:
            with contextlib.chdir(tempfile.mkdtemp()):  # the engine leaves files where it starts
                super().reset(seed)

    def step(self, action: int) -> Outcome:
        reward, finished, timed_out, _ = super().step(action)
        return Outcome(reward, terminated=finished and not timed_out, truncated=timed_out)  # ViZDoom sets both

    def labels(self) -> Mapping[str, Any]:
        own = {name: self._label(name) for name in self.spec.labels if name in _LABELS}
        return {**super().labels(), **own}

    def _label(self, name: str) -> Any:
        read = self._game.get_game_variable
        if name == "depth":
            depths = self._game.get_state().depth_buffer  # [H, W] uint8
            columns = (2 * np.arange(_DEPTH_COLUMNS) + 1) * depths.shape[1] // (2 * _DEPTH_COLUMNS)
            return np.log1p(depths[len(depths) // 2, columns], dtype=np.float32) / np.log(256)
        if name == "position":
            return read(GameVariable.POSITION_X), read(GameVariable.POSITION_Y)
        if name == "heading":
            return int(read(GameVariable.ANGLE) / 360 * _HEADINGS) % _HEADINGS
        return read(_VARIABLES[name])

    def _offered_labels(self, infos: list[Any]) -> dict[str, Label]:
        return super()._offered_labels(infos) | _LABELS

    def _action_names(self) -> list[str]:
        scenario: Any = self._env.unwrapped
        buttons = np.array([button.name for button in scenario.game.get_available_buttons()])
        presses = scenario.button_map if scenario.max_buttons_pressed else self._actions.values
        if len(presses) != len(self._actions.values) or scenario.num_delta_buttons:  # a wrapper has changed the actions
            return super()._action_names()
        return ["+".join(buttons[np.flatnonzero(pressed)]) or "NOOP" for pressed in presses]


def default_arguments(frame_size: int) -> dict[str, Any]:
    arguments = {"frame_skip": _TICS_PER_STEP, "render_mode": None}  # render() adds depth and map views
    return arguments | ({"screen_resolution": vizdoom.ScreenResolution.RES_160X120} if frame_size <= 120 else {})
