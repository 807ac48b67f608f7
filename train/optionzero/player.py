"""Plays with search and no noise: OptionZeroInference, with its state kept, its decisions counted and one shown."""

from collections.abc import Mapping

import numpy as np

from config.configuration import Config
from environment.interface import WAIT, Step
from environment.spec import EnvironmentSpec
from errors import UserError
from options import OptionZeroOptions
from search import NO_ACTION
from search.trees import UNEVALUATED
from train.agent import Arrays
from train.optionzero.decision_tally import DecisionTally
from train.optionzero.inference import OptionZeroInference
from train.optionzero.planner import Plan


class OptionZeroPlayer:
    def __init__(
        self, config: Config[OptionZeroOptions], spec: EnvironmentSpec, count: int, seed: int, device: str, policy: str
    ) -> None:
        if policy != "agent":
            raise UserError(f"--policy={policy} needs a run of UNREAL; this one is OptionZero's")
        self._inference = OptionZeroInference(config, spec, seed, device)
        self._tally = DecisionTally(spec.action_names, config.agent.max_option_length)
        self._initial_state = self._inference.initial_state(count)
        self._depths, self._decisions = np.zeros((2, count), np.int64)
        self._shown_move: tuple[int, ...] = ()
        self._shown_position = 0
        self.reset()

    def restore(self, state: Arrays) -> None:
        self._inference.runtime.restore(state)

    def reset(self) -> None:
        self._state, self._decisions[:] = self._initial_state, 0

    def act(self, observations: np.ndarray) -> np.ndarray:
        choice = self._choice = self._inference.choose(observations, self._state)
        if choice.plan:
            self._depths[choice.searched] = choice.plan.result.depths
            if choice.searched[0] == 0:
                self._shown_plan = choice.plan
        return choice.output.actions.copy()

    def observe(self, actions: np.ndarray, step: Step) -> None:
        state, moved = self._choice.output.state, actions != WAIT
        moves, played = state["move"], state["played"]
        overruled = moved & (actions != self._choice.output.actions)
        moves[overruled] = NO_ACTION  # the rest of the option no longer applies
        moves[overruled, 0], played[overruled] = actions[overruled], 1
        self._shown_move, self._shown_position = _actions(moves[0]), int(played[0]) - 1

        for game in np.flatnonzero(moved & (played == 1)):
            self._tally.add_decision(_actions(moves[game]), int(self._depths[game]), self._choice.interrupted[game])
            self._decisions[game] += 1
        for game in np.flatnonzero(step.ended & ~step.crashed):
            self._tally.add_episode(int(self._decisions[game]))
        for name, array in state.items():
            array[~moved], array[step.ended] = self._state[name][~moved], self._initial_state[name][step.ended]
        self._state, self._decisions[step.ended] = state, 0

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
            "value": float(plan.values[0]),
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


def _actions(move: np.ndarray) -> tuple[int, ...]:
    return tuple(move[move != NO_ACTION].tolist())


def _first_rows(plan: Plan) -> np.ndarray:
    """[L, A + 1] probabilities for the plan's first game: the policy, which never stops, then the option head's."""
    root = plan.root
    later_rows = [] if root.option_logits is None else root.option_logits[0]
    logits = np.array([np.append(root.policy_logits[0], -np.inf), *later_rows])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
