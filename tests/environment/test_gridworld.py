import numpy as np
import pytest

from environment.factory import make_environments
from environment.interface import WAIT
from errors import UserError
from options import EnvironmentOptions

UP, DOWN, LEFT, RIGHT = range(4)
SHORTEST = [RIGHT] * 2 + [UP] * 2 + [RIGHT] * 3 + [UP] * 2 + [RIGHT] * 8 + [DOWN] * 4 + [RIGHT] * 2 + [UP] * 7
FREE_COLUMNS = {
    1: [1, 2, 3, 10, 11, 12, 13, 14, 16],
    2: [1, 2, 3, 10, 11, 14, 16],
    3: [3, 10, 11, 14, 16],
    4: [1, 3, *range(6, 15), 16],
    5: [1, 3, 6, 10, 11, 14, 16],
    6: [*range(1, 7), 10, 11, 14, 16],
    7: [1, 2, 3, 10, 11, 14, 16],
    8: [*range(1, 9), 10, 11, 12, 14, 15, 16],
}


def make(count=1, seed=0, evaluation=True, env_name="gridworld", **flags):
    options = EnvironmentOptions(env_type="gridworld", env_name=env_name, **flags)
    games = make_environments(options, count, seed, evaluation=evaluation)
    return games, games.reset()


def play(games, *actions):
    return [games.step(np.full(games.count, action, np.int32)) for action in actions]


def test_the_layout_and_its_paths_are_the_papers():
    grid = make()[0].grid
    assert grid.walls.shape == (10, 20)
    assert grid.places.tolist() == [[row, column] for row, columns in FREE_COLUMNS.items() for column in columns]
    paths = np.full(71, 1000)
    paths[grid.goal] = 0
    for _ in range(71):
        paths = np.minimum(paths, 1 + paths[grid.successors].min(axis=1))
    assert paths[grid.evaluation_starts].tolist() == [30]
    assert paths[grid.training_starts].mean() == pytest.approx(22.07, abs=0.005)
    assert paths[grid.training_starts].max() == 33


def test_the_shortest_path_scores_minus_30_and_restarts_in_the_same_step():
    games, first = make()
    assert (first.shape, first.dtype, first.sum()) == ((1, 71), np.float32, 1)
    assert (games.overview(0).position, games.overview(0).goal) == ((8, 1), (1, 16))
    steps = play(games, *SHORTEST)
    assert [step.rewards[0] for step in steps] == [-1] * 30
    assert [step.terminated[0] for step in steps] == [False] * 29 + [True]
    assert not any(step.truncated[0] for step in steps)
    np.testing.assert_array_equal(steps[-1].observations, first)


def test_training_starts_cover_the_55_cells_out_of_line_with_the_goal_and_follow_the_seed():
    games, first = make(2000, evaluation=False)
    starts = {games.overview(index).position for index in range(2000)}
    assert len(starts) == 55
    assert not any(row == 1 or column == 16 for row, column in starts)
    assert np.array_equal(first, make(2000, evaluation=False)[1])
    assert not np.array_equal(first, make(2000, seed=1, evaluation=False)[1])


@pytest.mark.parametrize("planes", [False, True])
def test_bumps_cost_1_and_the_time_limit_is_a_true_end_only_with_the_clock_on_show(planes):
    games, _ = make(grid_planes=planes)
    steps = play(games, *[LEFT] * 199)
    assert games.overview(0).position == (8, 1)
    assert all(step.rewards[0] == -1 and not step.ended[0] for step in steps)
    (last,) = play(games, LEFT)
    assert (last.terminated[0], last.truncated[0]) == (planes, not planes)


def test_reaching_the_goal_on_the_last_step_is_no_truncation():
    last = play(make(episode_length=30)[0], *SHORTEST)[-1]
    assert (last.terminated[0], last.truncated[0]) == (True, False)


def test_each_plane_holds_one_thing():
    games, _ = make(grid_planes=True)
    planes = play(games, RIGHT, UP)[-1].observations[0]
    assert [np.argwhere(planes[..., plane]).tolist() for plane in (0, 2, 3)] == [[[1, 16]], [[8, 2]], [[7, 2]]]
    np.testing.assert_array_equal(planes[..., 1], ~games.overview(0).walls)
    np.testing.assert_allclose(planes[..., 4], 2 / 200)


def test_waiting_changes_nothing_not_even_the_clock():
    games, _ = make(2, grid_planes=True)
    (before,) = play(games, RIGHT)
    after = games.step(np.array([WAIT, UP], np.int32))
    assert after.rewards.tolist() == [0, -1]
    assert (after.observations == before.observations).all(axis=(1, 2, 3)).tolist() == [True, False]


def test_the_picture_follows_the_player():
    games, _ = make()
    before = games.picture(0)
    play(games, RIGHT)
    assert (before.shape, before.dtype) == ((320, 640, 3), np.uint8)
    changed = np.argwhere((before != games.picture(0)).any(axis=-1)) // 32
    assert np.unique(changed, axis=0).tolist() == [[8, 1], [8, 2]]


def test_a_users_corridor_can_be_played_though_every_cell_is_in_line_with_the_goal():
    games, first = make(50, evaluation=False, level_text="#####\r\n#s.g#\r\n#####\r\n")
    assert set(first.argmax(axis=1)) == {0, 1}
    assert np.any([step.terminated for step in play(games, RIGHT, RIGHT)], axis=0).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#####\n#P#G#\n#####", "line 2, column 2: the goal at line 2, column 4 is unreachable"),
        ("####\n#P.#\n####", "no goal"),
        ("###\n#G#\n###", "no free cell"),
        ("#####\n#PAG#\n#####", "line 2, column 3: unknown character 'A'"),
        ("#" * 129, "the limit is 128"),
        ("", r"neither a built-in level \(gridworld\) nor a file"),
    ],
)
def test_a_faulty_grid_is_refused_with_its_cause(text, message):
    with pytest.raises(UserError, match=message):
        make(env_name="mine.txt", level_text=text)


def test_a_time_out_reports_the_cell_that_was_reached_and_the_label_is_the_new_start():
    options = EnvironmentOptions(env_type="gridworld", env_name="gridworld", episode_length=2)
    games = make_environments(options, 1, 0, evaluation=True, labels=["position"])
    start = games.reset().argmax()
    first, second = play(games, RIGHT, RIGHT)
    assert first.final_observations is None
    assert (second.final_observations.argmax(), second.observations.argmax()) == (start + 2, start)
    assert games.labels()["position"].tolist() == [8 * 20 + 1]
