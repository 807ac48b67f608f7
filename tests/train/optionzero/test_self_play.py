from types import SimpleNamespace

import numpy as np
import pytest

from environment.interface import WAIT, Environments, Step
from environment.spec import EnvironmentSpec, Kind, Part
from search import Prediction, SearchRules, search
from train.optionzero.self_play import SelfPlay

MOVES = np.array([[0, 1, 0], [1, -1, -1], [0, 0, 0], [1, 1, 1], [1, 0, 1]], np.int32)


class Scripted(Environments):
    """Pays 2 a step. At its second step game 0 loses a life, 2 ends, 3 times out and 4 crashes."""

    spec = EnvironmentSpec({"x": Part(Kind.VECTOR, (1,))}, ("a", "b"), 1.0, clip_rewards=True, counters=("lives_lost",))
    count = 5

    def reset(self):
        self.clock = np.zeros(5, np.float32)
        return self.clock[:, None]

    def step(self, actions):
        moved = actions != WAIT
        self.clock = self.clock + moved
        lost, _, terminated, timed_out, crashed = np.eye(5, dtype=bool) & moved & (self.clock == 2)
        self.clock[terminated | timed_out | crashed] = 0
        rewards = 2 * moved.astype(np.float32)
        return Step(self.clock[:, None], rewards, terminated, timed_out | crashed, crashed, {"lives_lost": lost})

    def picture(self, index):
        raise NotImplementedError


@pytest.mark.parametrize(("raw_rewards", "reward"), [(False, 1), (True, 2)])
def test_options_run_until_they_or_their_episodes_end(raw_rewards, reward):
    root, added, last_moves = Prediction(*np.zeros((3, 5)), np.zeros((5, 2))), [], []

    def decide(games, observations, last):
        last_moves.append(last)
        return SimpleNamespace(moves=MOVES, root=root, result=search(root, lambda *_: root, SearchRules(2)))

    def add(decisions, previous):
        added.append((decisions, previous))
        return np.arange(10, 15)

    games = SelfPlay(Scripted(), SimpleNamespace(decide=decide), SimpleNamespace(add=add), 0.5, 3, raw_rewards)
    played = games.play()
    games.play()

    (first, _), (second, previous) = added
    assert played.steps == 3 + 1 + 2 + 2 + 2
    assert [(e.environment, e.score, e.counters["decisions_per_episode"]) for e in played.episodes] == [
        (2, 4, 1),
        (3, 4, 1),
    ]
    assert played.metrics["move_length"] == 13 / 5
    assert first.moves.tolist() == MOVES.tolist()
    assert first.rewards / reward == pytest.approx([1.75, 1, 1.5, 1.5, 1.5])
    assert first.terminated.tolist() == [False, False, True, False, False]
    assert first.life_lost.tolist() == [True, False, False, False, False]
    assert second.observations.ravel().tolist() == [3, 1, 0, 0, 0]
    assert previous.tolist() == [10, 11, -1, -1, -1]
    assert last_moves[1][:, 0].tolist() == [0, 1, -1, -1, -1]
