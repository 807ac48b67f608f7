import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import study as command
from experiment.study import plots
from experiment.study.folders import results_of_folders
from experiment.study.report import write_report
from experiment.study.results import results_of_study
from experiment.study.summarising import with_evaluation
from experiment.study.tables import markdown_table
from options import StudyOptions
from tests.commands import ROOT
from tests.experiment.study.made_up import finish, rows_of, study_of, write_run

FILE = Path("s.toml")
TINY = "seeds = 3\nmax_time_step = 1000\nepisode_length = 5\n"
TWO_ARMS = TINY + "[arms.a]\n[arms.b]\ngamma = 0.5\n"
AWKWARD = r"=1+1 | $\nope{$ <b>*x*</b> [a](b) `c` &amp; _d_ ~~e~~ \|"
STUDY = f"""
{TINY}
[arms._plain]
[arms.'{AWKWARD}']
use_surprise_pursuit = true
[arms.same]
gamma = 0.5
[arms.lonely]
gamma = 0.6
"""
SCORES = {"_plain": [1, 2, 3], AWKWARD: [21, 22, 23], "same": [1.5, 2.5, 5], "lonely": [50]}


def reported(text, scores, *words, **details):
    """The gist of a study whose runs have these scores, in its order. A detail has a value for each run."""
    study = study_of(FILE, text, *words)
    for index, (run, score) in enumerate(zip(study.runs, scores, strict=True)):
        finish(run, score, **{name: values[index] for name, values in details.items()})
    return " ".join(write_report(results_of_study(study, {})).split())


def rendered_lines(markdown):
    """The text of each cell and paragraph that holds nothing but text."""
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    inline = [token.children for token in tokens if token.type == "inline"]
    return ["".join(part.content for part in parts) for parts in inline if all(part.type == "text" for part in parts)]


def test_a_report_from_summaries_alone():
    study = study_of(FILE, STUDY)
    for run in study.runs:
        losses = {"pixel_prediction_loss": 5, "surprise_pursuit_loss": 6} if run.arm == AWKWARD else {}
        if run.config.run.seed < len(SCORES[run.arm]):
            finish(run, SCORES[run.arm][run.config.run.seed], value_loss=1, **losses)
    shutil.rmtree("runs")
    results = results_of_study(study, {"lonely, seed 1": "out of <memory>"})
    assert "no detectable difference" in write_report(results)

    final = [row for row in rows_of(Path("s/arms.csv")) if row["measure"] == "final_score"]
    assert [(row["arm"], row["mean"], row["probability_of_beating"], row["verdict"]) for row in final] == [
        ("_plain", "2", "", "baseline"),
        (f"'{AWKWARD}", "22", "1", "better"),
        ("same", "3", "0.6666667", "no detectable difference"),
        ("lonely", "50", "1", "too few seeds for a verdict"),
    ]
    assert float(final[1]["difference_low"]) == pytest.approx(20 - 3.495 * (2 / 3) ** 0.5, abs=1e-3)  # t(4), 5% / 2
    assert len(rows_of(Path("s/runs.csv"))) == 10
    assert {row["mean"] for row in rows_of(Path("s/curves.csv")) if row["arm"] == "same"} == {"3"}

    lines = rendered_lines(Path("s/report.md").read_text(encoding="utf-8"))
    assert {AWKWARD, "_plain", "failed: out of <memory>", "lonely, seed 2", "2.00 (-0.48 to 4.48)"} <= set(lines)
    assert {path.stem for path in Path("s").glob("*.png")} == {"scores", "figure2", "figure3", "losses"}
    arms = {arm.name: arm.runs for arm in results.arms}
    labels = [text.get_text() for text in plots.papers_figure_2(arms).legends[0].get_texts()]
    assert [label.replace("\n", " ") for label in labels] == [f"{AWKWARD} (3 seeds)"]
    assert [panel.lines[3].get_ydata()[0] for panel in plots.papers_figure_3(arms).axes] == [5, 6]
    del arms[AWKWARD]
    assert plots.papers_figure_2(arms) is plots.papers_figure_3(arms) is None


@pytest.mark.parametrize("name", ["__a__", "a_b_ _c", "![x](y)", "<http://a.b>", "a\\", "\\*", "&#65;", "a|b||c"])
def test_a_cell_stays_text(name):
    assert rendered_lines(markdown_table(["head"], [[name]])) == ["head", name]


def test_a_report_on_a_run_in_which_no_episode_ended():
    folder = write_run(Path("run"), {"episode_length": 5}, {"step": [], "score": []}, {"step": [10], "cpu_time": [1]})
    write_report(results_of_folders([folder], StudyOptions(study_dir="out")))
    assert "no episode ended" in Path("out/report.md").read_text()
    assert rows_of(Path("out/runs.csv"))[0]["final_score"] == ""


@pytest.mark.usefixtures("without_plots")
class TestTables:
    def test_the_committed_summaries_give_the_committed_numbers(self, call_main):
        shutil.copytree(ROOT / "studies", "studies")
        assert "23 of 23 runs finished" in call_main(command, "studies/surprise.toml")
        assert rows_of("studies/surprise/arms.csv") == rows_of(ROOT / "tests/released/surprise_arms.csv")
        assert float(rows_of("studies/surprise/arms.csv")[0]["mean"]) == pytest.approx(32.03, abs=0.01)
        with pytest.raises(SystemExit, match="--mix_code"):
            call_main(command, "studies/surprise.toml", "--seeds=6")
        assert not Path("runs").exists()

    def test_typed_flags_never_replace_a_report_that_was_made_without_them(self, call_main):
        reported(TWO_ARMS, range(6))
        before = {path: path.read_bytes() for path in Path("s").glob("*.*")}
        for word in ("--baseline=b", "--seeds=2"):
            assert f"Report: s/variants/{word[2:]}/report.md" in call_main(command, FILE, word)
        with pytest.raises(SystemExit, match=r"holds the report of s\.toml"):
            call_main(command, "--seeds=1", "--study_dir=s")
        assert {path: path.read_bytes() for path in Path("s").glob("*.*")} == before

    def test_the_same_typed_flags_replace_their_own_report(self):
        for _ in range(2):
            assert reported(TWO_ARMS, range(4), "--seeds=2").endswith("Report: s/report.md")

    def test_logged_and_evaluated_metrics_are_compared(self):
        study = study_of(FILE, f"metrics = ['my_error', 'cells_visited']\nevaluation_episodes = 9\n{TWO_ARMS}")
        for run in study.runs:
            value = run.config.run.seed + 10 * (run.arm == "b")
            finish(run, 1, my_error=-value)
            played = f'{{"mean": {-value}, "cells_visited": {value}, "episodes": 9, "cut_episodes": 1}}'
            with_evaluation(run.summary(), 9, played).write(run.summary_path)
        gist = write_report(results_of_study(study, {}))
        assert [(row["measure"], row["difference"], row["verdict"]) for row in rows_of("s/arms.csv")[5::2]] == [
            ("evaluation.score", "-10", "worse"),
            ("my_error", "-10", "lower"),
            ("evaluation.cells_visited", "10", "higher"),
        ]
        assert gist.count("random policy") == 3  # it has both scores and visits cells, but has no such error
        assert "b: 3 of 27 evaluated episodes did not end" in gist

    def test_an_unknown_metric_is_named_with_the_known_ones(self):
        gist = reported(TWO_ARMS, range(6), "--metrics=entrpy", entropy=range(6))
        assert "No run has the metric entrpy (did you mean entropy?)" in gist and "--evaluation_episodes" in gist

    def test_the_random_policy_is_played_once(self, monkeypatch):
        text = TINY + "agent = 'optionzero'\nenv_type = 'gridworld'"
        assert "random policy -5.00" in (first := reported(text, range(3)))
        monkeypatch.setattr("experiment.study.random_policy.make_environments", None)
        assert reported(text, range(3)) == first

    @pytest.mark.parametrize(
        ("scores", "details", "notice"),
        [
            ([0] * 6, {}, "No run ever met a reward"),
            ([0, 1] * 3, {}, "a: no run ever met a reward"),
            ([-200] * 6, {}, "Every episode of every run scored -200"),
            (range(6), {"lost_episodes": [0, 50] * 3}, "b: the simulator failed and lost episodes, 150 of 450"),
            (range(6), {"launch": [{}] * 5 + [{"workers": 2}]}, "differ in the workers (1, 2)"),
            (range(6), {"launch": [{}] * 5 + [{"device": "gpu"}]}, "differ in the device (cpu, gpu)"),
            (range(6), {"launch": [{}] * 5 + [{"precision": "bfloat16"}]}, "the precision (float32, bfloat16)"),
            (range(6), {"launch": [{}] * 5 + [{"version": "2.0"}]}, "differ in the version (1.0, 2.0)"),
            (range(6), {"launch": [{}] * 5 + [{"step": 500}]}, "differ in the version (1.0, not recorded)"),
        ],
    )
    def test_notices(self, scores, details, notice):
        gist = reported(TWO_ARMS, scores, **details)
        assert notice in gist and gist.count("Note:") == 1
        assert any(notice in line for line in rendered_lines(Path("s/report.md").read_text().replace("**", "")))

    def test_like_runs_get_no_notice_and_their_machine_is_shown(self):
        assert "Note" not in reported(TWO_ARMS, [np.arange(100) % 2, 1, 2, 3, 4, 5])
        assert "| 1 | cpu | float32 | Z80 | 1.0 |" in Path("s/report.md").read_text()

    def test_a_sweep_of_levels_compares_within_each_and_normalises_across_them(self):
        text = f"""baseline = 'b'\nenv_name = ['maze_tiny', 'maze_static_01', 'maze_static_02']\n{TWO_ARMS}
            [reference_scores]
            maze_tiny = [0, 10]
            maze_static_01 = [100, 200]
        """
        gist = reported(text, [10, 150, 7, 5, 100, 7] * 3)
        final = [row for row in rows_of("s/arms.csv") if row["measure"] == "final_score"]
        assert [row["difference"] for row in final] == ["5", "", "50", "", "0", ""]
        assert "over 2 levels" in gist
        assert "a 3 0.75 (0.75 to 0.75)" in gist and "a, less b 0.50 (0.50 to 0.50)" in gist
        assert "runs: maze_static_02." in Path("s/report.md").read_text()

    @pytest.mark.parametrize(("episode_length", "reference"), [(0, (-20.7, 14.6)), (100, None)])
    def test_a_humans_score_is_no_reference_for_a_shortened_game(self, monkeypatch, episode_length, reference):
        monkeypatch.setattr("experiment.study.plan.StudyProbe.profile", lambda *_: "atari")
        study = study_of(FILE, f"env_type = 'gym'\nenv_name = 'ALE/Pong-v5'\nepisode_length = {episode_length}")
        finish(study.runs[0], 1)
        assert results_of_study(study, {}).groups[0].reference == reference


def test_moves_and_trees_are_averaged_over_runs_and_then_over_levels(without_plots):
    text = "agent = 'optionzero'\nenv_type = 'maze'\nenv_name = ['maze_tiny', 'maze_static_01']\n"
    study = study_of(
        FILE, TINY + text + "[arms.plain]\nmax_option_length = 1\n[arms.options]", "--evaluation_episodes=1"
    )
    for run in study.runs:
        seed, is_tiny = run.config.run.seed, run.config.environment.env_name == "maze_tiny"
        if is_tiny or seed == 0:
            finish(run, 1)
            shares = [1] if run.config.agent.max_option_length == 1 else [0.5, seed / 10, 0.5 - seed / 10]
            played = {"mean": 1, "move_length_shares": dict(enumerate(shares, 1)), "max_tree_depth": 9}
            played |= {"mean_tree_depth": 4 if is_tiny else 8, "median_tree_depth": seed}
            with_evaluation(run.summary(), 1, json.dumps(played)).write(run.summary_path)
    write_report(results_of_study(study, {}))
    report = Path("s/report.md").read_text()
    assert "| plain | 100.0% | 0.0% | 0.0% | 0.0% |\n| options | 50.0% | 50.0% | 5.0% | 45.0% |" in report
    assert "| options | 6.0 | 0.5 | 9.0 |" in report
