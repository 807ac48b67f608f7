"""Plays a fixed number of episodes in a batch and sums them up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from environment.episodes import Episode, EpisodeTracker
from environment.interface import WAIT, Environments
from experiment.navigation import NavigationTracker
from experiment.statistics import Estimate, estimate
from train.agent import Player

# Fixed, not fitted to the machine, since the scores of a seed depend on it. Each simulator costs memory.
BATCH_LIMITS = {"maze": 50, "gridworld": 50, "gym": 8, "lab": 4}


@dataclass(frozen=True)
class Evaluation:
    scores: Sequence[float]
    score: Estimate
    measures: Mapping[str, Estimate]  # per episode: its length, the environment's counters, navigation
    statistics: Mapping[str, object]  # the agent's own


def batch_size(env_type: str, episodes: int) -> int:
    """The fewest environments that play the episodes in the fewest rounds."""
    rounds = -(-episodes // BATCH_LIMITS[env_type])
    return -(-episodes // rounds)


def play_episodes(
    environments: Environments,
    player: Player,
    episodes: int,
    on_episode: Callable[[], object] = lambda: None,
    before_step: Callable[[np.ndarray], object] = lambda actions: None,
) -> list[Episode]:
    """Each environment plays its own share to the end, since taking the first to finish would favour short episodes.

    An episode that a crash broke is played again. On mazes the counters include NavigationTracker's.
    """
    count = environments.count
    quotas = episodes // count + (np.arange(count) < episodes % count)
    tracker = EpisodeTracker(count, environments.spec.counters)
    observations = environments.reset()
    player.reset()
    navigation = NavigationTracker(environments.cells) if hasattr(environments, "cells") else None
    finished = []
    while quotas.any():
        actions = np.where(quotas > 0, player.act(observations), WAIT).astype(np.int32)
        before_step(actions)
        step = environments.step(actions)
        player.observe(actions, step)
        observations = step.observations
        ended = tracker.add(actions, step)
        for episode in navigation.add(step, ended) if navigation else ended:
            quotas[episode.environment] -= 1
            finished.append(episode)
            on_episode()
    return sorted(finished, key=lambda episode: episode.environment)


def summarise(episodes: Sequence[Episode], statistics: Mapping[str, object]) -> Evaluation:
    """A counter that only some episodes have is averaged over those."""
    scores = [episode.score for episode in episodes]
    samples: dict[str, list[float]] = {}
    for episode in episodes:
        for name, value in {"length": episode.length, **episode.counters}.items():
            samples.setdefault(name, []).append(value)
    return Evaluation(
        scores, estimate(scores), {name: estimate(values) for name, values in samples.items()}, statistics
    )
