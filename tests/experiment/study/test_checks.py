import json
from pathlib import Path

import pytest

from config import unreal_presets
from errors import UserError
from experiment.study.checks import age_notice, check_runs
from options import StudyOptions
from tests.experiment.study.made_up import finish, study_of, write_flat_run

FILE = Path("s.toml")
MINATAR = "env_type = 'gym'\nenv_name = 'MinAtar/Breakout-v1'\n"
MODULE = """
import gymnasium
gymnasium.register("Mine-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps={})
"""


def check(text, **options):
    study = study_of(FILE, text)
    check_runs(study, [run for run in study.runs if run.is_waiting()], StudyOptions(**options))
    return study


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("momentum = [0.5, 0.9]", "arm 'momentum=0.5': --momentum has no effect"),
        ("[arms.a]\n[arms.b]\ngamma = 0.5\ngamma_sp = 0.5", "arm 'b': --gamma_sp has no effect"),
        ("gamma_sp = 0.5\ngamma = [0.5, 0.9]", "--gamma_sp has no effect"),
        ("agent = 'optionzero'\nenv_type = 'gridworld'\nresidual_blocks = [1, 2]", "--residual_blocks has no effect"),
        ("momentum = 0.5\n[arms.a]\n[arms.b]\nmomentum = 0.9\n[arms.c]\noptimizer = 'adam'", "'a' and 'b' differ only"),
        (f"{MINATAR}encoder = ['paper', 'patch', 'impala']", "arm 'encoder=patch': --encoder has no effect"),
        ("env_type = 'gym'\nenv_name = 'FrozenLake-v1'\nnormalise_observations = [true, false]", "ations has no eff"),
    ],
)
def test_flags_without_effect_are_refused(text, complaint):
    with pytest.raises(UserError, match=complaint):
        check(text)


def test_a_shared_flag_need_only_matter_to_one_arm():
    assert len(check("gamma_sp = 0.5\nuse_surprise_pursuit = [false, true]").arms) == 2


def test_new_runs_do_not_join_those_of_other_code_unless_asked():
    finish(study_of(FILE, "seeds = 1").runs[0], 1, launch={"code_digest": "other", "version": "0.9"})
    assert "code that learns has changed" in age_notice(check("seeds = 1"))
    with pytest.raises(UserError, match=r"code that learns has changed .*version 0\.9.*--mix_code"):
        check("seeds = 2")
    check("seeds = 2", mix_code=True)


def test_a_run_that_other_code_began_is_not_resumed():
    (run,) = study_of(FILE, "seeds = 1").runs
    run.summary_path.parent.mkdir(parents=True)
    write_flat_run(run.folder, run.config, 1, launch={"code_digest": "other"})
    with pytest.raises(UserError, match="code that learns has changed"):
        check("seeds = 1")


def test_another_version_with_the_same_code_that_learns_goes_on():
    finish(study_of(FILE, "seeds = 1").runs[0], 1, launch={"version": "0.9"})
    assert not age_notice(check("seeds = 2"))


def test_the_users_module_is_watched_and_a_report_does_without_it():
    text = "agent = 'optionzero'\nenv_type = 'gym'\nenv_name = 'mine:Mine-v0'\nseeds = {}"
    Path("mine.py").write_text(MODULE.format(10))
    finish(study_of(FILE, text.format(1)).runs[0], 1)
    Path("mine.py").write_text(MODULE.format(200))
    with pytest.raises(UserError, match="module of mine:Mine-v0 has changed"):
        check(text.format(2))
    Path("mine.py").unlink()
    assert check(text.format(1)).runs[0].summary().final_score == 1


def test_new_runs_never_join_those_of_an_earlier_preset(monkeypatch):
    finish(study_of(FILE, "preset = 'fast'\nseeds = 1").runs[0], 4.0)
    monkeypatch.setitem(unreal_presets.UNREAL_PRESETS["fast"], "gamma", 0.5)
    assert "--gamma=0.99" in age_notice(check("preset = 'fast'\nseeds = 1"))
    with pytest.raises(UserError, match=r"trained with --gamma=0\.99, and the study now has 0\.5"):
        check("preset = 'fast'\nseeds = 2", mix_code=True)


@pytest.mark.parametrize(("task", "is_on_by_default"), [("use_pixel_change", True), ("use_self_imitation", False)])
def test_a_task_that_is_newer_than_a_summary_was_off_in_it(task, is_on_by_default):
    finish(run := study_of(FILE, "seeds = 1").runs[0], 4.0)
    document = json.loads(run.summary_path.read_text())
    del document["flags"][task]
    run.summary_path.write_text(json.dumps(document))
    assert (f"--{task}=false" in age_notice(check("seeds = 1"))) == is_on_by_default
