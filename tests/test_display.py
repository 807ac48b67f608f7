import os
import shutil
import sys

import pygame
import pytest

import display
from tests.commands import run
from tests.viewer.made_up import read_video
from viewer import window


@pytest.fixture
def latest_run(surprise_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(surprise_run, tmp_path / "runs" / "copy")


def call(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["display.py", *words])
    display.main()


def test_with_no_screen_it_records_the_latest_run(latest_run):
    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    result = run("display.py", "--episode_length=12", env=headless | {"SDL_VIDEODRIVER": "dummy"})
    video = latest_run / result.stdout.split()[-1].rpartition(os.sep)[2]
    frames = read_video(video)[1]
    assert len(frames) == 12
    assert (frames[0] != frames[-1]).mean() > 0.05
    assert result.stderr == ""


def test_a_real_network_answers_the_keys(latest_run, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(window, "has_screen", lambda: True)
    pygame.display.init()
    for key in ("space", "c", "i", "p", ".", "l", "n", "m", "up", "c", "q"):
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(key)))
    call(monkeypatch, "--env_name=maze_static_01")
    pygame.display.quit()
    first, second = sorted(latest_run.glob("screenshot-*.png"))
    assert first.read_bytes() != second.read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "python main.py"),
        (["--policy=random", "--what_if"], "--use_pixel_prediction"),
        (["--policy=random", "--video_path=talk.gif"], ".mp4"),
        (["--policy=random", "--env_name=maze_nowhere", "--video_path=new/talk.mp4"], "maze_nowhere"),
    ],
)
def test_refusals_leave_nothing_behind(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=cause):
        call(monkeypatch, *words)
    assert not list(tmp_path.iterdir())
