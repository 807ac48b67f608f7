"""The default flags on a task that is built to trip them."""

import numpy as np
import pytest

from config.configuration import resolve
from environment.interface import WAIT, Environments, Step
from environment.spec import EnvironmentSpec, Kind, Part
from experiment.scoring import play_episodes
from train.optionzero.agent import OptionZeroWorker
from train.optionzero.player import OptionZeroPlayer
from train.optionzero.replay import Replay
from train.runtime import Runtime

STEPS = 12_000


class Signposts(Environments):
    """Each of three steps shows which of three ways is right, and bars a wrong one. Only the time-out pays.

    So a blind option scores by chance. The sign is a small change in a large number, beside a larger one of noise.
    """

    def __init__(self, count, prize):
        parts = {"sign": Part(Kind.VECTOR, (4,)), "open": Part(Kind.VECTOR, (3,), in_unit_range=True)}
        self.spec = EnvironmentSpec(parts, ("left", "ahead", "right"), 1.0, action_mask="open")
        self.count, self._prize, self._rng = count, prize, np.random.default_rng(count)

    def reset(self):
        self._clock, self._found = np.zeros((2, self.count))
        return self._draw()

    def _draw(self):
        self._right = self._rng.integers(3, size=self.count)
        self._barred = (self._right + self._rng.integers(1, 3, self.count)) % 3
        return self._show()

    def _show(self):
        shown, noise = np.zeros(self.count, self.spec.observation_dtype), self._rng.normal(1e5, 1e3, self.count)
        shown["sign"] = np.column_stack([1e4 + self._right, noise, self._clock, self._found])
        shown["open"] = np.arange(3) != self._barred[:, None]
        return shown

    def step(self, actions):
        assert (actions != self._barred).all(), "an illegal action"
        self._clock += actions != WAIT
        self._found += actions == self._right
        over, never, final = self._clock == 3, np.zeros(self.count, bool), self._draw()
        rewards = np.float32(self._prize * self._found * over)
        self._clock[over] = self._found[over] = 0
        return Step(self._show(), rewards, never, over, never, final_observations=final if over.any() else None)

    def picture(self, index):
        raise NotImplementedError


@pytest.mark.parametrize("prize", [1e-4, 1e4])
def test_they_learn_it_at_any_scale_and_leave_options_that_go_wrong(prize):
    config = resolve({"agent": "optionzero", "env_type": "gym", "env_name": "Signposts-v0", "env_profile": "vectors"})
    games, runtime = Signposts(config.run.envs_per_worker, prize), Runtime("cpu", "float32", 0)
    worker, steps = OptionZeroWorker(runtime, config, games, Replay(config.agent, games.spec, config.run.gamma), 0), 0
    while steps < STEPS:
        steps += worker.work(steps / STEPS).steps
    player = OptionZeroPlayer(config, games.spec, 100, 0, "cpu", "agent")
    player.restore(runtime.state())

    scores = [episode.score / prize for episode in play_episodes(Signposts(100, prize), player, 100)]

    assert np.mean(scores) > 2.8  # of 3; chance is 1.5
    assert player.statistics()["interrupted_share"] > 0.1
