import pygame
import pytest

from config import configuration
from environment.factory import make_environments
from experiment.contestant import find_contestant
from record.checkpoints import Checkpoint, TrainingState
from record.run_folder import RunFolder
from tests.viewer.made_up import MadeUpPlayer
from viewer.show import Show


@pytest.fixture
def make_show(tmp_path, monkeypatch):
    """Shows a made-up player in real environments, from a run folder whose checkpoint has no weights."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def make(**typed):
        folder = RunFolder(tmp_path / "run")
        folder.path.mkdir()
        folder.write_config(configuration.resolve({"env_name": "maze_tiny", **typed}), 0)
        folder.checkpoints.save(Checkpoint(TrainingState(step=1000), {}), keep=3)
        contestant = find_contestant({"checkpoint_dir": str(folder.path)})
        environments = make_environments(contestant.environment, 1, 0)
        tasks = {} if contestant.predicts else {"tasks": ()}
        return Show(contestant, environments, MadeUpPlayer(environments.spec.action_count, **tasks), what_if=False)

    yield make
    pygame.display.quit()
