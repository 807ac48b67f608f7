import sys

import numpy as np
import pytest

from environment.maze.rules import ACTION_NAMES
from errors import UserError
from tests.environment.simulators.support import step

LEVEL = "nav_maze_random_goal_01"
EPISODE, FRAMES, SEED = range(3)


def told(frame):
    return frame[0, :10, 0].astype(int)


def play_episode(lab):
    lab.reset()
    for length in range(1, 1000):
        if (last := step(lab, 4)).ended[0]:
            return length, last
    raise AssertionError("the episode never ended")


def test_each_action_moves_as_its_name_says_for_four_frames(make):
    lab = make(LEVEL, 2, env_type="lab")
    first = lab.reset()
    assert first.shape == (2, 84, 84, 3)
    assert told(first[0])[SEED] != told(first[1])[SEED]
    assert lab.spec.action_names == ACTION_NAMES
    for action, (axis, amount) in enumerate([(0, -20), (0, 20), (2, -1), (2, 1), (3, 1), (3, -1)]):
        result = step(lab, action, 4)
        assert (told(result.observations[0])[3:] - 100).tolist() == (amount * np.eye(7)[axis]).tolist()
        assert told(result.observations[0])[FRAMES] == 1 + 4 * (action + 1)
        assert result.rewards.tolist() == [action == 4, 1]
        assert not result.ended.any()


@pytest.mark.parametrize(
    ("level", "episode_length", "steps", "terminated"),
    [(LEVEL, 0, 30, False), (LEVEL, 47, 47, False), ("ends_early", 0, 10, True), ("has_no_properties", 0, 30, False)],
)
def test_the_last_step_pays_and_shows_a_fresh_frame_of_the_next_episode(make, level, episode_length, steps, terminated):
    length, last = play_episode(make(level, env_type="lab", episode_length=episode_length))
    assert (length, last.terminated[0], last.truncated[0], last.crashed[0]) == (steps, terminated, not terminated, 0)
    assert last.rewards[0] == 1
    assert told(last.observations[0])[[EPISODE, FRAMES]].tolist() == [2, 1]


def test_a_size_that_lab_cannot_draw_is_resized(make):
    lab = make(LEVEL, env_type="lab", frame_size=42)
    assert lab.reset().shape == (1, 42, 42, 3)
    assert lab.picture(0).shape == (44, 44, 3)


def test_an_unknown_level_is_named(make):
    with pytest.raises(UserError, match=r"could not load the level 'nav_typo'.*Level not found"):
        make("nav_typo", env_type="lab")


def test_without_the_module_the_error_says_how_to_get_it_and_names_the_built_in_maze(monkeypatch):
    from environment.simulators.lab import Lab
    from options import EnvironmentOptions

    monkeypatch.setitem(sys.modules, "deepmind_lab", None)
    with pytest.raises(UserError, match=r"github.com/google-deepmind/lab.*--env_name=maze_random_goal_01"):
        Lab(EnvironmentOptions(env_type="lab", env_name=LEVEL))
