import json

import numpy as np
import pytest

from config.configuration import resolve
from environment.factory import make_environments
from environment.interface import WAIT
from errors import UserError
from train.optionzero.player import OptionZeroPlayer
from viewer.diagnostics import read_diagnostics

FLAGS = {"agent": "optionzero", "max_option_length": 3, "episode_length": 7, "simulations": 16}
CONFIG = resolve(FLAGS | {"commit_to_options": True, "search": "puct"})
UP, DOWN, LEFT, RIGHT = range(4)


class Game:
    """Two GridWorlds, and a player whose heads are sure of the option right, right, up."""

    def __init__(self):
        self.environments = make_environments(CONFIG.environment, 2, 0, evaluation=True)
        self.player = OptionZeroPlayer(CONFIG, self.environments.spec, 2, 0, "cpu", "agent")
        biases = {"policy": 20 * np.eye(4)[RIGHT], "option": 20 * np.eye(5)[[RIGHT, UP]].ravel()}
        weights = self.player._inference.runtime.state()
        self.player.restore(weights | {f"global/{head}/logits/bias": bias for head, bias in biases.items()})
        self.observations = self.environments.reset()

    def step(self, first=None):
        """Returns what the player chose in both games; the first game does `first` instead, if given."""
        chosen = self.player.act(self.observations)
        actions = np.array([chosen[0] if first is None else first, chosen[1]], np.int32)
        step = self.environments.step(actions)
        self.player.observe(actions, step)
        self.observations = step.observations
        return chosen.tolist()


def test_options_are_played_out_shown_and_counted():
    game, shown = Game(), []
    for action in [RIGHT, RIGHT, UP, RIGHT, RIGHT, UP, RIGHT] * 2:  # the time limit cuts the third option
        assert game.step() == [action, action]
        shown.append(read_diagnostics(game.player.diagnostics()))

    assert [diagnostics.position for diagnostics in shown] == [0, 1, 2, 0, 1, 2, 0] * 2
    diagnostics = shown[-1]
    assert diagnostics.move == diagnostics.option == (RIGHT, RIGHT, UP)
    np.testing.assert_allclose(diagnostics.option_rows, np.eye(5)[[RIGHT, RIGHT, UP]], atol=1e-6)
    assert diagnostics.primitive_visits.sum() + diagnostics.option_visits == 16 == diagnostics.tree.evaluated.sum() - 1
    assert diagnostics.tree.visits[diagnostics.tree.option_ends[0]] == diagnostics.option_visits
    statistics = json.loads(json.dumps(game.player.statistics()))
    assert statistics["decisions_per_episode"] == 3
    assert statistics["move_length_shares"] == {"1": 0, "2": 0, "3": 1}
    assert statistics["commonest_options"] == {"right-right-up": 1}
    depths = [0]
    for parent in diagnostics.tree.parents[1:]:
        depths.append(depths[parent] + 1)
    assert (
        statistics["mean_tree_depth"] == statistics["median_tree_depth"] == statistics["max_tree_depth"] == max(depths)
    )


def test_waiting_holds_an_option_and_another_action_drops_it():
    game = Game()
    assert [game.step(first)[0] for first in (None, WAIT, None, DOWN)] == [RIGHT, RIGHT, RIGHT, UP]
    assert (read_diagnostics(game.player.diagnostics()).move, read_diagnostics(game.player.diagnostics()).position) == (
        (DOWN,),
        0,
    )
    assert [game.step()[0] for _ in range(3)] == [RIGHT, RIGHT, UP]


def test_there_is_no_surprise_policy():
    with pytest.raises(UserError, match="UNREAL"):
        OptionZeroPlayer(CONFIG, None, 1, 0, "cpu", "surprise")
