"""Self-play: plays a batch of games, one decision at a time."""

from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from environment.episodes import Episode, EpisodeTracker
from environment.interface import WAIT, Environments
from environment.spec import LIVES_LOST
from model.optionzero.batch import ObservationHistory
from options import OptionZeroOptions
from search import NO_ACTION
from train.optionzero.history import blank_history, move_codes, pushed, rows_of
from train.optionzero.planner import Plan, Planner
from train.optionzero.random_moves import RandomMoves
from train.optionzero.replay import Decisions

SEARCH_METRICS = ("move_length", "option_share", "tree_depth", "search_value", "search_entropy")


class Trajectory(NamedTuple):
    """One decision in each of B games."""

    decisions: Decisions
    ended: np.ndarray  # [B] bool; the game's next decision is of a new episode
    timed_out: np.ndarray  # [T] indices of games
    finals: Decisions | None  # [T]; searches of the observations that those games reached, to bootstrap from


class Round(NamedTuple):
    trajectory: Trajectory
    steps: int
    episodes: list[Episode]
    lost_episodes: int
    metrics: dict[str, float]  # by the names in SEARCH_METRICS


class Actor:
    """All games search together, so those with short moves wait while the others finish their options."""

    def __init__(
        self,
        environments: Environments,
        planner: Planner,
        options: OptionZeroOptions,
        gamma: float,
        rng: np.random.Generator,
    ) -> None:
        self._environments, self._planner, self._options, self._gamma = environments, planner, options, gamma
        spec, count = environments.spec, environments.count
        self.episode_counters = (*spec.counters, "decisions_per_episode")
        self._tracker = EpisodeTracker(count, self.episode_counters)
        self._random_moves = RandomMoves(count, spec.action_count, options, rng)
        self._observations = environments.reset()
        self._history = blank_history(spec, count, options.history)
        self._move_codes = np.zeros(count, np.float32)

    def play(self, progress: float) -> Round:
        """One search and one move in every game."""
        spec, count, observations = self._environments.spec, self._environments.count, self._observations
        history = self._history = pushed(self._history, ObservationHistory(spec.split(observations), self._move_codes))
        plan = self._planner.plan(history)
        moves = plan.moves.copy()
        if not self._options.commit_to_options:
            moves[:, 1:] = NO_ACTION
        self._random_moves.overrule(moves, plan.legal, progress)

        rewards, steps, episodes, lost = np.zeros(count), 0, [], self._tracker.lost
        ended, terminated, timed_out, life_lost = np.zeros((4, count), bool)
        finals = np.empty_like(observations)
        for position, planned in enumerate(moves.T):
            if position and (legal := spec.legal_actions(self._observations)) is not None:
                moves[~legal[np.arange(count), planned] & ~ended, position:] = NO_ACTION
            moving = (planned != NO_ACTION) & ~ended
            if not moving.any():
                break
            actions = np.where(moving, planned, WAIT)
            step = self._environments.step(actions)
            self._observations = step.observations
            episodes += self._tracker.add(actions, step, decisions_per_episode=moving & (position == 0))
            steps += int(moving.sum())
            earned = step.rewards if self._options.raw_rewards else spec.learning_rewards(step.rewards)
            rewards += self._gamma**position * earned
            ended |= step.ended
            terminated |= step.terminated
            life_lost |= step.counters.get(LIVES_LOST, 0) > 0
            if step.final_observations is not None:
                cut = step.truncated & ~step.crashed
                finals[cut], timed_out[cut], moves[cut, position + 1 :] = step.final_observations[cut], True, NO_ACTION

        codes, games = move_codes(moves, spec.action_count), np.flatnonzero(timed_out)
        trajectory = Trajectory(
            self._decisions(observations, plan)._replace(
                moves=moves, rewards=rewards, terminated=terminated, life_lost=life_lost
            ),
            ended,
            games,
            self._search_finals(rows_of(history, games), finals[games], codes[games]) if len(games) else None,
        )
        self._move_codes = codes
        for array in (codes, *tf.nest.flatten(history)):
            array[ended] = 0
        return Round(trajectory, steps, episodes, self._tracker.lost - lost, _metrics(plan))

    def _search_finals(self, history: ObservationHistory, observations: np.ndarray, codes: np.ndarray) -> Decisions:
        newest = ObservationHistory(self._environments.spec.split(observations), codes)
        plan = self._planner.plan(pushed(history, newest))
        return self._decisions(observations, plan)._replace(values=plan.own_values)  # Replay.revise says why

    def _decisions(self, observations: np.ndarray, plan: Plan) -> Decisions:
        """Before their moves are played."""
        never = np.zeros(len(observations), bool)
        return Decisions(
            observations=observations,
            moves=plan.moves,
            rewards=np.zeros(len(observations)),
            values=plan.values,
            policies=plan.result.policy,
            likeliest=plan.likeliest,
            had_option=plan.result.has_option & self._options.commit_to_options,
            terminated=never,
            life_lost=never,
        )


def _metrics(plan: Plan) -> dict[str, float]:
    lengths, policies = (plan.moves != NO_ACTION).sum(axis=1), plan.result.policy
    entropies = -(policies * np.log(policies.clip(1e-12))).sum(axis=1)
    metrics = (lengths, lengths > 1, plan.result.depths, plan.values, entropies)
    return dict(zip(SEARCH_METRICS, np.mean(metrics, axis=1).tolist(), strict=True))
