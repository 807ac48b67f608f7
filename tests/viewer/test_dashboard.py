import dataclasses

import numpy as np
import pytest

from environment.factory import describe
from experiment.random_player import RandomPlayer
from options import EnvironmentOptions
from tests.viewer.drawing import count, drawn, of_one_step, watch
from tests.viewer.made_up import ALL_TASKS, MadeUpPlayer, optionzero_diagnostics, unreal_diagnostics
from viewer import charts
from viewer.actions import label
from viewer.diagnostics import TreeView
from viewer.step_record import Scene
from viewer.theme import AMBER, BLUE, SERIES
from viewer.tree_panel import place, played_nodes

MAZE = EnvironmentOptions(env_name="maze_tiny")
GRID = EnvironmentOptions(env_type="gridworld", env_name="gridworld")
FRAME = np.random.default_rng(0).integers(256, size=(84, 84, 3), dtype=np.uint8)
A3C = {"What the agent sees", "Map", "Policy", "Value"}


@pytest.mark.parametrize(
    ("tasks", "titles"),
    [
        ((), set()),
        (("reward_prediction",), {"Reward prediction"}),
        (("pixel_control", "reward_prediction"), {"Pixel control", "Reward prediction"}),
        (("prediction",), {"Next frame", "Surprise"}),
        (ALL_TASKS, {"Pixel control", "Reward prediction", "Next frame", "Surprise", "Surprise Q"}),
    ],
)
def test_only_trained_tasks_have_panels(tasks, titles):
    assert drawn(watch(MAZE, MadeUpPlayer(6, tasks=tasks))).keys() == A3C | titles


def test_a_new_task_is_drawn_by_the_shapes_of_its_views():
    views = {"novelty": np.array(2.0), "bonus_q": np.arange(6.0), "depth": np.eye(8), "dream": FRAME / 255}
    assert drawn(watch(MAZE, MadeUpPlayer(6, tasks=(), **views))).keys() == A3C | {
        "Novelty",
        "Bonus q",
        "Depth",
        "Dream",
    }


def test_the_random_policy_shows_its_score_for_want_of_a_value():
    assert drawn(watch(GRID, RandomPlayer(describe(GRID), 0))).keys() == {"GridWorld", "Policy", "Score"}


def test_a_step_record_holds_the_frame_that_the_agent_acted_on():
    player = MadeUpPlayer(6)
    seen, act = [], player.act
    player.act = lambda observations: seen.append(observations[0]) or act(observations)
    record = watch(MAZE, player, actions=[0, 0, 0]).history.latest
    assert (record.before.observation == seen[-1]).all()
    assert (record.after.observation == player.frame).all()
    assert (player.frame != seen[-1]).any()


def test_the_bar_and_the_prediction_are_those_of_the_action_taken():
    diagnostics = unreal_diagnostics(np.random.default_rng(0), 3, FRAME)
    diagnostics.views["predictions"][:] = np.eye(3)[:, None, None]  # red, green and blue frames

    def panels(policy):
        return drawn(of_one_step(dataclasses.replace(diagnostics, policy=np.array(policy)), Scene(FRAME), 3))

    quarter, half = panels([0.7, 0.25, 0.05]), panels([0.1, 0.5, 0.4])
    assert count(half["Policy"], BLUE) / count(quarter["Policy"], BLUE) == pytest.approx(2, abs=0.1)
    assert count(half["Next frame"], (0, 255, 0)) > 10_000
    assert count(half["Next frame"], (255, 0, 0)) == 0


@pytest.mark.parametrize("actions", [2, 8, 9, 18])
def test_what_if_shows_every_action(actions):
    diagnostics = unreal_diagnostics(np.random.default_rng(0), actions, FRAME)
    colours = [(255, 10 * action, 255) for action in range(actions)]
    diagnostics.views["predictions"][:] = np.array(colours)[:, None, None] / 255
    panels = drawn(
        of_one_step(diagnostics, Scene(FRAME, picture=np.zeros((210, 160, 3), np.uint8)), actions, what_if=True)
    )
    assert min(count(panels["What if? Next frame after each action"], colour) for colour in colours) > 84 * 84


@pytest.mark.parametrize("what_if", [False, True])
@pytest.mark.parametrize(
    ("target", "shape"), [("change", (20, 20, 4)), ("thumbnail", (8, 8, 6)), ("features", (1, 37, 1))]
)
def test_other_prediction_targets(target, shape, what_if):
    views = {"predictions": np.full((6, *shape), 0.5), "prediction_truth": np.zeros(shape)}
    titles = drawn(watch(MAZE, MadeUpPlayer(6, **views), prediction_target=target, what_if=what_if))
    assert sum(target in title.lower() for title in titles) == 1


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_diverged_network_is_still_drawn():
    diagnostics = unreal_diagnostics(np.random.default_rng(0), 6, FRAME)
    broken = {name: view * np.nan for name, view in diagnostics.views.items()}
    diagnostics = dataclasses.replace(diagnostics, policy=diagnostics.policy * np.nan, value=np.inf, views=broken)
    assert "Surprise Q" in drawn(of_one_step(diagnostics, Scene(FRAME), 6))


@pytest.mark.parametrize(("actions", "length"), [(2, 3), (18, 6), (4, 32), (4, 1), (30, 3)])
@pytest.mark.parametrize("observation", [FRAME, np.linspace(-3, 3, 4, dtype=np.float32), np.zeros(128, np.float32)])
def test_optionzero_panels(actions, length, observation):
    diagnostics = optionzero_diagnostics(np.random.default_rng(0), actions, length, (1,) * length, 0)
    panels = drawn(of_one_step(diagnostics, Scene(observation, picture=np.zeros((400, 600, 3), np.uint8)), actions))
    assert {"Game", "Root visits", "Search tree", "Option head" if length > 1 else "Policy"} <= panels.keys()
    for title in ("Root visits", "Search tree"):
        assert (count(panels[title], AMBER) > 100) == (length > 1)


def test_the_grid_path_has_a_colour_for_each_option():
    player = MadeUpPlayer(4, option_length=3)
    moves = [(0, 0), (3,), (3, 3, 3)]
    steps = iter([(move, position) for move in moves for position in range(len(move))])

    def act(observations):
        player.move, player.position = next(steps)
        return np.array([player.move[player.position]])

    player.act = act
    dashboard = watch(GRID, player, steps=6)
    assert list(dashboard.history.move_colours) == [SERIES[0]] * 2 + [BLUE] + [SERIES[1]] * 3
    grid = drawn(dashboard)["GridWorld"][:-35]  # without the legend
    assert min(count(grid, colour) for colour in SERIES[:2]) > 100 > count(grid, SERIES[2])


def test_the_path_does_not_cross_the_map_at_a_respawn():
    history = watch(dataclasses.replace(MAZE, episode_length=900), RandomPlayer(describe(MAZE), 0), steps=900).history
    strides = np.array(history.strides)
    assert max(history.rewards) == 10
    assert np.hypot(*(strides[:, :2] - strides[:, 2:]).T).max() < 0.5


def test_the_main_line_of_the_tree_is_straight():
    tree = TreeView(
        parents=np.array([-1, 0, 0, 2, 2, 1]),
        actions=np.array([-1, 0, 1, 0, 1, 1]),
        visits=np.array([7, 2, 4, 1, 2, 1]),
        evaluated=np.ones(6, bool),
        option_ends=np.full(6, -1),
    )
    depths, lanes = place(tree)
    assert (depths.tolist(), lanes.tolist()) == ([0, 1, 1, 2, 2, 2], [0, 2, 0, 1, 0, 2])
    assert played_nodes(tree, (1, 1, 0)) == [0, 2, 4]


@pytest.mark.parametrize("values", [[0], [-30, -1], [5, 5], [0.0012, 0.0013], [2100, 2580], [-1e9, 3]])
def test_an_axis_holds_its_values(values):
    low, high = charts.round_span(np.array(values, float))
    assert low < high
    assert low <= min(values) <= max(values) <= high


def test_labels():
    names = ("DOWNRIGHTFIRE", "UP", "FIRE", "MOVE_LEFT", "up")
    assert [label(name) for name in names] == ["↘ fire", "↑", "fire", "move left", "up"]
