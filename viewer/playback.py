"""Plays one environment a step at a time, for people to watch."""

import numpy as np

from environment.interface import Environments
from train.agent import Player
from viewer.diagnostics import read_diagnostics
from viewer.step_record import Scene, StepRecord


class Playback:
    def __init__(self, environments: Environments, player: Player) -> None:
        self.environments, self.player = environments, player
        self._episode, self._step, self._score = 1, 0, 0.0
        self._scene = self._look(environments.reset())

    def advance(self, action: int | None = None) -> StepRecord:
        """Takes one step. The player thinks in any case; `action` overrules its choice."""
        before = self._scene
        actions = self.player.act(before.observation[None])
        if action is not None:
            actions = np.array([action], np.int32)
        step = self.environments.step(actions)
        self.player.observe(actions, step)
        self._scene = self._look(step.observations)
        self._step += 1
        self._score += float(step.rewards[0])
        record = StepRecord(
            before,
            read_diagnostics(self.player.diagnostics()),
            int(actions[0]),
            float(step.rewards[0]),
            self._scene,
            self._episode,
            self._step,
            self._score,
            ended=bool(step.ended[0]),
            terminated=bool(step.terminated[0]),
            respawned=bool(np.any(step.counters.get("goals", 0))),
            driven=action is not None,
        )
        if record.ended:
            self._count_next_episode()
        return record

    def allows(self, action: int) -> bool:
        legal = self.environments.spec.legal_actions(self._scene.observation)
        return legal is None or bool(legal[action])

    def skip_episode(self) -> None:
        if self._step:
            self.player.reset()
            self._scene = self._look(self.environments.reset())
            self._count_next_episode()

    @property
    def finished_episodes(self) -> int:
        return self._episode - 1

    def _count_next_episode(self) -> None:
        self._episode, self._step, self._score = self._episode + 1, 0, 0.0

    def _look(self, observations: np.ndarray) -> Scene:
        observation = observations[0, ...]  # an array even if it is one record
        if hasattr(self.environments, "overview"):
            return Scene(observation, overview=self.environments.overview(0))
        return Scene(observation, picture=self.environments.picture(0))
