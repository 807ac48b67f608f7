import dataclasses

import numpy as np
import pytest

from environment.factory import make_environments
from options import EnvironmentOptions
from tests.viewer.drawing import drawn, of_one_step, watch
from tests.viewer.made_up import MadeUpPlayer
from viewer.diagnostics import UnrealDiagnostics
from viewer.step_record import Scene

MAZE, CELLS = EnvironmentOptions(env_name="maze_random_goal_01"), (5, 10)
PLAIN = {"Position belief", "Heading belief", "Goal belief"}


def sure_of(labels):
    sizes = {"position": 50, "goal": 50, "heading": 12}
    return {f"{name}_belief": np.eye(sizes[name])[value] for name, value in labels.items()}


def changed_around(first, second):
    """The (x, y) around which two pictures differ."""
    places = np.argwhere((first != second).any(axis=-1))
    return places.mean(axis=0)[::-1]


@pytest.mark.parametrize("seed", range(3))
def test_beliefs_that_are_the_maze_s_own_labels_fall_on_the_player_and_the_goal(seed):
    maze = make_environments(MAZE, 1, seed, labels=["position", "heading", "goal"])
    frame, overview = maze.reset()[0], maze.overview(0)
    labels = sure_of({name: value[0] for name, value in maze.labels().items()})
    nothing = {name: 0 * view for name, view in labels.items()}

    def map_of(views, **moved):
        scene = Scene(frame, dataclasses.replace(overview, **moved))
        diagnostics = UnrealDiagnostics(np.full(6, 1 / 6), 0.0, nothing | views)
        return drawn(of_one_step(diagnostics, scene, 6, trained_cells=CELLS))["Map"]

    away = {"position": (-9.0, -9.0), "goal": (-9.0, -9.0)}
    empty = map_of({}, **away)
    player, goal = (changed_around(empty, map_of({}, **away | {name: getattr(overview, name)})) for name in away)
    position = {"position_belief": labels["position_belief"]}
    believed = changed_around(empty, map_of(position, **away))
    fan = changed_around(map_of(position, **away), map_of(labels | {"goal_belief": nothing["goal_belief"]}, **away))

    assert believed == pytest.approx(player, abs=25)  # a cell is 60 pixels wide
    assert changed_around(empty, map_of({"goal_belief": labels["goal_belief"]}, **away)) == pytest.approx(goal, abs=5)
    assert np.cos(np.arctan2(*(fan - believed)[::-1]) - overview.heading) > np.cos(np.radians(25))


@pytest.mark.parametrize(("trained_cells", "in_map"), [(CELLS, True), ((10, 5), False), (None, False)])
def test_beliefs_about_another_maze_get_plain_panels(trained_cells, in_map):
    player = MadeUpPlayer(6, tasks=(), **sure_of({"position": 3, "heading": 2, "goal": 7}))
    assert drawn(watch(MAZE, player, trained_cells=trained_cells)).keys() & PLAIN == (set() if in_map else PLAIN)


def test_a_show_knows_the_maze_that_the_agent_was_trained_on(make_show):
    assert make_show(env_name="maze_static_01").dashboard.trained_cells == CELLS


def test_every_task_at_once_with_labels_that_are_numbers():
    views = {"position_belief": np.array([310.0, -75]), "depth_belief": np.linspace(0, 1, 8)}
    views |= {"heading_belief": np.eye(12)[0], "novelty_bonus": np.array(0.1), "surprise_reward_bonus": np.array(0.2)}
    panels = drawn(watch(MAZE, MadeUpPlayer(6, **views), trained_cells=CELLS))
    assert {"Position belief", "Heading belief", "Depth belief", "Pixel control"} <= panels.keys()
    assert {"Novelty bonus", "Surprise reward bonus"} <= panels.keys()
