import cv2
import numpy as np
import pytest

from environment.interface import WAIT
from environment.maze.survey import measure_frames
from environment.maze.textures import SKY, textures
from options import EnvironmentOptions
from tests.environment.maze.playing import FORWARD, LOOK_LEFT, LOOK_RIGHT, make, place, room, step


def view_from(mazes, x, y, degrees):
    place(mazes, x, y, degrees)
    return step(mazes, WAIT).observations[0].astype(int)


def apple_pixels(frame):
    return np.argwhere((frame[..., 0] > 150) & (frame[..., 1:].max(axis=-1) < 35))


@pytest.mark.parametrize("size", [17, 84, 256])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_wall_ahead_is_as_tall_as_perspective_says(size, degrees):
    mazes, _ = make(level_text=room(5, 5, {(0, 0): "G"}), frame_size=size)
    frame = view_from(mazes, 2.5, 2.5, degrees)
    assert frame.shape == (size, size, 3)
    sky_rows = (frame == SKY).all(axis=-1).sum(axis=0)
    np.testing.assert_allclose(sky_rows, size / 2 * (1 - 49 / 248), atol=1)


def test_an_apple_shows_where_it_is_and_moves_against_a_turn():
    mazes, _ = make(level_text=room(3, 4, {(1, 0): "P", (2, 2): "A", (0, 0): "G"}))
    row, column = apple_pixels(view_from(mazes, 0.5, 1.5, 0)).mean(axis=0) + 0.5
    assert (row, column) == pytest.approx((42 + 42 * 30 / 200, 42 + 42 * 100 / 200), abs=1.5)
    assert apple_pixels(step(mazes, LOOK_RIGHT).observations[0])[:, 1].mean() < column - 5


def test_walls_hide_items():
    text = "*******\n*P  *A*\n*** * *\n*G    *\n*******"
    hidden, _ = make(level_text=text)
    empty, _ = make(level_text=text.replace("A", " "))
    assert np.array_equal(view_from(hidden, 0.5, 0.5, 0), view_from(empty, 0.5, 0.5, 0))
    assert not np.array_equal(view_from(hidden, 2.5, 1.5, 270), view_from(empty, 2.5, 1.5, 270))


def test_distant_textures_do_not_shimmer():
    mazes, _ = make(level_text=room(15, 15, {(0, 0): "G"}))
    frames = np.array([view_from(mazes, 7.5, 7.5 + sideways, 0) for sideways in np.arange(10) * 0.03])
    far_wall_and_floor = frames[:, 40:49]
    assert np.percentile(np.abs(np.diff(far_wall_and_floor, axis=0)), 95) <= 5


def test_the_picture_is_the_frame_at_a_higher_resolution():
    mazes, frames = make("maze_procedural", count=4)
    for index, frame in enumerate(frames):
        picture = mazes.picture(index)
        assert picture.shape == (336, 336, 3)
        assert np.abs(cv2.resize(picture, (84, 84), interpolation=cv2.INTER_AREA).astype(int) - frame).mean() < 5


def test_the_noise_screen_is_where_the_overview_says_and_fresh_at_each_step():
    def change_facing_the_screen(mazes):
        before = view_from(mazes, *(screen + 0.5 * inwards), np.degrees(np.arctan2(*-inwards[::-1])))
        step(mazes, LOOK_LEFT)
        return np.abs(step(mazes, LOOK_RIGHT).observations[0] - before).mean()

    noisy, quiet = (make(level_text=room(1, 5, {(0, 0): "G"}), noise_screen=on)[0] for on in (True, False))
    screen = np.array(noisy.overview(0).noise_screen)
    inwards = np.sign((2.5, 0.5) - screen)
    assert change_facing_the_screen(noisy) > 50
    assert change_facing_the_screen(quiet) < 1
    assert quiet.overview(0).noise_screen is None


def test_the_noise_screen_changes_nothing_but_pixels():
    noisy, quiet = (make("maze_tiny", count=8, noise_screen=on)[0] for on in (True, False))
    for action in [FORWARD, FORWARD, LOOK_LEFT] * 50:
        assert np.array_equal(step(noisy, action).rewards, step(quiet, action).rewards)
    assert noisy.overview(0).position == quiet.overview(0).position


def test_no_two_pictures_are_alike():
    looks = textures().picture_looks
    assert len(np.unique(looks, axis=0)) == len(looks) > 900


def test_pixels_change_about_as_much_as_in_lab():
    change, _ = measure_frames(EnvironmentOptions(env_name="maze_random_goal_01"), 16_000)
    assert change == pytest.approx(0.049, rel=0.2)
