"""Plays with search and no noise. Each game works through its move a step at a time, and searches when that ends."""

from collections.abc import Mapping

import numpy as np

from config.configuration import Config
from environment.interface import WAIT, Step
from environment.spec import EnvironmentSpec
from errors import UserError
from options import OptionZeroOptions
from search import NO_ACTION
from search.kernels import UNEVALUATED
from train.agent import Arrays
from train.optionzero.decision_tally import DecisionTally
from train.optionzero.planner import Plan, Planner
from train.runtime import Runtime


class OptionZeroPlayer:
    def __init__(
        self, config: Config[OptionZeroOptions], spec: EnvironmentSpec, count: int, seed: int, device: str, policy: str
    ) -> None:
        if policy != "agent":
            raise UserError(f"--policy={policy} needs a run of UNREAL; this one is OptionZero's")
        self._runtime = Runtime(device, config.run.precision, seed)
        self._planner = Planner(self._runtime, config, spec, count, np.random.default_rng([seed, 1]), exploring=False)
        self._tally = DecisionTally(spec.action_names, config.agent.max_option_length)
        self._games = np.arange(count)
        # A spare last column, so that every move ends in NO_ACTION.
        self._moves = np.empty((count, config.agent.max_option_length + 1), np.int32)
        self._played, self._depths, self._decisions = np.zeros((3, count), np.int64)
        self._shown_move: tuple[int, ...] = ()
        self._shown_position = 0
        self.reset()

    def restore(self, state: Arrays) -> None:
        self._runtime.restore(state)

    def reset(self) -> None:
        self._forget(self._games)

    def act(self, observations: np.ndarray) -> np.ndarray:
        games = np.flatnonzero(self._moves[self._games, self._played] == NO_ACTION)
        if len(games):
            plan = self._planner.decide(games, observations[games], self._moves[games, :-1])
            self._moves[games, :-1], self._played[games], self._depths[games] = plan.moves, 0, plan.result.depths
            if games[0] == 0:
                self._shown_plan = plan
        return self._moves[self._games, self._played]

    def observe(self, actions: np.ndarray, step: Step) -> None:
        moved = actions != WAIT
        overruled = moved & (actions != self._moves[self._games, self._played])
        self._moves[overruled] = NO_ACTION  # the rest of the option no longer applies
        self._moves[overruled, 0], self._played[overruled] = actions[overruled], 0
        self._shown_move, self._shown_position = _actions(self._moves[0]), int(self._played[0])

        for game in np.flatnonzero(moved & (self._played == 0)):
            self._tally.add_decision(_actions(self._moves[game]), int(self._depths[game]))
            self._decisions[game] += 1
        self._played += moved
        for game in np.flatnonzero(step.ended & ~step.crashed):
            self._tally.add_episode(int(self._decisions[game]))
        self._forget(step.ended)

    def diagnostics(self) -> Mapping[str, object]:
        plan = self._shown_plan
        nodes = plan.forest.nodes(0)
        return {
            "move": self._shown_move,
            "position": self._shown_position,
            "option": _actions(plan.result.options[0]),
            "option_rows": _first_rows(plan),
            "primitive_visits": plan.result.primitive_visits[0],
            "option_visits": int(plan.result.option_visits[0]),
            "value": float(plan.result.values[0]),
            "tree": {
                "parents": nodes["parent"],
                "actions": nodes["action"],
                "visits": nodes["visits"],
                "evaluated": nodes["evaluation"] != UNEVALUATED,
                "option_ends": plan.forest.option_ends(0),
            },
        }

    def statistics(self) -> Mapping[str, object]:
        return self._tally.statistics()

    def _forget(self, games: np.ndarray) -> None:
        self._moves[games] = NO_ACTION
        self._played[games] = self._decisions[games] = 0


def _actions(move: np.ndarray) -> tuple[int, ...]:
    return tuple(move[move != NO_ACTION].tolist())


def _first_rows(plan: Plan) -> np.ndarray:
    """[L, A + 1] probabilities for the plan's first game: the policy, which never stops, then the option head's."""
    root = plan.root
    later_rows = [] if root.option_logits is None else root.option_logits[0]
    logits = np.array([np.append(root.policy_logits[0], -np.inf), *later_rows])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
