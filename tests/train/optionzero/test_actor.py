from types import SimpleNamespace

import numpy as np
import pytest

from environment.interface import WAIT, Environments, Step
from environment.spec import EnvironmentSpec, Kind, Part
from search import Prediction, SearchRules, search
from tests.train.optionzero.replay_games import make_options
from train.optionzero.actor import Actor
from train.optionzero.planner import Plan

MOVES = np.array([[0, 1, 0], [1, -1, -1], [0, 0, 0], [1, 1, 1], [1, 0, 1], [0, 0, 1]], np.int32)


class Scripted(Environments):
    """Pays 2 a step. At its second step game 0 loses a life, 2 ends, 3 times out, 4 crashes and 5 bars action 1."""

    parts = {"clock": Part(Kind.VECTOR, (1,)), "mask": Part(Kind.VECTOR, (2,))}  # noqa: RUF012
    spec = EnvironmentSpec(parts, ("a", "b"), 1.0, clip_rewards=True, counters=("lives_lost",), action_mask="mask")
    count = 6

    def reset(self):
        self.clock = np.zeros(6, np.float32)
        return self.show()

    def show(self):
        observations = np.ones(6, self.spec.observation_dtype)
        observations["clock"][:, 0], observations["mask"][5, 1] = self.clock, self.clock[5] != 2
        return observations

    def step(self, actions):
        assert (actions[5], self.clock[5]) != (1, 2), "an illegal action"
        moved = actions != WAIT
        self.clock = self.clock + moved
        lost, _, terminated, timed_out, crashed, _ = np.eye(6, dtype=bool) & moved & (self.clock == 2)
        final = self.show() if timed_out.any() else None
        self.clock[terminated | timed_out | crashed] = 0
        return Step(
            self.show(), np.float32(2) * moved, terminated, timed_out | crashed, crashed, {"lives_lost": lost}, final
        )

    def picture(self, index):
        raise NotImplementedError


def make_actor(**options):
    """Its planner always answers MOVES, values a position at ten times its clock, and keeps the clocks that it saw."""
    clocks = []

    def plan(history):
        clocks.append(history.observations["clock"][..., 0].tolist())
        values = 10 * history.observations["clock"][:, -1, 0]
        root = Prediction(values, values, values, np.zeros((len(values), 2)))
        return Plan(
            MOVES[: len(values)],
            -values,
            values,
            values,
            None,
            root,
            search(root, lambda *_: root, SearchRules(2)),
            None,
        )

    options = make_options(max_option_length=3, history=2, random_moves=0.0, **options)
    return Actor(Scripted(), SimpleNamespace(plan=plan), options, 0.5, np.random.default_rng(0)), clocks


@pytest.mark.parametrize(("raw_rewards", "reward"), [(False, 1), (True, 2)])
def test_options_run_until_they_or_their_episodes_end_or_an_action_is_barred(raw_rewards, reward):
    actor, _ = make_actor(raw_rewards=raw_rewards)
    played = actor.play(0.0)

    decisions, ended, timed_out, finals = played.trajectory
    assert played.steps == 3 + 1 + 2 + 2 + 2 + 2
    assert [(e.environment, e.score, e.counters["decisions_per_episode"]) for e in played.episodes] == [
        (2, 4, 1),
        (3, 4, 1),
    ]
    assert played.lost_episodes == 1
    assert played.metrics["move_length"] == 16 / 6
    assert decisions.moves.tolist() == [*MOVES[:3].tolist(), [1, 1, -1], [1, 0, 1], [0, 0, -1]]
    assert decisions.rewards / reward == pytest.approx([1.75, 1, 1.5, 1.5, 1.5, 1.5])
    assert np.flatnonzero(decisions.terminated).tolist() == [2]
    assert np.flatnonzero(decisions.life_lost).tolist() == [0]
    assert np.flatnonzero(ended).tolist() == [2, 3, 4]
    assert (timed_out.tolist(), finals.values.tolist()) == ([3], [20])


def test_without_commitment_every_step_is_searched_and_a_new_episode_has_no_history():
    actor, clocks = make_actor(commit_to_options=False)
    rounds = [actor.play(0.0) for _ in range(3)]

    assert [played.steps for played in rounds] == [6] * 3
    assert [played.lost_episodes for played in rounds] == [0, 1, 0]
    assert (rounds[0].trajectory.decisions.moves == np.where([True, False, False], MOVES, -1)).all()
    assert clocks == [[[0, 0]] * 6, [[0, 1]] * 6, [[1, 2]], [[1, 2]] * 2 + [[0, 0]] * 3 + [[1, 2]]]
