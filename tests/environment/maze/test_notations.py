import numpy as np
import pytest

from environment.maze.notations import read_drawing
from environment.maze.plan import read_plan
from errors import UserError
from tests.environment.maze.playing import make, paths_to_goal, step, towards_goal

BLOCKS = """\
********
*P I  A*
***H** *
*G  **A*
********
"""
FITS_BOTH = """\
*******
*P    *
***** *
*G    *
*******
"""


def places(cells):
    return [tuple(place) for place in np.argwhere(cells).tolist()]


def draws(text):
    plan, random = read_plan(text, "mine.txt"), np.random.default_rng(0)
    return [plan.draw_placement(random) for _ in range(200)]


def test_every_character_is_a_cell_and_doors_are_openings():
    plan = read_plan(BLOCKS, "mine.txt")
    thin_walls = """
        *************
        *P         A*
        ***** ***** *
        ***** ***** *
        ***** ***** *
        *G    *****A*
        *************
    """
    same = read_plan(thin_walls, "")
    assert plan.walls.tolist() == same.walls.tolist()
    assert (plan.fixed.goal, places(plan.fixed.spawns), places(plan.fixed.apples)) == (
        (2, 0),
        [(0, 0)],
        [(0, 5), (2, 5)],
    )
    assert read_drawing(BLOCKS, "mine.txt").reading == "mine.txt is read with every character as a cell, as 6x3 cells"


def test_open_cells_side_by_side_make_a_room():
    assert places(read_plan("*****\n*P  *\n* G**\n*****", "").room_posts) == [(1, 1)]


def test_a_player_walks_through_the_doors_to_the_goal():
    mazes, _ = make(level_text=BLOCKS)
    paths = paths_to_goal(mazes.overview(0))
    goals = sum(step(mazes, towards_goal(mazes.overview(0), paths)).counters["goals"][0] for _ in range(150))
    assert goals >= 1


def test_a_file_that_fits_both_keeps_thin_walls_and_says_so_unless_its_first_line_decides():
    assert "thin walls, as 3x2 cells" in read_drawing(FITS_BOTH, "").reading
    assert "'notation: blocks'" in read_drawing(FITS_BOTH, "").reading
    for header, cells in (("", 6), ("notation: thin walls\n", 6), ("notation: blocks\n", 11)):
        assert read_plan(header + FITS_BOTH, "").open_cells.sum() == cells
        assert bool(read_drawing(header + FITS_BOTH, "").reading) == (not header)


def test_a_file_that_thin_walls_do_not_fit_says_why():
    reading = read_drawing(FITS_BOTH.replace("*G ", "* G"), "mine.txt").reading
    assert "every character as a cell, as 5x3 cells" in reading
    assert "line 4, column 3: this mark is not on a cell" in reading


def test_each_episode_draws_one_of_several_goals():
    placements = draws("******\n*G PG*\n******")
    assert {placement.goal for placement in placements} == {(0, 0), (0, 3)}
    assert all(places(placement.spawns) == [(0, 2)] and not placement.apples.any() for placement in placements)


def test_without_a_goal_the_marks_stay_and_the_goal_is_drawn_from_the_other_cells():
    placements = draws("******\n*O P *\n******")
    assert {placement.goal for placement in placements} == {(0, 1), (0, 3)}
    assert all((places(each.spawns), places(each.apples)) == ([(0, 2)], [(0, 0)]) for each in placements)


def test_without_goal_or_apples_a_tenth_of_the_cells_get_apples():
    for placement in draws("notation: blocks\nP" + "." * 19):
        assert placement.apples.sum() == 2
        assert not placement.apples[placement.goal] and not placement.apples[0, 0]


def test_labs_lenient_rules_hold_only_where_the_file_is_known_to_be_labs():
    ragged = "P.*\n*.  \n*x.G"
    with pytest.raises(UserError, match=r"line 3, column 2: unknown character 'x'.*'notation: blocks'"):
        read_plan(ragged, "mine.txt")
    with pytest.raises(UserError, match=r"line 2, column 7: ragged row.*'notation: blocks'"):
        read_plan(FITS_BOTH.replace("*P    *", "*P   *"), "mine.txt")
    for text in ("notation: blocks\n" + ragged, ragged.replace("P.", "PI")):
        with pytest.warns(UserWarning, match="no meaning here, which become floor: x$"):
            assert read_drawing(text, "").text() == "notation: blocks\n******\n*P ***\n**   *\n**  G*\n******\n"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (BLOCKS.replace("H", "*"), "line 2, column 2: the goal at line 4, column 2 is unreachable"),
        (BLOCKS.replace("I", "?"), r"line 2, column 4: unknown character '\?'"),
        (BLOCKS.replace("***H", "\n***H"), "line 3, column 1: blank line"),
        ("*****\n*P*G*\n* * *\n*****", "line 2, column 2: the goal .* unreachable.*thin walls instead: .* must be odd"),
    ],
)
def test_faults_in_blocks_are_named_by_their_place(text, fault):
    with pytest.raises(UserError, match=f"^mine.txt, {fault}"):
        read_plan(text, "mine.txt")
