"""A trained agent of either kind, as people call it from Python."""

import os
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from config.configuration import Config
from environment.spec import EnvironmentSpec
from record.checkpoints import Checkpoint
from train.agent import PolicyOutput
from train.agents import make_inference
from train.policy_inputs import checked_count, checked_like, checked_observations, checked_state

if TYPE_CHECKING:
    import gymnasium

    from environment.simulators.wrapper import AsTheAgentSees


class Policy:
    """Steps any number B of environments at once. It remembers nothing of them: the caller carries the state."""

    def __init__(self, config: Config, spec: EnvironmentSpec, checkpoint: Checkpoint, seed: int, device: str) -> None:
        self.spec = spec
        self._config, self._checkpoint, self._seed = config, checkpoint, seed
        self._inference = make_inference(config, spec, seed, device)
        self._inference.runtime.restore(checkpoint.arrays)
        self._lock = threading.Lock()  # the network's functions are for one thread at a time

    def initial_state(self, count: int) -> dict[str, np.ndarray]:
        """The state of `count` environments before their first step. Each array has a row for each."""
        return self._inference.initial_state(checked_count(count))

    def step(
        self,
        observations: Any,
        state: Mapping[str, ArrayLike],
        last_rewards: ArrayLike | None = None,
        starts: ArrayLike | None = None,
    ) -> PolicyOutput:
        """Chooses an action in each environment, and changes none of its arguments.

        observations  [B, ...], a dict of such arrays, or a list of B observations
        state         `initial_state(B)` at first, and then the `.state` of the last step
        last_rewards  [B]; the raw rewards that came with these observations, which UNREAL sees. By default 0
        starts        [B] bool; true where the observation is the first of an episode, which resets that row's state
        """
        observations = checked_observations(self.spec, observations)
        initial, zeros = self.initial_state(len(observations)), np.zeros(len(observations), np.float32)
        state = checked_state(state, initial)
        rewards = zeros if last_rewards is None else checked_like("last_rewards", last_rewards, zeros)
        if starts is not None:
            state = restarted(state, initial, checked_like("starts", starts, zeros.astype(bool)), np.where)
        with self._lock:
            output = self._inference.step(observations, state, rewards)
        # The state shares memory with the other outputs, which are the caller's to change.
        return output._replace(state={name: np.array(rows) for name, rows in output.state.items()})

    def wrap(self, env: gymnasium.Env) -> AsTheAgentSees:
        """A Gymnasium environment whose observations `step` takes, and which takes the actions that `step` returns."""
        from environment.simulators.wrapper import AsTheAgentSees

        return AsTheAgentSees(env, self._config.environment, self.spec)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Writes a SavedModel into a new or empty folder. It needs only TensorFlow; see docs/python.md."""
        from train.export import export

        export(self._config, self.spec, self._checkpoint, self._seed, path)

    def __repr__(self) -> str:
        return f"<Policy: {self._config.run.agent} after {self._checkpoint.step:,} steps; {self.spec.summary()}>"


def restarted(state: Mapping[str, Any], initial: Mapping[str, Any], starts: Any, where: Callable[..., Any]) -> dict:
    """`state` with the rows of `initial` where [B] `starts` is true. `where` is NumPy's or TensorFlow's."""
    return {name: where(starts[(..., *[None] * (len(x.shape) - 1))], x, state[name]) for name, x in initial.items()}
