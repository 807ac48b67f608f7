"""Joins play to its picture, and feeds the picture to whatever records it."""

import time
from pathlib import Path

from environment.interface import Environments
from environment.maze.mazes import Mazes
from experiment.contestant import Contestant
from train.agent import Player
from viewer.canvas import Canvas
from viewer.dashboard import SIZE, Dashboard
from viewer.playback import Playback
from viewer.recording import Frames, Recorder, Video


class Show:
    def __init__(self, contestant: Contestant, environments: Environments, player: Player, what_if: bool) -> None:
        self.contestant, self.spec = contestant, environments.spec
        self.playback = Playback(environments, player)
        target = contestant.setting("prediction_target", "pixels")
        cells = _trained_cells(contestant)
        self.dashboard = Dashboard(contestant.name, contestant.description, self.spec, target, what_if, cells)
        self.recorders: list[Recorder] = []
        self._film = Canvas(SIZE, 1)

    def advance(self, action: int | None = None) -> None:
        record = self.playback.advance(action)
        self.dashboard.add(record)
        if self.recorders:
            self.dashboard.draw(self._film, self._film.box)
        for recorder in self.recorders:
            recorder.add(self._film.pixels)
        if record.ended:
            print(f"Episode {record.episode}: score {record.score:g} in {record.step} steps", flush=True)

    def load_newest(self) -> None:
        newest = self.contestant.newest()
        assert newest.checkpoint
        self.playback.player.restore(newest.checkpoint.arrays)
        self._become(newest)

    def switch_policy(self) -> None:
        policy = "agent" if self.contestant.choice.policy == "surprise" else "surprise"
        self._become(self.contestant.following(policy))
        self.playback.player.policy = policy  # type: ignore[attr-defined]  # as every player with a surprise head has

    def start_video(self, path: Path) -> None:
        self.recorders.append(Video(path, SIZE, self.spec.steps_per_second))

    def stop_recording(self) -> None:
        if self.recorders:
            recorder = self.recorders.pop()
            try:
                recorder.close()
                if recorder.frames:
                    print(f"Wrote {recorder.frames} frames to {recorder.path}")
            finally:
                self.stop_recording()

    def record(self, episodes: int, video: Path | None, frames: Path | None) -> None:
        """Plays as fast as it can. What was played is kept if it is interrupted."""
        try:
            if video:
                self.start_video(video)
            if frames:
                self.recorders.append(Frames(frames))
            self.advance()  # the first step also builds the graph that looks inside the agent
            started, steps = time.perf_counter(), 0
            while self.playback.finished_episodes < episodes:
                self.advance()
                steps += 1
            if steps:
                seconds = time.perf_counter() - started
                print(f"Recorded in {seconds:.1f} s, {steps / self.spec.steps_per_second / seconds:.1f}x real time")
        finally:
            self.stop_recording()

    def _become(self, contestant: Contestant) -> None:
        self.contestant = contestant
        self.dashboard.subtitle = contestant.description


def _trained_cells(contestant: Contestant) -> tuple[int, int] | None:
    """The rows and columns of the built-in maze on which the agent was trained, if it was."""
    if not (contestant.config and contestant.config.environment.env_type == "maze"):
        return None
    maze = Mazes(contestant.config.environment, 1, 0)
    maze.reset()
    return maze.overview(0).floor_colours.shape[:2]
