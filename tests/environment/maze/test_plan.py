import numpy as np
import pytest

from environment.maze.levels import load_level
from environment.maze.plan import read_plan
from errors import UserError
from options import EnvironmentOptions
from tests.environment.maze.playing import FORWARD, make, room, step

THIN_WALLS = "notation: thin walls\n"
CLEAN = """\
*********
*P  *  A*
* *** * *
*     *G*
*********
"""


def contents(plan):
    fixed = plan.fixed
    return plan.walls.tolist(), fixed.goal, np.argwhere(fixed.apples).tolist(), np.argwhere(fixed.spawns).tolist()


def edited(line, column, character, text=CLEAN):
    lines = text.splitlines()
    lines[line - 1] = lines[line - 1][: column - 1] + character + lines[line - 1][column:]
    return "\n".join(lines)


def test_a_clean_file():
    walls = [[character == "*" for character in line] for line in CLEAN.splitlines()]
    assert contents(read_plan(CLEAN, "mine.txt")) == (walls, (1, 3), [[0, 3]], [[0, 0]])
    assert load_level(EnvironmentOptions(level_text=CLEAN)).episode_length == 18 * 8


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n  \n" + CLEAN + "\t\n\n",
        CLEAN.replace("\n", " \t \n"),
        CLEAN.rstrip(),
        CLEAN.replace("*", "#").lower(),
        CLEAN.replace(" ", "."),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace("P", "S"),
        "".join("    " + line for line in CLEAN.splitlines(keepends=True)),
        edited(3, 3, " "),  # no post at the end of a wall
    ],
)
def test_a_file_as_people_save_it_gives_the_same_maze(text):
    assert contents(read_plan(text, "mine.txt")) == contents(read_plan(CLEAN, "mine.txt"))


@pytest.mark.parametrize(
    ("text", "line", "column", "problem"),
    [
        (edited(2, 9, "**"), 2, 10, "ragged row"),
        (edited(1, 9, ""), 1, 9, "ragged row"),
        (edited(2, 9, " "), 2, 9, "ragged row or gap in the outer wall"),
        (edited(2, 1, " "), 2, 1, "gap in the outer wall"),
        (edited(5, 4, "G"), 5, 4, "gap in the outer wall"),
        (edited(4, 3, "x"), 4, 3, "unknown character 'x'"),
        (edited(4, 3, "\t"), 4, 3, r"unknown character '\\t'"),
        (edited(4, 2, "G"), 4, 8, "a second goal"),
        (edited(4, 3, "A"), 4, 3, "this mark is not on a cell"),
        (edited(2, 4, "*"), 2, 3, "this opening does not join two cells"),
        (edited(3, 6, "*"), 2, 2, r"the goal at line \d, column \d+ is unreachable"),
        (edited(3, 6, "*").replace("P", " "), 2, 2, "the goal .* is unreachable"),
        (edited(3, 8, "*").replace("G", " "), 4, 8, "this cell is walled off"),
    ],
)
def test_faults_are_named_by_their_place_in_the_users_file(text, line, column, problem):
    with pytest.raises(UserError, match=f"^mine.txt, line {line + 1}, column {column}: {problem}"):
        read_plan(THIN_WALLS + text, "mine.txt")
    shifted = "\ufeff\r\n Notation : Thin  Walls \r\n" + "".join(f"   {row}\r\n" for row in text.splitlines())
    with pytest.raises(UserError, match=f"^mine.txt, line {line + 2}, column {column + 3}: {problem}"):
        read_plan(shifted, "mine.txt")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n\n", "holds no map"),
        (THIN_WALLS + "****\n*PG*\n****", "must be odd"),
        ("notation: fat\n" + CLEAN, "names the notation 'fat'"),
        ("*****\n*G*P*\n*****", "unreachable"),
        ("****\n*PA*\n****", "no unmarked cell for a random goal"),
        ("notation: blocks\nP" + "." * 500, "the limit is 500 cells"),
        ("***\n*G*\n***", "at least two open cells"),
        ("*", "at least two open cells"),
        (room(1, 501, {}), "the limit is 500 cells"),
        (room(501, 1, {}), "the limit is 500 cells"),
    ],
    ids=range(10),
)
def test_files_that_hold_no_usable_maze(text, problem):
    with pytest.raises(UserError, match=problem):
        read_plan(text, "mine.txt")


def test_without_marked_starts_a_small_maze_starts_as_far_from_the_goal_as_it_can():
    assert read_plan(room(1, 3, {(0, 0): "G"}), "").fixed.spawns.tolist() == [[False, False, True]]
    assert read_plan(room(1, 7, {(0, 0): "G"}), "").fixed.spawns.tolist() == [[False] * 5 + [True] * 2]


def test_solid_cells_and_sealed_pockets_are_not_part_of_the_maze():
    mazes, _ = make(level_text="*********\n*P G*** *\n*********")
    assert mazes._level.layout.open_cells.sum() == 2


def test_marks_that_a_random_goal_leaves_unused_get_a_warning():
    with pytest.warns(UserWarning, match="mine.txt has no G"):
        assert read_plan(CLEAN.replace("G", " "), "mine.txt").fixed is None


def test_a_maze_at_the_size_limit_plays():
    mazes, first = make(level_text=room(500, 500, {}), count=2)
    assert len(mazes.overview(0).apples) == 25_000
    assert not np.array_equal(step(mazes, FORWARD).observations, first)
