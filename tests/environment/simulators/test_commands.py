"""The real commands on each kind of simulator."""

import csv
import json
import os
import signal

import imageio_ffmpeg
import pytest

import main
from record.run_folder import RunFolder
from tests.commands import finish, run, start, wait_until
from tests.environment.simulators.support import DOUBLES, descendants, survivors

TINY = ("--parallel_size=1", "--envs_per_worker=2", "--local_t_max=5")
NO_TASKS = ("--use_pixel_change=false", "--use_value_replay=false", "--use_reward_prediction=false")  # quick to build
WITH_DOUBLES = os.environ | {"PYTHONPATH": str(DOUBLES)}


def episode_lengths(folder):
    with (folder / "episodes.csv").open() as file:
        return [int(row["length"]) for row in csv.DictReader(file)]


def test_a_run_on_lab_trains_and_is_recorded(tmp_path):
    folder, video = tmp_path / "run", tmp_path / "lab.mp4"
    flags = ("--env_type=lab", "--max_time_step=120", f"--checkpoint_dir={folder}")
    run("main.py", *TINY, *NO_TASKS, *flags, env=WITH_DOUBLES)
    assert episode_lengths(folder) == [30] * 4
    run("display.py", f"--checkpoint_dir={folder}", f"--video_path={video}", env=WITH_DOUBLES)
    assert imageio_ffmpeg.count_frames_and_secs(video)[0] >= 30


@pytest.mark.parametrize("name", ["ALE/Breakout-v5", "VizdoomBasic-v1"])
def test_a_job_whose_every_process_is_signalled_saves_and_leaves_nothing(tmp_path, name):
    folder = tmp_path / "run"
    flags = ("--env_type=gym", f"--env_name={name}", "--episode_length=20", "--log_interval_seconds=0.1")
    trainer = start("main.py", *TINY, *NO_TASKS, *flags, f"--checkpoint_dir={folder}", cwd=tmp_path)
    try:
        wait_until(lambda: (folder / "episodes.csv").exists() and episode_lengths(folder), trainer)
        processes = descendants(trainer.pid)
        for process in processes:
            process.send_signal(signal.SIGTERM)
    finally:
        trainer.terminate()
    assert "environment" not in finish(trainer).stderr
    assert RunFolder(folder).load_checkpoint().step > 0
    assert not survivors(processes, seconds=0)
    assert list(tmp_path.iterdir()) == [folder]


def test_optionzero_sees_atari_in_grey_less_its_background_and_resumes(call_main):
    words = ["--agent=optionzero", "--env_type=gym", "--env_name=ALE/Pong-v5", "--parallel_size=1"]
    words += ["--envs_per_worker=2", "--replay_start=8", "--batch_size=4", "--max_time_step=20"]
    assert "48x48x1" in call_main(main, *words)
    assert "Resuming" in call_main(main, *words, "--extend_to=40")
    arrays = RunFolder.latest().load_checkpoint().arrays
    (sums,) = [array for name, array in arrays.items() if name.startswith("global/statistics/observations")]
    court = sums[2:].reshape(48, 48)[20:30, 12:36] / sums[0]
    assert 50 < court.min() <= court.max() < 130


def test_repeated_failure_saves_and_exits_with_the_cause(tmp_path):
    flags = ("--env_type=gym", "--env_name=toys:Screen-v0", f"--checkpoint_dir={tmp_path}")
    variables = os.environ | {"TOY_BREAKS_AT": "7"}
    shown = run("main.py", *TINY, *NO_TASKS, *flags, succeeds=False, cwd=DOUBLES, env=variables).stderr
    assert "error: environment 0 of toys:Screen-v0 failed 5 times" in shown.splitlines()[-1]
    assert 'toys.py", line' in shown
    assert RunFolder(tmp_path).load_checkpoint().step > 0
    assert episode_lengths(tmp_path) == []


def test_what_a_simulator_prints_stays_out_of_the_json():
    flags = ("--policy=random", "--env_type=gym", "--env_name=toys:Screen-v0", "--episodes=3", "--json")
    assert json.loads(run("evaluate.py", *flags, cwd=DOUBLES).stdout)["scores"] == [50] * 3
