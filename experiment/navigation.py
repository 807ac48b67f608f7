"""How far an agent roams in a maze, and whether it remembers where the goal is."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from environment.episodes import Episode
from environment.interface import Step


def goal_times(goal_steps: Sequence[int]) -> dict[str, float]:
    """From the steps at which one episode reached its goal.

    The time limit cuts off long searches, later ones more often than the first, so comparing their two means flatters
    any agent. Within one episode, the finished searches of an agent with no memory are interchangeable, so the paired
    saving has an expectation of 0 unless it learns from the first.
    """
    times: dict[str, float] = {}
    if goal_steps:
        times["steps_to_first_goal"] = goal_steps[0]
    if len(goal_steps) > 1:
        times["steps_to_later_goals"] = float(np.diff(goal_steps).mean())
        times["steps_saved_after_first_goal"] = goal_steps[0] - times["steps_to_later_goals"]
    return times


class NavigationTracker:
    """Follows B mazes from their reset. `cells` gives the [B] cells that the players are in.

    It counts the level's own steps, so that agents with another `action_repeat` can be compared.
    """

    def __init__(self, cells: Callable[[], np.ndarray], action_repeat: int) -> None:
        self._cells, self._action_repeat = cells, action_repeat
        self._visited = [{cell} for cell in cells().tolist()]
        self._goal_steps: list[list[int]] = [[] for _ in self._visited]
        self._steps = np.zeros(len(self._visited), int)

    @classmethod
    def of(cls, environments: Any) -> NavigationTracker | None:
        """None unless they are mazes."""
        return cls(environments.cells, environments.action_repeat) if hasattr(environments, "cells") else None

    def add(self, step: Step, finished: Sequence[Episode]) -> list[Episode]:
        """Returns the episodes that this step finished, with the metrics added to their counters."""
        self._steps += self._action_repeat
        for index in step.counters["goals"].nonzero()[0]:
            self._goal_steps[index].append(int(self._steps[index]))
        described = [self._describe(episode) for episode in finished]
        for index in step.ended.nonzero()[0]:
            self._visited[index], self._goal_steps[index], self._steps[index] = set(), [], 0
        for visited, cell in zip(self._visited, self._cells().tolist(), strict=True):
            visited.add(cell)
        return described

    def _describe(self, episode: Episode) -> Episode:
        index = episode.environment
        metrics = {
            "cells_visited": len(self._visited[index]),
            # Unlike steps_to_first_goal, it counts the searches that failed, so it compares agents fairly.
            "steps_to_goal_or_end": min([*self._goal_steps[index], episode.length * self._action_repeat]),
            **goal_times(self._goal_steps[index]),
        }
        return dataclasses.replace(episode, counters={**episode.counters, **metrics})
