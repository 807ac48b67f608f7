import functools
import json

import numpy as np
import pytest
from scipy import stats

import evaluate
from environment.maze.decor import screen_cell
from environment.maze.rules import ACTION_NAMES
from environment.maze.survey import measure_shape
from experiment.exploration import __main__ as exploration
from experiment.exploration.plan import plan_trials
from experiment.exploration.report import write_report
from experiment.exploration.roaming import Roaming, roam
from record.logs import read_rows
from tests.environment.maze.playing import make
from tests.experiment.untrained import untrained_weights, write_untrained_run

# The middle cell, where the screen hangs, is cell 1 of 6.
START_AT_THE_SCREEN = "*******\n*  P  *\n***** *\n*****G*\n*******"
START_IN_A_CORNER = "*******\n*P    *\n***** *\n*****G*\n*******"


@functools.cache
def starting_weights():
    return untrained_weights({"use_surprise_pursuit": True})


def run_that_prefers(action, folder, **flags):
    """A run whose surprise head likes one action, whatever it sees."""
    bias = 100 * (np.array(ACTION_NAMES) == action).astype(np.float32)
    weights = {**starting_weights(), "global/surprise_pursuit/advantage/bias": bias}
    return write_untrained_run(folder, {"use_surprise_pursuit": True, "episode_length": 20} | flags, weights)


@pytest.mark.parametrize(("level", "home", "at_screen"), [(START_AT_THE_SCREEN, 1, 100), (START_IN_A_CORNER, 0, 0)])
def test_a_policy_that_spins_stays_where_it_starts(tmp_path, level, home, at_screen):
    plan = plan_trials([run_that_prefers("look right", tmp_path / "run", env_name="own", level_text=level)])
    roaming = roam(plan.trials[-1], plan.maze, episodes=30)
    assert roaming.percent_in_cells.flat[home] == pytest.approx(100, abs=3)  # its few random steps may drift
    assert roaming.percent_at_screen == pytest.approx(at_screen, abs=3)
    assert roaming.percent_turning == pytest.approx(95 + 5 / 3, abs=2.5)
    assert roaming.cells_visited == pytest.approx(1, abs=0.15)


def test_a_random_walk_is_at_the_pictures_as_often_as_their_cells_are_common(tmp_path):
    plan = plan_trials([run_that_prefers("back", tmp_path / "run", episode_length=100)])
    roaming = roam(plan.trials[0], plan.maze, episodes=300)
    assert roaming.percent_at_pictures == pytest.approx(100 * measure_shape(plan.maze).pictures / 50, abs=8)


def test_the_screen_hangs_on_a_wall_of_the_cell_that_is_counted(tmp_path):
    maze = plan_trials([run_that_prefers("back", tmp_path / "run")]).maze
    row, column = divmod(screen_cell(maze), maze.open_cells.shape[1])
    screen = make(noise_screen=True)[0].overview(0).noise_screen
    assert np.abs(np.subtract(screen, (column + 0.5, row + 0.5))).sum() == 0.5


def test_the_report_groups_seeds_and_agrees_with_evaluate(tmp_path, call_main):
    for seed in (3, 4):
        run_that_prefers("forward", tmp_path / f"runs/{seed}", seed=seed, init_from=f"parent-{seed}")
    run_that_prefers("forward", tmp_path / "runs/headless", use_surprise_pursuit=False)
    episodes = "--episodes=51"  # two rounds, of 26 and 25
    table = call_main(exploration, "runs", episodes, "--report_dir=out", "--policy=surprise")
    assert [line.split(" | ")[:4] for line in table.splitlines()[2:-1:3]] == [
        [f"| {player}", "0", "2", "off"] for player in ("random policy", "surprise policy: plain")
    ]
    rows = [row for row in read_rows(tmp_path / "out/exploration.csv") if row["seed"] == "4"]
    assert [row["noise_screen"] for row in rows] == ["False", "True"] * 2
    for row, policy in ((rows[0], "random"), (rows[3], "surprise")):
        words = ("--checkpoint_dir=runs/4", f"--policy={policy}", f"--noise_screen={row['noise_screen']}")
        scored = json.loads(call_main(evaluate, *words, "--seed=4", "--episodes=51", "--json"))
        assert float(row["cells_visited"]) == pytest.approx(scored["cells_visited"])
    assert float(rows[0]["percent_turning"]) == pytest.approx(100 / 3, abs=4)
    assert float(rows[3]["percent_turning"]) == pytest.approx(5 / 3, abs=1.2)
    assert (tmp_path / "out/exploration.png").read_bytes().startswith(b"\x89PNG")


def test_every_policy_of_every_agent_on_the_maze_plays(tmp_path):
    run_that_prefers("back", tmp_path / "a")
    run_that_prefers("back", tmp_path / "b", use_surprise_pursuit=False)
    write_untrained_run(tmp_path / "c", {"agent": "optionzero", "env_type": "maze", "episode_length": 20}, weights={})
    elsewhere = run_that_prefers("back", tmp_path / "d", use_surprise_pursuit=False, env_name="maze_tiny")
    plan = plan_trials([tmp_path])
    assert [(trial.arm, trial.contestant.choice.policy) for trial in plan.trials[::2]] == [
        ("random policy", "random"),
        ("agent policy: use_surprise_pursuit=true", "agent"),
        ("agent policy: plain", "agent"),
        ("agent policy: agent=optionzero", "agent"),
        ("surprise policy: use_surprise_pursuit=true", "surprise"),
    ]
    assert plan.left_out == [elsewhere]
    assert roam(plan.trials[4], plan.maze, episodes=2).percent_in_cells.sum() == pytest.approx(100)


def test_a_run_and_one_that_went_on_from_it_are_two_arms(tmp_path):
    runs = [run_that_prefers("back", tmp_path / "parent"), run_that_prefers("back", tmp_path / "child", init_from="x")]
    assert len({trial.arm for trial in plan_trials(runs, "surprise").trials}) == 3


def test_the_screens_effect_is_paired_by_seed(tmp_path):
    plan = plan_trials([run_that_prefers("back", tmp_path / "run", gamma=0.5)])
    visited = {False: [10, 20, 30], True: [9, 18, 27]}
    roamings = [
        Roaming("arm", seed, 100 + seed, shown, 1, visited[shown][seed], 0, 0, 0, np.ones(plan.maze.open_cells.shape))
        for seed in range(3)
        for shown in (False, True)
    ]
    low, high = stats.ttest_rel(visited[True], visited[False]).confidence_interval()
    table = write_report(tmp_path, plan, roamings)
    assert f"| on less off | -2.00 ({low:.2f} to {high:.2f}) |" in table
    assert "| arm | 100 to 102 | 3 | off | 20.00 (0 to 44.84) |" in table
    assert "--gamma=0.5" in (tmp_path / "exploration.md").read_text()


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([], "no run folder"),
        ([{"use_surprise_pursuit": False}], "--use_surprise_pursuit"),
        ([{}, {"env_name": "maze_tiny"}], "different levels"),
        ([{"env_name": "maze_procedural"}], "fixed walls"),
        ([{"env_type": "lab"}], "no built-in maze"),
    ],
)
def test_refusals_write_nothing(tmp_path, call_main, runs, cause):
    for index, flags in enumerate(runs):
        run_that_prefers("back", tmp_path / f"runs/{index}", **flags)
    with pytest.raises(SystemExit, match=cause):
        call_main(exploration, "runs", "--policy=surprise")
    assert not (tmp_path / "studies").exists()
