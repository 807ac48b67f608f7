"""Starting again from a run folder, through main.py."""

import contextlib
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import main
from tests.commands import TINY_UNREAL
from tests.runs import QUICK, assert_no_step_is_doubled, column, newest_arrays, saved_steps


@pytest.fixture
def folder(surprise_run, tmp_path):
    return Path(shutil.copytree(surprise_run, tmp_path / "my run-2 [café]"))


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs main.py in this process, which has TensorFlow loaded already."""

    def call(*words, succeeds=True):
        monkeypatch.setattr(sys, "argv", ["main.py", *words])
        with contextlib.nullcontext() if succeeds else pytest.raises(SystemExit) as refusal:
            main.main()
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(stdout=stdout, stderr=stderr if succeeds else refusal.value.code)

    return call


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_copied_run_goes_on_with_its_flags_optimiser_and_schedule(run, folder):
    before = newest_arrays(folder)
    run(f"--checkpoint_dir={folder}", "--change_flags", "--max_time_step=610", "--parallel_size=1")
    assert saved_steps(folder)[-1] == 610
    assert column(folder, "learning_rate")[-1] == pytest.approx(7e-4 * (1 - 600 / 610), rel=1e-3)
    # One update decays an accumulator by 0.99 at the most; a fresh one would stand near 1.
    name = "rmsprop_square/pixel_prediction/map/kernel"
    assert np.median(before[name]) < 0.6
    assert np.median(newest_arrays(folder)[name] / before[name]) == pytest.approx(0.99, abs=1e-3)
    config = json.loads((folder / "config.json").read_text())
    assert config["format_version"] == 2
    assert config["changes"] == [{"step": 600, "flags": {"max_time_step": {"from": 600, "to": 610}}}]
    assert_no_step_is_doubled(folder)


def test_contradicting_flags_are_refused_and_listed(run, folder):
    before = contents(folder)
    error = run(f"--checkpoint_dir={folder}", "--gamma=0.9", "--seed=4", succeeds=False).stderr
    assert "--seed=0 (not 4), --gamma=0.99 (not 0.9)" in error
    assert contents(folder) == before


def test_a_finished_run_is_left_alone(run, folder):
    before = contents(folder)
    assert "is finished" in run(f"--checkpoint_dir={folder}", "--use_surprise_pursuit").stdout
    assert contents(folder) == before


def test_a_damaged_checkpoint_is_reported_and_the_one_before_used(run, folder):
    newest = folder / "checkpoints" / "step-0000000600.npz"
    damaged = bytearray(newest.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    newest.write_bytes(damaged)
    result = run(f"--checkpoint_dir={folder}", "--parallel_size=1", "--change_flags", "--max_time_step=50")
    assert "step-0000000600.npz is damaged" in result.stderr
    assert "at step 0" in result.stdout
    assert newest.with_suffix(".damaged").exists()
    assert_no_step_is_doubled(folder)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda folder: [path.write_bytes(b"") for path in folder.glob("checkpoints/*")], "every checkpoint"),
        (lambda folder: shutil.rmtree(folder / "checkpoints"), "lost its checkpoints"),
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "not a run's configuration"),
        (lambda folder: (folder / "config.json").write_text('{"format_version": 9, "flags": {}}'), "version 9"),
    ],
)
def test_a_folder_that_cannot_be_resumed_is_not_started_over(run, folder, harm, cause):
    harm(folder)
    before = contents(folder)
    assert cause in run(f"--checkpoint_dir={folder}", succeeds=False).stderr
    assert contents(folder) == before


def test_init_from_takes_the_weights_that_fit_and_nothing_else(run, surprise_run, tmp_path):
    words = ["--use_pixel_prediction", "--prediction_target=change", "--max_time_step=10"]
    result = run(*TINY_UNREAL, *words, f"--init_from={surprise_run}", f"--checkpoint_dir={tmp_path}")
    assert "freshly initialised: change_prediction" in result.stdout
    donor = newest_arrays(surprise_run)
    with np.load(tmp_path / "checkpoints" / "step-0000000000.npz") as first:
        np.testing.assert_array_equal(first["global/core/kernel"], donor["global/core/kernel"])
        assert (first["rmsprop_square/core/kernel"] == 1).all()


def test_one_unreal_worker_repeats_bit_for_bit(run, surprise_run, tmp_path):
    words = [*TINY_UNREAL, "--use_surprise_pursuit", "--max_time_step=600", "--save_interval_step=250"]
    run(*words, f"--checkpoint_dir={tmp_path}")
    np.testing.assert_equal(newest_arrays(tmp_path), newest_arrays(surprise_run))


def test_one_optionzero_worker_repeats_bit_for_bit(run, tmp_path):
    for name in "ab":
        run(*QUICK["optionzero"], "--max_time_step=400", f"--checkpoint_dir={tmp_path / name}")
    assert column(tmp_path / "a", "updates")[-1] > 50
    np.testing.assert_equal(newest_arrays(tmp_path / "a"), newest_arrays(tmp_path / "b"))


def test_scores_on_another_level_start_a_new_best(run, folder):
    words = ["--change_flags", "--env_name=maze_static_01", "--max_time_step=610", "--parallel_size=1"]
    assert "score" not in run(f"--checkpoint_dir={folder}", *words).stdout.splitlines()[-1].split(" at step")[1]
    assert [path.name for path in folder.glob("checkpoints/best*")] == ["best-until-600.npz"]
