import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from config import configuration, flags
from config.sharing import share_of_an_update
from errors import UserError
from tests.commands import ROOT


def resolve(*words):
    return configuration.resolve(flags.parse(words, configuration.TRAINING_GROUPS))


def run_listing_imports(*words, cwd):
    command = [sys.executable, "-X", "importtime", str(ROOT / "main.py"), *words]
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=60)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines() if line.startswith("import time")}
    assert "config.configuration" in imported
    assert not imported & {"tensorflow", "numba", "gymnasium"}
    return result, [line for line in result.stderr.splitlines() if not line.startswith("import time")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--use_suprise_pursuit", "did you mean --use_surprise_pursuit?"),
        ("--pixel_change_lambda=-0.1", "--pixel_change_lambda=-0.1: must be at least 0"),
        ("--learning_rate nan", "--learning_rate=nan: must be a finite number"),
        ("--experience_history_size 20", "shorter than one sequence"),
        ("--use_surprise_pursuit --nouse_pixel_prediction", "needs pixel prediction"),
        ("--use_surprise_reward --nouse_pixel_prediction", "needs pixel prediction"),
        ("--encoder impalla", "which has dense, impala"),
        ("--core rnn", "which has deep_lstm, gru, lstm, none"),
        ("--minibatches 3", "must divide --envs_per_worker=8"),
        ("--env_kwargs size=8", "needs --env_type=gym"),
        ("--max_option_length 3", "--max_option_length belongs to the other agent"),
        ("--agent optionzero --use_surprise_pursuit", "--use_surprise_pursuit belongs to the other agent"),
        ("--flagfile missing.txt", "missing.txt"),
    ],
)
def test_bad_flags_are_refused_in_one_line_before_anything_slow_loads(words, cause, tmp_path):
    result, lines = run_listing_imports(*words.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert len(lines) == 1
    assert cause in lines[0]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--max_time_step 2.5", "whole number"),
        ("--gamma 0,99", "must be a number"),
        ("--gamma 1e999", "finite"),
        ("--precision half", "one of auto, float32, bfloat16"),
        ("--use_pixel_change=maybe", "maybe"),
        ("use_surprise_pursuit", "unexpected word"),
        ("--checkpoint_dir --use_surprise_pursuit", "has no value"),
        ("--seed", "Missing value"),
        ("--surprise_sign 0.5", "1 or -1"),
        ("--env_type gym", "needs an --env_name"),
        ("--env_type gridworld --use_pixel_change", "needs a picture"),
    ],
)
def test_more_refusals(words, cause):
    with pytest.raises(UserError, match=cause):
        resolve(*words.split())


def test_help_is_grouped_and_has_every_flag(tmp_path):
    result, _ = run_listing_imports("--help", cwd=tmp_path)
    assert "\nThe shared optimiser:\n" in result.stdout
    assert all(f"  --{name}=" in result.stdout for name in flags.declared(*configuration.TRAINING_GROUPS))


@pytest.mark.parametrize("off", ["--use_pixel_change=false", "--nouse_pixel_change", "--use_pixel_change False"])
def test_words_mean_what_they_say(off):
    config = resolve("--max_time_step", "2e7", *off.split(), "--surprise_sign", "-1")
    assert (config.run.max_time_step, config.agent.use_pixel_change, config.agent.surprise_sign) == (
        20_000_000,
        False,
        -1,
    )


def test_a_flag_file_as_people_save_it(tmp_path):
    text = '\ufeff# a comment\r\n\r\n  --seed 3 \\\r\n--gamma=0.9   # why\r\n--init_from "my run"\r\n--gamma_pc=0.5'
    (path := tmp_path / "my flags.txt").write_bytes(text.encode())
    from_file = resolve("--flagfile", str(path), "--gamma_pc=0.7")
    assert from_file == resolve("--seed=3", "--gamma=0.9", "--init_from=my run", "--gamma_pc=0.7")


def test_in_a_flag_file_only_a_word_that_starts_with_a_hash_starts_a_comment(tmp_path):
    (path := tmp_path / "flags").write_text(
        "--checkpoint_dir runs/exp#2 # it's the second\n--init_from='a #1' #--seed=1"
    )
    typed = flags.parse([f"--flagfile={path}"], configuration.TRAINING_GROUPS)
    assert typed == {"checkpoint_dir": "runs/exp#2", "init_from": "a #1"}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"gamma": 5}, "--gamma=5: must be at most 1"),
        ({"gama": 0.9}, "did you mean --gamma"),
        ({"gamma": None}, "must be a number"),
        ({"seed": True}, "must be a number"),
        ({"seed": [1]}, "must be a number"),
        ({"seed": 1.5}, "whole number"),
        ({"use_value_replay": 0.5}, "true or false"),
        ({"env_name": 3}, "must be text, not int"),
        ({"init_from": None}, "must be text"),
        ({"env_kwargs": {"reward": print}}, "only numbers, text, lists and dicts"),
        ({"env_function": "CartPole-v1"}, "must be a function"),
    ],
)
def test_python_values_are_refused_like_typed_ones(values, cause):
    with pytest.raises(UserError, match=cause):
        configuration.resolve(values)


def test_python_values_mean_what_the_typed_words_do():
    values = {"max_time_step": 2e7, "seed": np.int64(3), "gamma": np.float32(0.9), "use_value_replay": np.False_}
    values |= {"init_from": Path("a/b"), "env_kwargs": {"size": 8}, "env_wrappers": ["a.B", "c.D(1, 2)"]}
    words = ["--max_time_step=2e7", "--seed=3", "--gamma=0.9", "--nouse_value_replay", "--init_from=a/b"]
    words += ['--env_kwargs={"size": 8}', "--env_wrappers=a.B,c.D(1, 2)"]
    assert configuration.checked(values) == flags.parse(words, configuration.TRAINING_GROUPS)


@pytest.mark.parametrize("agent", ["unreal", "optionzero"])
def test_defaults_follow_what_the_environment_shows_and_not_its_name(agent):
    def values(name, profile):
        probe = SimpleNamespace(profile=lambda *_: profile)
        config = configuration.resolve({"agent": agent, "env_type": "gym", "env_name": name}, probe=probe)
        assert config.name().startswith(f"{agent}-env_type=gym-env_name=")
        return config.values() | {"env_name": "", "env_profile": ""}

    assert values("Mine-v0", "atari") == values("ALE/Pong-v5", "atari") != values("ALE/Pong-v5", "vectors")


@pytest.mark.parametrize("workers", [1, 5, 16, 64])
@pytest.mark.parametrize("minibatches", [1, 3, 4, 12])
def test_workers_that_share_an_update_can_still_divide_their_environments(workers, minibatches):
    assert share_of_an_update(workers, 12, 4, minibatches).environments % minibatches == 0


def test_a_flag_file_cannot_include_itself(tmp_path):
    (path := tmp_path / "loop").write_text(f"--flagfile='{path}'")
    with pytest.raises(UserError, match="includes itself"):
        resolve(f"--flagfile={path}")


def test_surprise_pursuit_brings_prediction_and_prediction_works_alone():
    assert not resolve().agent.use_pixel_prediction
    assert resolve("--use_surprise_pursuit").agent.use_pixel_prediction
    assert not resolve("--use_pixel_prediction").agent.use_surprise_pursuit


def test_typed_flags_override_the_preset_which_overrides_the_defaults():
    config = resolve("--preset=fast", "--entropy_beta=0.002", "--nonormalise_surprise")
    assert (config.optimizer.optimizer, config.agent.entropy_beta) == ("adam", 0.002)
    assert config.agent.surprise_pursuit_lambda == 5e-8


def test_a_run_is_named_after_what_differs_from_the_defaults():
    assert resolve().name() == "unreal"
    assert resolve("--gamma=0.99", "--max_minutes=5", "--parallel_size=1", "--device=cpu").name() == "unreal"
    config = resolve("--pixel_change_lambda=1e-2", "--use_surprise_pursuit", "--preset=fast", "--nouse_value_replay")
    assert config.name() == "unreal-preset=fast-pixel_change_lambda=0.01-nouse_value_replay-use_surprise_pursuit"


def test_names_stay_apart_when_they_must_be_shortened_or_cleaned():
    names = {resolve("--env_type=gym", f"--env_name={name}").name() for name in ("a/b", "a:b", "x" * 300, "x" * 301)}
    assert len(names) == 4
    assert all("/" not in name and len(name) < 200 for name in names)


def test_a_maze_file_counts_by_its_contents_not_its_folder(tmp_path):
    def name(folder, text):
        (tmp_path / folder).mkdir()
        (path := tmp_path / folder / "maze.txt").write_bytes(text)
        return resolve(f"--env_name={path}").name()

    assert name("a", b"***\n* *\n") == name("b", b"***\r\n* *\r\n") != name("c", b"***\n*G*\n")


@pytest.mark.parametrize("words", ["--preset=fast --use_surprise_pursuit", "--agent=optionzero --env_type=maze"])
def test_the_chosen_flags_give_the_same_configuration(words):
    config = resolve(*words.split())
    assert configuration.resolve(config.chosen()) == config == configuration.resolve({}, config)


def test_flags_without_effect_are_found():
    words = ["--surprise_pursuit_lambda=1e-7", "--gamma_sp=0.5", "--pixel_change_lambda=1", "--maze_size=9"]
    assert resolve(*words).idle_flags() == ["maze_size", "surprise_pursuit_lambda", "gamma_sp"]
    assert resolve(*words, "--use_surprise_pursuit", "--env_name=maze_procedural").idle_flags() == []
    assert resolve("--momentum=0.5", "--anneal_bonuses").idle_flags() == ["momentum", "anneal_bonuses"]
    words = ["--preset=fast", "--residual_blocks=3", "--priority_exponent=0", "--importance_exponent=1"]
    assert {"preset", "residual_blocks", "importance_exponent"} == set(
        resolve("--agent=optionzero", *words).idle_flags()
    )


def test_a_level_file_that_is_gone_resumes_its_run_but_is_never_scored_in_its_place(tmp_path):
    (path := tmp_path / "maze.txt").write_text("***\n* *\n***")
    trained = resolve(f"--env_name={path}")
    path.unlink()
    assert configuration.resolve({"env_name": str(path)}, trained) == trained
    assert configuration.playing_environment(trained.environment, {"env_name": str(path)}).level_text == ""


def test_actions_are_repeated_in_mazes_and_lab_alone():
    trained = resolve("--preset=small").environment
    assert trained.action_repeat == resolve("--preset=small", "--env_type=lab").environment.action_repeat == 3
    assert resolve("--preset=small", "--env_type=gridworld").environment.action_repeat == 1
    assert configuration.playing_environment(trained, {"env_type": "lab"}).action_repeat == 3
    assert configuration.playing_environment(trained, {"env_type": "gym", "env_name": "Mine-v0"}).action_repeat == 1
    with pytest.raises(UserError, match="--action_repeat needs --env_type=maze or lab"):
        resolve("--action_repeat=2", "--env_type=gridworld")


def test_the_navigator_is_refused_where_there_is_no_goal_to_label():
    with pytest.raises(UserError, match="labels of the built-in mazes"):
        resolve("--preset=navigator", "--env_type=lab")


def test_the_small_presets_keep_to_two_workers_in_mazes_unless_told_otherwise(monkeypatch):
    monkeypatch.setattr(configuration, "usable_cores", lambda: 12)
    cases = ["--preset=small", "--preset=navigator", "--preset=small --parallel_size=0", "--preset=fast"]
    configs = [resolve(*words.split()) for words in cases]
    assert [config.launch.parallel_size for config in configs] == [2, 2, 12, 12]
    assert configs[0].name() == configs[2].name() == "unreal-preset=small"
