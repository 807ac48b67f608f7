import cv2
import numpy as np
import pygame
import pytest

from record.checkpoints import Checkpoint, TrainingState
from tests.viewer.made_up import read_video
from viewer import window as window_module
from viewer.driving import action_for
from viewer.window import Window, has_screen

ATARI = (
    "NOOP FIRE UP RIGHT LEFT DOWN UPRIGHT UPLEFT DOWNRIGHT DOWNLEFT UPFIRE RIGHTFIRE LEFTFIRE DOWNFIRE "
    "UPRIGHTFIRE UPLEFTFIRE DOWNRIGHTFIRE DOWNLEFTFIRE"
)


class User:
    """Sits at a real window, whose clock moves only when told to."""

    def __init__(self, show, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr(window_module, "time", self)
        self.show, self.player, self.folder = show, show.playback.player, show.contestant.folder
        self.window = Window(show, self.folder.path)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def wait(self, seconds):
        """Returns the steps that were played meanwhile."""
        before = len(self.player.taken)
        self.now += seconds
        self.window.refresh()
        return len(self.player.taken) - before

    def send(self, kind, key):
        pygame.event.post(pygame.Event(kind, key=pygame.key.key_code(key)))

    def press(self, *keys):
        for key in keys:
            self.send(pygame.KEYDOWN, key)
            self.send(pygame.KEYUP, key)
        return self.wait(0)

    @property
    def record(self):
        return self.show.dashboard.history.latest

    @property
    def screen(self):
        return pygame.surfarray.array3d(self.window.window.get_surface()).swapaxes(0, 1)


@pytest.fixture
def user(make_show, monkeypatch):
    user = User(make_show(use_surprise_pursuit=True), monkeypatch)
    user.press("space")
    return user


def test_pause_step_and_speed(user):
    picture = user.screen
    assert user.wait(5) == 0
    assert (user.screen == picture).all()
    assert user.press(".", ".") == 2
    assert (user.screen != picture).any()
    user.press("space")
    assert user.wait(1.01) == 15
    user.press("=")
    assert user.wait(1) == 30
    user.press(*"-" * 10)
    assert user.window.speed == 1 / 8
    assert user.wait(8) == 15


def test_next_episode_clears_the_memory_and_the_traces(user):
    user.press(".", ".", "n")
    assert (user.record.episode, user.record.step, user.player.resets) == (2, 1, 1)
    assert len(user.show.dashboard.history.series["value"]) == len(user.show.dashboard.history.strides) == 1


def test_screenshot_shows_what_the_window_shows_and_overwrites_nothing(user):
    user.window.window.size = (1280, 744)
    user.press("c", "i", "c")
    plain, what_if = (cv2.imread(str(path))[..., ::-1] for path in sorted(user.folder.path.glob("screenshot-*.png")))
    assert plain.shape == (1440, 2560, 3)

    def distance(shot):
        return np.abs(
            cv2.resize(shot, (1280, 720), interpolation=cv2.INTER_AREA) - user.screen[:720].astype(int)
        ).mean()

    assert distance(what_if) < 5 < distance(plain)


def test_loading_the_newest_checkpoint(user):
    user.press("l")
    assert user.window.notice == "No newer checkpoint yet"
    user.folder.checkpoints.save(Checkpoint(TrainingState(step=2000), {"global/weight": np.array(7)}), keep=3)
    user.press("l")
    assert user.player.restored[-1]["global/weight"] == 7
    assert "2,000" in user.show.dashboard.subtitle
    for path in user.folder.checkpoints.paths():
        path.unlink()
    assert user.press("l", ".") == 1
    assert "no checkpoint" in user.window.notice


def test_switching_policy(user):
    user.press("p")
    assert user.player.policy == "surprise"
    assert "surprise" in user.show.dashboard.subtitle
    user.press("p")
    assert user.player.policy == "agent"


def test_keys_for_untrained_tasks_say_what_is_missing(make_show, monkeypatch):
    user = User(make_show(), monkeypatch)
    user.press("p")
    assert "--use_surprise_pursuit" in user.window.notice
    user.press("i")
    assert "--use_pixel_prediction" in user.window.notice
    assert (user.player.policy, user.show.dashboard.what_if) == ("agent", False)


def test_a_masked_action_cannot_be_driven(user, monkeypatch):
    monkeypatch.setattr(type(user.show.spec), "legal_actions", lambda *_: np.arange(6) != 0)
    user.press("m")
    assert (user.press("1"), user.press("2"), user.player.taken[-1]) == (0, 1, 1)


def test_driving(user):
    assert user.press("up") == 0
    user.press("m", "space")
    assert user.wait(1) == 0
    user.press("up", "left", "a", "2")
    names = user.show.spec.action_names
    assert [names[action] for action in user.player.taken[1:]] == ["forward", "look left", "strafe left", "look right"]
    user.send(pygame.KEYDOWN, "s")
    assert user.wait(0) + user.wait(1.01) == 16
    assert {names[action] for action in user.player.taken[5:]} == {"back"}
    user.send(pygame.KEYUP, "s")
    assert user.wait(1) == 0


@pytest.mark.parametrize(
    ("held", "names", "expected"),
    [
        ([], ATARI, "NOOP"),
        ([pygame.K_f, pygame.K_LEFT, pygame.K_UP], ATARI, "UPLEFTFIRE"),
        ([pygame.K_LEFT, pygame.K_f], "NOOP FIRE RIGHT LEFT", "FIRE"),
        ([pygame.K_UP], "NOOP FIRE RIGHT LEFT", "NOOP"),
        ([pygame.K_a], "up down left right", "left"),
        ([pygame.K_UP], "TURN_LEFT MOVE_FORWARD", "MOVE_FORWARD"),
        ([pygame.K_2], "0 1", "1"),
        ([pygame.K_3], "0 1", None),
    ],
)
def test_keys_follow_the_names_of_actions(held, names, expected):
    action = action_for(held, names.split())
    assert (None if action is None else names.split()[action]) == expected


@pytest.mark.parametrize("size", [(480, 280), (1900, 500), (600, 1000)])
def test_the_picture_follows_the_window(user, size):
    user.window.window.size = size
    user.press(".")
    drawn = np.argwhere((user.screen != user.screen[0, 0]).any(axis=2))
    assert user.screen.shape[:2] == size[::-1]
    assert 0.9 < (np.ptp(drawn, axis=0) / size[::-1]).max() < 1


def test_quitting_finishes_the_video(user):
    user.press("v", ".", ".", ".")
    user.send(pygame.KEYDOWN, "q")
    user.window.run()
    assert len(read_video(user.folder.path / "video-001.mp4")[1]) == 3


def test_the_window_closes_after_its_episodes(make_show, monkeypatch):
    user = User(make_show(episode_length=5), monkeypatch)
    user.press(*"====")
    user.window.run(episodes=2)
    assert len(user.player.taken) == 10
    assert not has_screen()
