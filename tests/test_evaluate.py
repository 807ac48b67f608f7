import dataclasses
import functools
import json
import subprocess
import sys

import numpy as np
import pytest

import evaluate
from errors import UserError
from experiment.contestant import find_contestant
from tests.commands import ROOT, run
from tests.experiment.untrained import write_untrained_run


@pytest.fixture
def command(call_main):
    return functools.partial(call_main, evaluate)


def test_a_run_scores_the_same_in_every_process(surprise_run, command):
    words = (f"--checkpoint_dir={surprise_run}", "--episodes=6", "--json")
    result = json.loads(run("evaluate.py", *words).stdout)
    assert len(result["scores"]) == 6
    assert result["low"] <= result["mean"] == np.mean(result["scores"]) <= result["high"]
    assert result["mean"] == pytest.approx(10 * result["goals_per_episode"] + result["apples_per_episode"])
    assert result == json.loads(command(*words))
    assert result["scores"] != json.loads(command(*words, "--seed=1"))["scores"]


def test_another_level_and_the_surprise_policy(surprise_run, command):
    words = ("--env_name=maze_static_01", "--episode_length=7", "--episodes=2", "--policy=surprise")
    table = command(f"--checkpoint_dir={surprise_run}", *words)
    assert "maze_static_01" in table
    assert "steps per episode 7.00 7.00 to 7.00 2" in " ".join(table.split())


def test_an_environment_that_does_not_fit_is_named_with_both_specs(surprise_run, command):
    with pytest.raises(SystemExit, match=r"gridworld does not fit.*a vector of .*4 actions.*a picture of 84x84x3"):
        command(f"--checkpoint_dir={surprise_run}", "--env_type=gridworld")


def test_the_random_policy_needs_no_run(command):
    result = json.loads(command("--policy=random", "--env_type=gridworld", "--episode_length=9", "--json"))
    assert result["scores"] == [-9] * 100


def test_optionzero_reports_its_options(tmp_path, command):
    write_untrained_run(tmp_path, {"agent": "optionzero", "episode_length": 8})
    folder = f"--checkpoint_dir={tmp_path}"
    result = json.loads(command(folder, "--episodes=3", "--json"))
    assert result["decisions_per_episode"] == 8  # an untrained agent has no options
    assert result["move_length_shares"]["1"] == 1
    assert "median tree depth" in command(folder, "--episodes=1")


def test_a_simulators_endless_episodes_are_cut_and_counted(tmp_path, command, monkeypatch):
    monkeypatch.setattr("experiment.scoring.STEP_LIMIT", 6)  # the goal is 13 steps away
    flags = {"agent": "optionzero", "env_type": "gym", "env_name": "CliffWalking-v1", "env_profile": "vectors"}
    write_untrained_run(tmp_path, flags | {"max_option_length": 1})
    result = json.loads(command(f"--checkpoint_dir={tmp_path}", "--episodes=16", "--json"))
    assert [result[name] for name in ("episodes", "cut_episodes", "decisions_per_episode")] == [8, 8, 6]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "python main.py"),
        (["--checkpoint_dir=absent"], "not a run folder"),
        (["--episodes=0"], "at least 1"),
        (["--pretrained", "--checkpoint_dir=."], "give one of them"),
        (["--pretrained", "--pretrained_pong"], "give one of them"),
    ],
)
def test_refusals(command, words, cause):
    with pytest.raises(SystemExit, match=cause):
        command(*words)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [({"gamma": 5}, "gamma"), ({"polcy": "random"}, "did you mean"), ({"policy": "random", "seed": -1}, "at least 0")],
)
def test_python_values_pass_the_checks_of_flags(typed, cause):
    for function in (find_contestant, evaluate.evaluate):
        with pytest.raises(UserError, match=cause):
            function(typed)


def test_the_json_has_null_for_a_number_that_is_not_finite():
    result = evaluate.evaluate({"policy": "random", "env_type": "gridworld", "episodes": 1, "episode_length": 2})
    text = dataclasses.replace(result, statistics={"a": np.nan, "b": {"c": np.inf}}).to_json()
    document = json.loads(text, parse_constant=pytest.fail)
    assert (document["a"], document["b"], document["mean"]) == (None, {"c": None}, result.mean)


def test_the_entry_points_import_nothing_slow():
    check = "import sys, display, evaluate; print({'tensorflow', 'pygame', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT, text=True).strip() == "set()"
