import dataclasses
import json
from pathlib import Path

import pytest

from config import configuration, unreal_presets
from errors import UserError
from experiment.study.checks import check_runs
from experiment.study.command_line import read_command_line
from experiment.study.plan import plan_study
from experiment.study.schedule import describe
from options import StudyOptions
from tests.commands import ROOT
from tests.experiment.study.made_up import finish, study_of

FILE = Path("s.toml")
MAZE = "*******\n*P   G*\n*******\n"


def planned(*words):
    return plan_study(read_command_line(list(words), ""))


@pytest.mark.parametrize("name", ["surprise", "surprise_lab"])
def test_the_projects_studies_pass_the_checks_and_their_a3c_has_no_task(name):
    study = planned(str(ROOT / "studies" / f"{name}.toml"))
    assert (len(study.runs), study.baseline) == (23, "UNREAL")
    a3c = next(run.config.agent for run in study.runs if run.arm == "A3C")
    assert not [flag for flag, on in dataclasses.asdict(a3c).items() if flag.startswith("use_") and on]


def test_the_lab_study_anneals_as_the_papers_code_does():
    config = planned(str(ROOT / "studies/surprise_lab.toml")).runs[0].config
    assert config.learning_rate_at(config.run.max_time_step) == pytest.approx(0.8 * config.optimizer.learning_rate)
    assert config.agent.pixel_change_relu


def test_runs_go_seed_by_seed():
    study = study_of(FILE, "seeds = 2\n[arms.a]\n[arms.b]\ngamma = 0.5\nseeds = [7, 8, 9]\n")
    assert [str(run) for run in study.runs] == ["a, seed 0", "b, seed 7", "a, seed 1", "b, seed 8", "b, seed 9"]
    assert len({run.folder for run in study.runs}) == len({run.summary_path for run in study.runs}) == 5


def test_a_run_has_the_configuration_that_main_would_give_it():
    text = "seeds = [3]\npreset = 'fast'\ngamma = 0.1\nentropy_beta = 1\n[arms.a]\ngamma = 0.2\nmax_time_step = 2e6\n"
    (run,) = study_of(FILE, text, "--entropy_beta", "0.5").runs
    typed = {"preset": "fast", "gamma": 0.2, "entropy_beta": 0.5, "max_time_step": 2_000_000, "seed": 3}
    assert run.config == configuration.resolve(typed | {"parallel_size": 1, "device": "cpu"})


def test_a_sweep_is_the_same_from_a_file_and_from_flags():
    from_file = study_of(FILE, "agent = 'optionzero'\nseeds = 1\nmax_option_length = [1, 3]\ngamma = [0.5, 0.9]\n")
    from_flags = planned("--agent=optionzero", "--seeds=1", "--sweep", "max_option_length=1, 3  --gamma=0.5,0.9")
    assert list(from_file.arms) == list(from_flags.arms)
    assert list(from_file.arms)[:2] == ["max_option_length=1, gamma=0.5", "max_option_length=1, gamma=0.9"]
    assert [run.config for run in from_file.runs] == [run.config for run in from_flags.runs]
    assert [run.config.agent.max_option_length for run in from_file.runs] == [1, 1, 3, 3]


def test_a_file_from_windows_and_one_named_last_are_read_alike():
    clean = study_of(FILE, "[arms.'é']\ngamma = 0.5\n")
    FILE.write_bytes("[arms.'é']\r\ngamma = 0.5".encode("utf-8-sig"))
    assert planned("--jobs", "2", str(FILE)) == clean


def test_paths_in_a_file_start_from_the_file_and_typed_ones_from_here(tmp_path):
    for folder, text in ((tmp_path, MAZE), (tmp_path / "far", MAZE.replace("P ", "PA"))):
        folder.mkdir(exist_ok=True)
        (folder / "maze.txt").write_text(text)
    (tmp_path / "far" / "donor.npz").touch()
    text = "env_name = 'maze.txt'\ninit_from = 'donor.npz'\nseeds = 1"
    (run,) = study_of(Path("far/s.toml"), text).runs
    assert "A" in run.config.environment.level_text
    assert (run.home / run.config.run.init_from).exists()
    (typed,) = study_of(Path("far/s.toml"), text, "--env_name=maze.txt").runs
    assert "A" not in typed.config.environment.level_text

    finish(run, 1.0)
    (tmp_path / "far").rename("moved")
    assert planned("moved/s.toml").runs[0].summary().final_score == 1.0
    Path("moved/maze.txt").write_text(MAZE)
    assert planned("moved/s.toml").runs[0].summary() is None


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[arms.a]\n[arms.b]\nentropy_bta = 1", "arm 'b': unknown flag --entropy_bta; did you mean --entropy_beta"),
        ("gamma = [0.5, 2]", "--gamma=2: must be at most 1"),
        ("gamma = true", "must be a number"),
        ("gamma = []", "a list of values"),
        ("gamma = [0.5, 0.5]", "two arms are named"),
        ("max_option_length = 3", "belongs to the other agent"),
        ("[arms.a]\n[arms.b]\ngamma = 0.99", "'a' and 'b' would train with the same flags"),
        ("[arms.lr0.1]", "quote a name that has a dot"),
        ("[[arms]]\nname = 'a'", "each arm is a table"),
        ('[arms."a\\nb"]', "one line"),
        ("evaluation_episodes = -1", "at least 0"),
        ("[reference_scores]\nmaze_tiny = [1, 1]", "two different numbers"),
        ("seed = 1", "use seeds"),
        ("seeds = 0", "at least 1"),
        ("seeds = [1, 1]", "repeats"),
        ("seeds = [-1]", "at least 0"),
        ("baseline = 'x'\n[arms.a]", "none of the arms: 'a'"),
        ("preset = fast", "not valid TOML.*line 1"),
        ("seeds = 1000\ngamma = [0.1, 0.2, 0.3]", "at most 100 arms and 2000 runs"),
        ("\n".join(f"{name} = {list(range(1, 999))}" for name in ("gamma", "momentum", "maze_size")), "at most 100"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused(text, complaint):
    with pytest.raises(UserError, match=complaint):
        study_of(FILE, text)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--sweep=gamma"], "NAME=A,B,C"),
        (["--sweep=gamma=0.1,0.2", "--gamma=0.3"], "given twice"),
        (["--sweep=gamma=0.1,0.2", "--sweep", "momentum=0.1,0.2"], "--sweep once"),
        (["a.toml", "b.toml"], "one study file"),
        (["runs/a", "--seeds=3"], "no use in a report"),
        (["--checkpoint_dir=x"], "--study_dir"),
    ],
)
def test_bad_words_are_refused(words, complaint):
    with pytest.raises(UserError, match=complaint):
        planned(*words)


@pytest.mark.parametrize(("line", "complaint"), [("env_name = 'typo'", "neither"), ("init_from = 'x'", "not exist")])
def test_the_last_arms_level_and_weights_are_checked_too(line, complaint):
    study = study_of(FILE, f"agent = 'optionzero'\nenv_type = 'gridworld'\n[arms.a]\n[arms.b]\n{line}")
    with pytest.raises(UserError, match=f"arm 'b'.*{complaint}"):
        check_runs(study, study.runs, StudyOptions())


def test_a_summary_follows_the_flags_and_not_the_name_of_its_arm():
    finish(study_of(FILE, "seeds = 1\n[arms.a]\ngamma = 0.5").runs[0], 4.0)
    assert study_of(FILE, "seeds = 1\n[arms.renamed]\ngamma = 0.5").runs[0].summary().final_score == 4.0
    for change in ("gamma = 0.6", "gamma = 0.5\nparallel_size = 2"):
        study = study_of(FILE, f"seeds = 1\n[arms.a]\n{change}")
        assert study.runs[0].summary() is None
        assert "no longer has their flags or seed: 1" in describe(study, study.runs, every_run=False)


def test_a_damaged_summary_is_named():
    run = study_of(FILE, "seeds = 1").runs[0]
    finish(run, 4.0)
    document = json.loads(run.summary_path.read_text())
    for damaged in ("<<<<<<< HEAD", "[]", json.dumps(document | {"curves": {"score": [1]}})):
        run.summary_path.write_text(damaged)
        with pytest.raises(UserError, match="not a run's summary"):
            run.summary()


def test_a_summary_is_found_when_a_new_default_renames_its_run(monkeypatch):
    text = "seeds = 1\npreset = 'fast'\ngamma = 0.5"
    finish(before := study_of(FILE, text).runs[0], 4.0)
    monkeypatch.setitem(unreal_presets.UNREAL_PRESETS["fast"], "gamma", 0.5)
    (after,) = study_of(FILE, text).runs
    assert after.folder != before.folder
    assert after.summary().final_score == 4.0


@pytest.mark.parametrize("trained", [[0.99], [0.99, 0.5]])
def test_an_arm_that_becomes_the_default_does_not_get_the_old_default_s_summary(monkeypatch, trained):
    for run in study_of(FILE, f"seeds = 1\npreset = 'fast'\ngamma = {trained}").runs:
        finish(run, run.config.run.gamma)
    monkeypatch.setitem(unreal_presets.UNREAL_PRESETS["fast"], "gamma", 0.5)
    text = "seeds = 1\npreset = 'fast'\ngamma = [0.99, 0.5]"
    waiting = [run for run in study_of(FILE, text).runs if not run.summary()]
    assert [run.config.run.gamma for run in waiting] == [0.5] * (0.5 not in trained)
    for run in waiting:
        finish(run, 0.5)
    assert [run.summary().final_score for run in study_of(FILE, text).runs] == pytest.approx([0.99, 0.5])


def test_a_summary_is_found_by_its_map_as_it_was_written():
    Path("maze.txt").write_text(f"\n{MAZE}\n\n")
    (run,) = study_of(FILE, "seeds = 1\nenv_name = 'maze.txt'").runs
    as_written = configuration.resolve({"env_name": "maze.txt"})
    assert as_written.name() != run.config.name()
    finish(dataclasses.replace(run, config=as_written, summary_path=run.summary_path.with_stem(as_written.name())), 4.0)
    assert planned(str(FILE)).runs[0].summary().final_score == 4.0


def test_the_committed_study_has_nothing_left_to_train():
    assert not [run for run in planned(str(ROOT / "studies/surprise.toml")).runs if run.is_waiting()]


def test_two_studies_of_one_name_keep_their_runs_apart():
    finish(first := study_of(Path("a/study.toml"), "seeds = 1").runs[0], 1.0)
    second = study_of(Path("b/study.toml"), "seeds = 1").runs[0]
    assert first.folder.parent == Path("runs/study")
    assert not second.folder.exists()
    finish(second, 2.0)
    assert [planned(f"{name}/study.toml").runs[0].folder for name in "ab"] == [first.folder, second.folder]

    Path("a").rename("moved")
    assert planned("moved/study.toml").runs[0].folder == first.folder
    assert planned("b/study.toml").runs[0].folder == second.folder


def test_runs_without_their_studys_mark_stay_with_a_study_that_has_trained():
    finish(run := study_of(Path("a/study.toml"), "seeds = 1").runs[0], 1.0)
    Path("runs/study/.study").unlink()
    assert planned("a/study.toml").runs[0].folder == run.folder
    assert study_of(Path("b/study.toml"), "seeds = 1").runs[0].folder != run.folder
