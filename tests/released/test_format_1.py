"""Run folders and a study that version 0.1.0 wrote open, play and resume as they did. See write_format_1.py."""

import dataclasses
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import evaluate
import main
import study
from config import configuration, flags
from errors import UserError
from experiment.contestant import find_contestant
from experiment.study.summary import Summary
from record.logs import read_rows
from record.lookup import find_run
from record.pretrained import PATHS, load_pretrained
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


def found_by(command):
    return str(find_run(flags.parse(command.split(), configuration.TRAINING_GROUPS), EnvironmentProbe())[0].path)


def test_a_run_is_found_by_its_own_command_although_that_spells_today_s_defaults(expected):
    document = json.loads(Path(expected["runs"]["gridworld"]["folder"], "config.json").read_text())
    defaults = {"max_time_step": 2_000_000, "envs_per_worker": 128, "episode_length": 0, "simulations": 16}
    defaults |= {"layer_width": 128, "state_size": 64, "batch_size": 128, "unroll_moves": 5, "replay_size": 50_000}
    runs = {
        "optionzero": {},
        "optionzero-gamma=0.99": {"gamma": 0.99},
        "optionzero-envs_per_worker=64-learning_rate=0.001": {"envs_per_worker": 64, "learning_rate": 1e-3},
    }
    for name, typed in runs.items():
        Path("runs", name).mkdir()
        stored = document["flags"] | defaults | typed
        Path("runs", name, "config.json").write_text(json.dumps(document | {"flags": stored}))
    for name, typed in runs.items():
        assert found_by(f"--agent=optionzero {flags.spell_all(typed)}") == f"runs/{name}"
    assert found_by("--agent=optionzero --gamma=0.997") == "runs/optionzero"
    assert not Path(found_by("--agent=optionzero --envs_per_worker=64 --search=puct")).exists()


def test_a_name_that_is_cut_short_is_found_by_its_own_command_and_no_other(expected):
    command, folder = (expected["runs"]["gridworld"][key] for key in ("command", "folder"))
    assert found_by(f"{command} --gamma=0.997 --learning_rate=2e-3 --seed=0") == folder  # the defaults of its day
    for other in (command.replace(" --replay_size=100", ""), f"{command} --search=puct"):
        assert not Path(found_by(other)).exists()
    with pytest.raises(UserError, match=r"--gamma=0\.997 \(not 0\.99\)"):  # today, this has the same name
        found_by(f"{command} --gamma=0.99")
    Path("room.txt").write_text(Path("room.txt").read_text().replace("* * * *", "*   * *"))
    assert not Path(found_by(expected["runs"]["surprise"]["command"])).exists()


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
    config, checkpoint = load_pretrained(PATHS["pretrained"])
    assert checkpoint.spec
    assert dataclasses.replace(spec_of(config, checkpoint), labels={}) == EnvironmentProbe().spec(config.environment)
