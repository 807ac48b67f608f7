"""Run folders and a study that version 0.1.0 wrote open, play and resume as they did. See write_format_1.py."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import evaluate
import main
import study
from experiment.contestant import find_contestant
from experiment.study.summary import Summary
from record.logs import read_rows
from record.pretrained import load_pretrained
from record.run_folder import RunFolder
from tests.runs import assert_no_step_is_doubled, newest_arrays
from train.probe import EnvironmentProbe, spec_of

RUNS = ("surprise", "paper", "gridworld", "cartpole", "frames")


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format-1"), filter="data")
    shutil.copy(Path(__file__).with_name("blinker.py"), folder)
    return folder


@pytest.fixture
def expected(unpacked, tmp_path, monkeypatch):
    shutil.copytree(unpacked, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", RUNS)
def test_an_agent_thinks_what_it_thought(name, expected):
    run = expected["runs"][name]
    contestant = find_contestant({"checkpoint_dir": run["folder"]})
    with contestant.start(1) as (environments, player):
        assert spec_of(contestant.config, contestant.checkpoint).observations == environments.spec.observations
        observations = environments.reset()
        for action, thought in zip(np.int32([[1], [0], [1], [1]]), run["thoughts"], strict=True):
            player.act(observations)
            step = environments.step(action)
            player.observe(action, step)
            observations, found = step.observations, player.diagnostics()
            policy = found["policy"] if "policy" in found else found["option_rows"][0, :-1]
            np.testing.assert_allclose(policy, thought["policy"], atol=2e-6)
            assert found["value"] == pytest.approx(thought["value"], rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("name", RUNS)
def test_the_command_that_started_a_run_resumes_it_and_it_is_scored(name, expected, call_main):
    run = expected["runs"][name]
    folder = RunFolder(run["folder"])
    flags, step = json.loads(folder.config_path.read_text())["flags"], folder.load_checkpoint().step
    rows, arrays = read_rows(folder.path / "progress.csv"), newest_arrays(folder.path)
    scored = json.loads(call_main(evaluate, f"--checkpoint_dir={folder.path}", "--episodes=2", "--json"))
    assert len(scored["scores"]) == 2

    assert f"{folder.path} is finished" in call_main(main, *run["command"].split())
    printed = call_main(main, *run["command"].split(), f"--extend_to={step + 20}")
    assert f"Resuming {folder.path} at step {step}" in printed
    assert "Freshly" not in printed
    assert "starts empty" not in printed
    assert f"{folder.path} is finished" in call_main(main, *run["command"].split())

    assert len(list(Path("runs").iterdir())) == len(RUNS)
    assert folder.config().values().items() >= (flags | {"max_time_step": step + 20}).items()
    assert [list(change["flags"]) for change in folder.changes()] == [["max_time_step"]]
    for before, after in zip(rows, read_rows(folder.path / "progress.csv"), strict=False):
        assert after.items() >= before.items()
    assert newest_arrays(folder.path).keys() == arrays.keys()
    assert_no_step_is_doubled(folder.path)


def test_newer_presets_do_not_reach_an_older_run(expected):
    config = RunFolder(expected["runs"]["paper"]["folder"]).config()
    assert (config.agent.pixel_change_relu, config.schedule_steps) == (False, 120)
    assert not (config.network.normalise_observations or config.network.normalise_rewards)


def test_a_study_is_reported_from_its_summaries_alone(expected, call_main):
    for path in Path("study/summaries").iterdir():
        stored, summary = json.loads(path.read_text()), Summary.read(path)
        assert summary.flags.items() >= (stored["flags"] | {"search": "puct", "normalise_rewards": False}).items()
        for name in ("episodes", "score", "cpu_time", "policy_loss"):
            np.testing.assert_array_equal(summary.curves[name], np.array(stored[name], float))
    arms = read_rows(Path("study/arms.csv"))
    call_main(study, *expected["study"].split(), "--report_only")
    for before, after in zip(arms, read_rows(Path("study/arms.csv")), strict=True):
        assert {name: after[name] for name in list(before)[:4]} == dict(list(before.items())[:4])


def test_the_pretrained_agent_needs_no_environment_for_its_spec():
    config, checkpoint = load_pretrained()
    assert checkpoint.spec
    assert spec_of(config, checkpoint) == EnvironmentProbe().spec(config.environment)
