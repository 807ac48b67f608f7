"""Plays a batch of games, one decision at a time, into the replay."""

from dataclasses import dataclass

import numpy as np

from environment.episodes import Episode, EpisodeTracker
from environment.interface import WAIT, Environments
from search import NO_ACTION
from train.optionzero.kernels import NONE
from train.optionzero.planner import Planner
from train.optionzero.replay import Decisions, Replay

SEARCH_METRICS = ("move_length", "option_share", "tree_depth", "search_value", "search_entropy")


@dataclass(frozen=True)
class Round:
    steps: int
    episodes: list[Episode]
    metrics: dict[str, float]  # by the names in SEARCH_METRICS


class SelfPlay:
    """All games search together, so those with short moves wait while the others finish their options."""

    def __init__(
        self, environments: Environments, planner: Planner, replay: Replay, gamma: float, length: int, raw_rewards: bool
    ) -> None:
        self._environments, self._planner, self._replay = environments, planner, replay
        self._gamma, self._raw_rewards = gamma, raw_rewards
        count = environments.count
        self.episode_counters = (*environments.spec.counters, "decisions_per_episode")
        self._tracker = EpisodeTracker(count, self.episode_counters)
        self._observations = environments.reset()
        self._last_moves = np.full((count, length), NO_ACTION, np.int32)
        self._last_serials = np.full(count, NONE)

    def play(self) -> Round:
        """One search and one move in every game."""
        spec, count, observations = self._environments.spec, self._environments.count, self._observations
        plan = self._planner.decide(np.arange(count), observations, self._last_moves)
        rewards, steps, episodes = np.zeros(count), 0, []
        ended, terminated, life_lost = np.zeros((3, count), bool)
        for position, planned in enumerate(plan.moves.T):
            moving = (planned != NO_ACTION) & ~ended
            if not moving.any():
                break
            actions = np.where(moving, planned, WAIT)
            step = self._environments.step(actions)
            self._observations = step.observations
            episodes += self._tracker.add(actions, step, decisions_per_episode=moving & (position == 0))
            steps += int(moving.sum())
            earned = step.rewards if self._raw_rewards else spec.learning_rewards(step.rewards)
            rewards += self._gamma**position * earned
            ended |= step.ended
            terminated |= step.terminated
            life_lost |= step.counters.get("lives_lost", 0) > 0

        result = plan.result
        decisions = Decisions(
            observations=observations,
            moves=plan.moves,
            rewards=rewards,
            values=result.values,
            policies=(policies := result.policy),
            likeliest=plan.root.policy_logits.argmax(axis=1),
            had_option=result.has_option,
            terminated=terminated,
            life_lost=life_lost,
        )
        self._last_serials = np.where(ended, NONE, self._replay.add(decisions, self._last_serials))
        self._last_moves = np.where(ended[:, None], NO_ACTION, plan.moves)

        lengths = (plan.moves != NO_ACTION).sum(axis=1)
        entropies = -(policies * np.log(policies.clip(1e-12))).sum(axis=1)
        metrics = (lengths, lengths > 1, result.depths, result.values, entropies)
        return Round(steps, episodes, dict(zip(SEARCH_METRICS, np.mean(metrics, axis=1).tolist(), strict=True)))
