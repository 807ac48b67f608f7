import csv
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from errors import UserError
from experiment.study import figures
from experiment.study.report import write_report
from experiment.study.results import results_of_folders, results_of_study
from experiment.study.tables import markdown_table
from options import StudyOptions
from tests.experiment.study.made_up import finish, study_of, write_flat_run, write_run

AWKWARD = r"=1+1 | $\nope{$ <b>*x*</b> [a](b) `c` &amp; _d_ ~~e~~ \|"
STUDY = f"""
seeds = 3
max_time_step = 1000
[arms._plain]
[arms.'{AWKWARD}']
use_surprise_pursuit = true
[arms.same]
gamma = 0.5
[arms.lonely]
gamma = 0.6
"""
SCORES = {"_plain": [1, 2, 3], AWKWARD: [21, 22, 23], "same": [1.5, 2.5, 5], "lonely": [50]}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rendered_lines(markdown):
    """The text of each cell and paragraph that holds nothing but text."""
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    inline = [token.children for token in tokens if token.type == "inline"]
    return ["".join(part.content for part in parts) for parts in inline if all(part.type == "text" for part in parts)]


def test_a_report_from_summaries_alone():
    study = study_of(Path("s.toml"), STUDY)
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
    assert float(final[1]["difference_low"]) == pytest.approx(20 - 3.961 * (2 / 3) ** 0.5, abs=1e-3)  # t(4), 5% / 3
    assert len(rows_of(Path("s/runs.csv"))) == 10
    assert {row["mean"] for row in rows_of(Path("s/curves.csv")) if row["arm"] == "same"} == {"3"}

    lines = rendered_lines(Path("s/report.md").read_text(encoding="utf-8"))
    assert {AWKWARD, "_plain", "failed: out of <memory>", "lonely, seed 2", "2.00 (-0.48 to 4.48)"} <= set(lines)
    assert {path.stem for path in Path("s").glob("*.png")} == {"scores", "figure2", "figure3", "losses"}
    labels = [text.get_text() for text in figures.papers_figure_2(results.arms).legends[0].get_texts()]
    assert [label.replace("\n", " ") for label in labels[:2]] == ["_plain (3 seeds)", f"{AWKWARD} (3 seeds)"]
    drawn = [panel.lines[3].get_ydata()[0] for panel in figures.papers_figure_3(results.arms).axes]
    assert drawn == [5, 6]


@pytest.mark.parametrize("name", ["__a__", "a_b_ _c", "![x](y)", "<http://a.b>", "a\\", "\\*", "&#65;", "a|b||c"])
def test_a_cell_stays_text(name):
    assert rendered_lines(markdown_table(["head"], [[name]])) == ["head", name]


def test_run_folders_are_grouped_by_their_flags_and_cut_at_the_shortest():
    for name, seed, gamma, steps in (("a", 0, 0.99, 1000), ("b", 1, 0.99, 1008), ("c", 0, 0.5, 600)):
        write_flat_run(Path("runs", name), {"seed": seed, "gamma": gamma, "max_time_step": 1000}, 1, steps)
    write_run(Path("runs/new"), {"seed": 2}, {"step": []}, {"step": []})
    results = results_of_folders([Path("runs"), Path("runs/a")], StudyOptions(baseline="gamma=0.5"))
    assert {arm: [run.steps for run in runs] for arm, runs in results.arms.items()} == {
        "plain": [600, 600],
        "gamma=0.5": [600],
    }
    assert results.baseline == "gamma=0.5"
    assert dict(results.remarks)["runs/c"] == "at step 600 of 1,000; read up to 600"
    assert "left out" in dict(results.remarks)["runs/new"]

    shutil.copytree("runs/a", "runs/copy")
    with pytest.raises(UserError, match="same flags and seed"):
        results_of_folders([Path("runs")], StudyOptions())
    with pytest.raises(UserError, match="no run folder"):
        results_of_folders([Path("typo")], StudyOptions())


def test_a_report_on_a_run_in_which_no_episode_ended():
    folder = write_run(Path("run"), {}, {"step": [], "score": []}, {"step": [10], "cpu_time": [1]})
    write_report(results_of_folders([folder], StudyOptions(study_dir="out")))
    assert "no episode ended" in Path("out/report.md").read_text()
    assert rows_of(Path("out/runs.csv"))[0]["final_score"] == ""
