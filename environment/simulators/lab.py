"""DeepMind Lab through its `deepmind_lab` module, with the actions and timing of the UNREAL paper."""

import numpy as np

from environment.simulators.observations import resize
from environment.simulators.simulator import Outcome, Simulator
from environment.spec import EnvironmentSpec, frames_of
from errors import UserError
from options import EnvironmentOptions

_FRAMES_PER_SECOND = 60
_FRAMES_PER_STEP = 4
_VIEW = "RGB_INTERLEAVED"
_ACTIONS = {  # look sideways, look up, strafe, move, fire, jump, crouch
    "look left": (-20, 0, 0, 0, 0, 0, 0),
    "look right": (20, 0, 0, 0, 0, 0, 0),
    "strafe left": (0, 0, -1, 0, 0, 0, 0),
    "strafe right": (0, 0, 1, 0, 0, 0, 0),
    "forward": (0, 0, 0, 1, 0, 0, 0),
    "back": (0, 0, 0, -1, 0, 0, 0),
}
_CONTROLS = np.array(list(_ACTIONS.values()), np.intc)  # rows are contiguous; Lab silently misreads any that is not
_STAND_STILL = np.zeros(7, np.intc)


class Lab(Simulator):
    def __init__(self, options: EnvironmentOptions) -> None:
        try:
            import deepmind_lab
        except ModuleNotFoundError as error:
            if error.name != "deepmind_lab":
                raise
            raise UserError(
                "--env_type=lab needs the deepmind_lab module, which is not on PyPI: build it from "
                "https://github.com/google-deepmind/lab (see docs/simulators.md), or use the built-in maze, "
                "which needs nothing: --env_type=maze --env_name=maze_random_goal_01"
            ) from None
        self._size = options.frame_size
        self.spec = EnvironmentSpec(frames_of(self._size), tuple(_ACTIONS), _FRAMES_PER_SECOND / _FRAMES_PER_STEP)
        side = str(self._size + -self._size % 4)  # Lab draws only multiples of 4
        config = {
            "fps": str(_FRAMES_PER_SECOND),
            "width": side,
            "height": side,
            "minimalUI": "true",
            "appendCommand": "+set net_enabled 0",  # or it listens for players on every interface
        }
        if options.episode_length:  # a second to spare, so that the host's count comes first
            config["episodeLengthSeconds"] = str(int(options.episode_length / self.spec.steps_per_second) + 2)
        try:
            self._lab = deepmind_lab.Lab(options.env_name, [_VIEW], config=config)
        except RuntimeError as error:
            raise UserError(f"DeepMind Lab could not load the level {options.env_name!r}: {error}") from None
        self._time_limit = self._read_time_limit()

    def reset(self, seed: int | None) -> None:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._lab.reset(seed=int(self._random.integers(2**31)))  # NumPy's integers are refused
        self._lab.step(_STAND_STILL, num_steps=1)  # or the first frame may still show the last episode

    def step(self, action: int) -> Outcome:
        reward = self._lab.step(_CONTROLS[action], num_steps=_FRAMES_PER_STEP)
        ended = not self._lab.is_running()
        timed_out = self._lab.num_steps() >= self._time_limit
        return Outcome(reward, terminated=ended and not timed_out, truncated=ended and timed_out)

    def observe(self) -> np.ndarray:
        return resize(self.picture(), self._size)

    def picture(self) -> np.ndarray:
        return self._lab.observations()[_VIEW]

    def close(self) -> None:
        self._lab.close()

    def _read_time_limit(self) -> float:
        """In frames. Lab does not say why an episode ended, so an end before this is taken as the level's own."""
        try:
            seconds = self._lab.read_property("params.episodeLengthSeconds")
        except KeyError:
            return 0  # a level that does not tell: nearly all end by time-out
        return np.inf if seconds == "false" else float(seconds) * _FRAMES_PER_SECOND
