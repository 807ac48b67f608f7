"""What the thread loop, the evaluator and the viewer ask of an agent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from environment.episodes import Episode
from environment.interface import Step
from record.checkpoints import Arrays
from record.insights import Insight


@dataclass(frozen=True)
class Report:
    """What a worker did in one turn."""

    steps: int  # actions taken, summed over its environments
    episodes: Sequence[Episode]
    # Averaged into progress.csv; empty if it made no update. A pair is a numerator and a denominator, summed apart.
    figures: Mapping[str, float | tuple[float, float]]
    counts: Mapping[str, int] = field(default_factory=dict)  # totalled over the run, like steps
    non_finite: Sequence[str] = ()  # the losses, or "gradient", for which an update was dropped


class Worker(Protocol):
    """Owns environments and a local network. Runs on one thread at a time."""

    def work(self, progress: float) -> Report:
        """Acts and learns for a short turn. `progress` is step / max_time_step."""

    def close(self) -> None: ...


class Agent(Protocol):
    """The global network and what its workers share.

    All workers are made before anything else is asked of it, and none runs while it saves or restores.
    """

    figure_names: Sequence[str]  # every key of Report.figures
    count_names: Sequence[str]  # every key of Report.counts
    episode_counters: Sequence[str]  # every key of Episode.counters

    def make_worker(self, index: int, seed: int) -> Worker: ...

    def state(self) -> Arrays:
        """Every variable by name. Those that a player needs start with "global/"."""

    def restore(self, state: Arrays) -> None:
        """Sets the variables that `state` names and leaves the others."""

    def replay_state(self) -> Arrays:
        """Experience to keep with the run; empty if the agent refills it instead."""

    def restore_replay(self, state: Arrays) -> None: ...


class Player(Protocol):
    """Plays B environments without learning: act, step the environments, observe."""

    def restore(self, state: Arrays) -> None:
        """Loads a checkpoint's weights, at any moment."""

    def reset(self) -> None:
        """Forgets the episodes under way, for when the caller has reset the environments."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        """Chooses [B] int32 actions."""

    def observe(self, actions: np.ndarray, step: Step) -> None:
        """Learns what was really done, which may be another action or WAIT, and what came of it."""

    def insight(self) -> Insight:
        """The viewer's record of the step just observed in environment 0."""

    def statistics(self) -> Mapping[str, object]:
        """The agent's own figures over all observed steps, ready for JSON."""
