"""Adds steps up into finished episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from environment.interface import WAIT, Step


@dataclass(frozen=True)
class Episode:
    environment: int  # its place in the batch
    score: float
    length: int
    counters: Mapping[str, float]


class EpisodeTracker:
    """Keeps the running totals of B environments. Episodes that a crash broke have no score, and are counted."""

    def __init__(self, count: int, counters: Sequence[str]) -> None:
        self.lost = 0  # episodes that crashes have broken so far
        self._names = tuple(counters)
        self._totals = np.zeros((2 + len(counters), count))  # score, length, then the counters

    def add(self, actions: np.ndarray, step: Step, **agent_counters: np.ndarray) -> list[Episode]:
        """Returns the episodes that this step finished."""
        counters = {**step.counters, **agent_counters}
        self._totals += (step.rewards, actions != WAIT, *(counters[name] for name in self._names))
        finished = []
        for index in step.ended.nonzero()[0].tolist():
            score, length, *totals = self._totals[:, index].tolist()
            if step.crashed[index]:
                self.lost += 1
            else:
                finished.append(Episode(index, score, int(length), dict(zip(self._names, totals, strict=True))))
            self._totals[:, index] = 0
        return finished
