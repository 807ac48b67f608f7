import zlib

import numpy as np
import pytest

from environment.maze.decor import decorate
from environment.maze.generator import Recipe, generate
from environment.maze.levels import LEVEL_NAMES, load_level
from environment.maze.plan import read_plan
from environment.maze.survey import measure_shape, random_scores
from environment.text_map import connected_parts
from errors import UserError
from options import EnvironmentOptions
from tests.environment.maze.playing import make

# Rows, columns, dead ends, loops, mean path, apples, steps and pictures of DeepMind Lab's levels.
LAB = {
    "maze_random_goal_01": (5, 10, 5, 0, 14.2, 5, 900, 14),
    "maze_random_goal_02": (9, 15, 12, 3, 19.7, 13, 2250, 33),
    "maze_random_goal_03": (13, 20, 15, 1, 32.4, 26, 4500, 54),
    "maze_static_01": (5, 10, 6, 1, 20.4, 5, 900, 14),
    "maze_static_02": (9, 15, 12, 2, 35.0, 13, 2250, 35),
    "maze_static_03": (13, 20, 20, 6, 23.1, 26, 4500, 61),
}


def test_the_measures_on_a_maze_small_enough_to_count():
    # A room of four cells, a corridor that loops back into it, and three dead ends. Both starts are 5 from the goal.
    rows = ["*********", "*P      *", "*   *** *", "*       *", "*** *** *", "*P    *G*", "*********"]
    shape = measure_shape(read_plan("\n".join(rows), "small"))
    assert (shape.dead_ends, shape.loops, shape.rooms, shape.mean_path) == (3, 1, 1, 5)


@pytest.mark.parametrize("name", LAB)
def test_levels_match_labs(name):
    rows, columns, dead_ends, loops, mean_path, apples, steps, pictures = LAB[name]
    level = load_level(EnvironmentOptions(env_name=name))
    shape = measure_shape(level.layout)
    assert level.layout.open_cells.shape == (rows, columns)
    assert (shape.dead_ends, shape.loops, level.episode_length) == (dead_ends, loops, steps)
    assert mean_path <= shape.mean_path < 1.15 * mean_path
    assert shape.pictures == pytest.approx(pictures, rel=0.15)
    assert len(make(name)[0].overview(0).apples) == apples


def test_levels_never_change():
    """Trained agents and published scores depend on every wall, colour and picture."""
    checksum = 0
    for name in LAB:
        plan = load_level(EnvironmentOptions(env_name=name)).layout
        fixed = (np.array(plan.fixed.goal, np.uint8), plan.fixed.apples, plan.fixed.spawns) if plan.fixed else ()
        for array in (plan.walls, decorate(plan, noise_screen=True), *fixed):
            checksum = zlib.crc32(array.tobytes(), checksum)
    assert checksum == 2344429294


def test_a_random_policy_scores_what_it_does_in_lab():
    assert random_scores(EnvironmentOptions(env_name="maze_random_goal_01"), 1500).mean() == pytest.approx(
        1.67, rel=0.2
    )


@pytest.mark.parametrize("seed", range(30))
def test_generated_mazes_are_closed_and_connected_with_the_loops_asked_for(seed):
    random = np.random.RandomState(seed)
    recipe = Recipe(random.randint(4, 9), random.randint(4, 9), ((3, 3), (2, 2), (2, 3)), seed % 3)
    plan = generate(recipe, random)
    assert plan.walls[[0, -1]].all()
    assert plan.walls[:, [0, -1]].all()
    assert plan.open_cells.all()
    assert connected_parts(~plan.walls).max() == 1
    assert measure_shape(plan).loops == recipe.loops


@pytest.mark.parametrize("side", [3, 7, 120])
def test_procedural_mazes_have_the_size_asked_for_and_a_layout_each(side):
    mazes, _ = make("maze_procedural", count=4, maze_size=side)
    assert mazes.overview(0).walls.shape == (2 * side + 1, 2 * side + 1)
    assert len({mazes.overview(index).walls.tobytes() for index in range(4)}) > 2


def test_an_unknown_name_lists_the_levels():
    with pytest.raises(UserError, match=f"'maze_tinny' is neither .*{', '.join(LEVEL_NAMES)}.* nor a file"):
        make("maze_tinny")
