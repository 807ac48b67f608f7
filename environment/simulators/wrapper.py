"""A caller's own Gymnasium environment, read in this process as a trained agent's were in training."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from environment.simulators.actions import Actions
from environment.simulators.gym import Gym
from environment.simulators.protocol import Blueprint
from environment.spec import EnvironmentSpec, Kind, Part, fitting_spec
from errors import UserError
from options import EnvironmentOptions


class AsTheAgentSees(gymnasium.Wrapper):
    """Its observation is the agent's one array, or a dict of its parts. Its action is a plain index.

    As in training, it plays one step at first, to see what the spaces do not tell.
    """

    def __init__(self, env: gymnasium.Env, options: EnvironmentOptions, trained: EnvironmentSpec) -> None:
        if not isinstance(env, gymnasium.Env):
            raise UserError(
                f"expected one gymnasium.Env, not {type(env).__name__}; for a vector environment, wrap each of its own"
            )
        super().__init__(env)
        name, generator = env.spec.id if env.spec else type(env.unwrapped).__name__, env.np_random
        self._reader = _Reader(env, Blueprint(replace(options, env_name=name, episode_length=0)))
        env.np_random = generator  # that step was seeded, and the caller's episodes must not follow from it
        fitting_spec(trained, self._reader.spec, name)
        self._actions, self._names = Actions(env.action_space), list(trained.observations)
        boxes = {name: _box(part) for name, part in trained.observations.items()}
        self.observation_space = spaces.Dict(boxes) if len(boxes) > 1 else boxes[self._names[0]]
        self.action_space = spaces.Discrete(trained.action_count)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self.read(observation, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        index = np.asarray(action)
        if index.size != 1 or index.dtype.kind not in "iu" or not 0 <= index.item() < len(self._actions.values):
            raise UserError(f"expected one action from 0 to {len(self._actions.values) - 1}, not {action!r:.60}")
        observation, reward, terminated, truncated, info = self.env.step(self._actions.value(index.item()))
        return self.read(observation, info, terminated or truncated), reward, terminated, truncated, info

    def read(self, observation: Any, info: Mapping[str, Any] | None = None, ended: bool = False) -> Any:
        """One raw observation, such as a recorded one, in the agent's form. `info` may hold its action mask."""
        parts = self._reader.spec.split(self._reader.read(observation, info or {}, ended)).values()
        arrays = {name: np.array(part) for name, part in zip(self._names, parts, strict=True)}
        return arrays if len(arrays) > 1 else arrays[self._names[0]]


class _Reader(Gym):
    def read(self, observation: Any, info: Mapping[str, Any], ended: bool) -> np.ndarray:
        self._observation, self._info, self._ended = observation, info, ended
        return np.asarray(self.observe(), self.spec.observation_dtype)


def _box(part: Part) -> spaces.Space:
    if part.dtype == "float32":
        return spaces.Box(-np.inf, np.inf, part.shape, np.float32)
    most = part.symbol_count - 1 if part.kind == Kind.SYMBOLS else 1 if part.in_unit_range else 255
    return spaces.Box(0, most, part.shape, np.dtype(part.dtype).type)
