import shutil
from pathlib import Path

import pytest

import study
from config import configuration
from errors import UserError
from experiment.study.folders import results_of_folders
from options import StudyOptions
from record.run_folder import RunFolder
from tests.experiment.study.made_up import rows_of, write_flat_run, write_run

pytestmark = pytest.mark.usefixtures("without_plots")

TINY = {"env_name": "maze_tiny", "max_time_step": 1000, "episode_length": 5}


def write(name, score=1, steps=1000, launch=None, **flags):
    return write_flat_run(Path("runs", name), TINY | flags, score, steps, launch)


def change(folder, step, **flags):
    run = RunFolder(folder)
    run.write_config(configuration.resolve(flags, run.config()), step)


def gathered(**options):
    """The results, and from them {level: {arm: [(steps, final score) of each run]}}."""
    results = results_of_folders([Path("runs")], StudyOptions(**options))
    return results, {
        group.name: {arm.name: [(run.steps, run.final_score) for run in arm.runs] for arm in group.arms}
        for group in results.groups
    }


def test_runs_are_listed_and_compared_within_their_level_against_the_plainest(call_main):
    for seed in range(3):
        write(f"a{seed}", 20 + seed, seed=seed, gamma=0.5, entropy_beta=0.1)
        write(f"a_study/with_a_long_name{seed}", seed, seed=seed)
        write(f"c{seed}", 500 + seed, seed=seed, env_name="maze_static_01", gamma=0.5)
    printed = " ".join(call_main(study, "runs").split())
    assert "gamma=0.5, entropy_beta=0.1 1 1,000 21.00 runs/a1" in printed
    final = [row for row in rows_of("studies/report/arms.csv") if row["measure"] == "final_score"]
    assert [(row["level"].partition(",")[0], row["arm"], row["difference"], row["verdict"]) for row in final] == [
        ("maze_tiny", "plain", "", "baseline"),
        ("maze_tiny", "gamma=0.5, entropy_beta=0.1", "20", "better"),
        ("maze_static_01", "plain", "", "baseline"),
    ]


def test_runs_are_cut_at_the_shortest_that_has_come_half_way():
    write("a"), write("b", steps=1008, seed=1), write("c", steps=600, gamma=0.5), write("given_up", steps=100, seed=2)
    write_run(Path("runs/new"), {"seed": 2}, {"step": []}, {"step": []})
    results, scores = gathered(baseline="gamma=0.5")
    assert list(scores.values()) == [{"plain": [(600, 1)] * 2, "gamma=0.5": [(600, 1)]}]
    assert results.groups[0].baseline == "gamma=0.5"
    remarks = dict(results.remarks)
    assert remarks["runs/c"] == "at step 600 of 1,000; read up to 600"
    assert "left out" in remarks["runs/new"] and "less than half" in remarks["runs/given_up"]


def test_a_copy_counts_once_and_a_damaged_run_leaves_the_others_alone():
    shutil.copytree(write("a"), "runs/copy")
    (write("broken", seed=1) / "config.json").write_text("{")
    results, scores = gathered()
    assert list(scores.values()) == [{"plain": [(1000, 1)]}]
    assert {run: state[:8] for run, state in results.remarks} == {"runs/broken": "left out", "runs/copy": "left out"}


def test_a_level_that_was_set_at_the_end_gets_no_scores():
    change(write("a", 7), 1000, env_name="maze_static_01")
    results, scores = gathered()
    assert scores == {"maze_tiny, episode_length=5": {"plain": [(1000, 7)]}}
    assert "no scores since" in dict(results.remarks)["runs/a"]


def test_each_level_of_a_run_gets_its_own_steps():
    change(write("a", [7] * 40 + [2] * 60), 400, env_name="maze_static_01")
    results, scores = gathered()
    assert scores == {
        "maze_tiny, episode_length=5": {"plain": [(400, 7)]},
        "maze_static_01, episode_length=5": {"env_name=maze_tiny until step 400": [(600, 2)]},
    }
    later = results.runs[1]
    assert (later.area_under_curve, later.episodes, later.cpu_time) == (2, 60, 6)


def test_a_run_whose_flags_changed_is_not_pooled_with_those_that_always_had_them():
    write("a", gamma=0.5)
    change(write("b", seed=1), 500, gamma=0.5)
    assert [list(arms) for arms in gathered()[1].values()] == [["plain", "gamma=0.99 until step 500"]]


def test_an_extended_run_is_pooled_only_if_its_schedule_stayed():
    for name, seed, anneal_steps in (("kept", 1, 5000), ("stretched", 2, 0)):
        write(f"{name}_fresh", anneal_steps=anneal_steps)
        change(write(name, seed=seed, max_time_step=500, anneal_steps=anneal_steps), 500, max_time_step=1000)
    (arms,) = gathered()[1].values()
    assert {arm: len(runs) for arm, runs in arms.items()} == {
        "plain": 1,
        "anneal_steps=5000": 2,
        "max_time_step=500 until step 500": 1,
    }


def test_a_cut_log_of_episodes_is_read_as_far_as_it_is_whole():
    log = write("a", range(100)) / "episodes.csv"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:51]))
    results, scores = gathered()
    assert list(scores.values()) == [{"plain": [(500, 47)]}]
    assert "lacks episodes after step 500" in results.remarks[0][1]


def test_another_number_of_workers_is_another_arm():
    write("a"), write("b", launch={"workers": 4})
    assert [list(arms) for arms in gathered()[1].values()] == [["plain", "parallel_size=4"]]


def test_refusals():
    with pytest.raises(UserError, match="no run folder"):
        gathered()
    write("a")
    with pytest.raises(UserError, match="none of the arms: 'plain'"):
        gathered(baseline="typo")
    Path("committed/summaries").mkdir(parents=True)
    with pytest.raises(UserError, match="holds a study"):
        gathered(study_dir="committed")
