"""Any Gymnasium environment with discrete actions."""

import inspect
import itertools
import math
import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator

from environment.simulators.observations import find_image, flatten, plain_picture, resize
from environment.simulators.simulator import Outcome, Simulator
from environment.spec import EnvironmentSpec, Kind, Part, frames_of
from errors import UserError
from options import EnvironmentOptions

MOST_COMBINATIONS = 256  # of a MultiDiscrete or MultiBinary space; each becomes one action
_USUAL_STEPS_PER_SECOND = 15


class Gym(Simulator):
    def __init__(self, registered: EnvSpec, options: EnvironmentOptions) -> None:
        self._id, self._size = registered.id, options.frame_size
        self._env = self._make(registered, options)
        self._actions = _list_actions(self._id, self._env.action_space)
        self._space = self._env.observation_space
        self._image = find_image(self._space)
        if not self._image and not self._space.is_np_flattenable:
            raise UserError(f"{self._id} observes {self._space}, which holds no image and is no vector of fixed size")
        self._can_render = self._env.render_mode == "rgb_array"
        self._observation: Any = None
        self.spec = EnvironmentSpec(
            observations=frames_of(self._size)
            if self._image
            else {"vector": Part(Kind.VECTOR, (spaces.flatdim(self._space),))},
            action_names=tuple(self._action_names()),
            steps_per_second=self._env.metadata.get("render_fps") or _USUAL_STEPS_PER_SECOND,
        )

    def reset(self, seed: int | None) -> None:
        self._observation, _ = self._env.reset(seed=seed)

    def step(self, action: int) -> Outcome:
        self._observation, reward, terminated, truncated, _ = self._env.step(self._actions[action])
        return Outcome(float(reward), terminated, truncated)

    def observe(self) -> np.ndarray:
        if self._image:
            return resize(self._image.read(self._observation), self._size)
        return flatten(self._space, self._observation)

    def picture(self) -> np.ndarray:
        if self._can_render:
            try:
                drawing = np.asarray(self._env.render(), np.uint8)
                return drawing[..., [0, 1, 2]].reshape(*drawing.shape[:2], 3)
            except Exception as error:  # a missing drawing library is no reason to lose the episode
                print(f"warning: {self._id} cannot render ({error!r}); showing its observation", file=sys.stderr)
                self._can_render = False
        return self._image.read(self._observation) if self._image else plain_picture(self.observe())

    def close(self) -> None:
        self._env.close()

    def _make(self, registered: EnvSpec, options: EnvironmentOptions, **settings: Any) -> gymnasium.Env:
        try:
            if _draws_arrays(registered):
                settings.setdefault("render_mode", "rgb_array")
            return gymnasium.make(registered, max_episode_steps=-1 if options.episode_length else None, **settings)
        except gymnasium.error.DependencyNotInstalled as error:
            raise UserError(f"{self._id}: {error}") from None

    def _action_names(self) -> list[str]:
        if self._env.has_wrapper_attr("get_action_meanings"):
            names = self._env.get_wrapper_attr("get_action_meanings")()
            if len(names) == len(self._actions):  # a wrapper may have changed the actions
                return [str(name) for name in names]
        return [f"action {action}" for action in self._actions]


def _draws_arrays(registered: EnvSpec) -> bool:
    entry_point = registered.entry_point
    creator = load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
    metadata = getattr(creator, "metadata", None)
    if not callable(creator) or not isinstance(metadata, dict) or "rgb_array" not in metadata.get("render_modes", ()):
        return False
    parameters = inspect.signature(creator).parameters.values()
    return any(one.name == "render_mode" or one.kind is one.VAR_KEYWORD for one in parameters)


def _list_actions(name: str, space: spaces.Space) -> list[Any]:
    """What to pass to the environment for each of the agent's actions."""
    if isinstance(space, spaces.Discrete):
        return list(range(int(space.start), int(space.start + space.n)))
    if isinstance(space, spaces.MultiBinary):
        choices = [range(2)] * math.prod(space.shape)
    elif isinstance(space, spaces.MultiDiscrete):
        choices = [range(start, start + n) for start, n in zip(space.start.flat, space.nvec.flat, strict=True)]
    else:
        parts = space.values() if isinstance(space, spaces.Dict) else [space]
        is_continuous = any(isinstance(part, spaces.Box) for part in parts)
        kind = "continuous actions" if is_continuous else f"a {type(space).__name__} of actions"
        raise UserError(f"{name} has {kind}, and the agents need discrete ones (Discrete, MultiDiscrete, MultiBinary)")
    if (count := math.prod(map(len, choices))) > MOST_COMBINATIONS:
        raise UserError(
            f"{name} has {count:,} combinations of actions, and the limit is {MOST_COMBINATIONS}; "
            "wrap it to offer a Discrete choice of the useful ones"
        )
    return [np.array(choice, space.dtype).reshape(space.shape) for choice in itertools.product(*choices)]
