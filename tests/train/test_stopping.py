"""Every way in which a launch ends, through main.py."""

import itertools
import os
import pty
import shutil
import signal
import subprocess
import sys
import termios
from pathlib import Path

import numpy as np
import pytest

import main
from tests.commands import ROOT, finish, run, start, wait_until
from tests.runs import QUICK, assert_no_step_is_doubled, column, newest_arrays, saved_steps
from tests.train import counting_agent
from tests.train.counting_agent import CountingAgent


def start_and_wait_for_steps(folder, agent):
    rows = len(column(folder, "step"))
    process = start("main.py", *QUICK[agent], f"--checkpoint_dir={folder}", "--log_interval_seconds=0.1")
    wait_until(lambda: len(column(folder, "step")) > rows, process)
    return process


@pytest.mark.parametrize(("agent", "stop"), [("unreal", signal.SIGINT), ("optionzero", signal.SIGTERM)])
def test_signals_save_and_a_second_trainer_is_refused(agent, stop, tmp_path):
    process = start_and_wait_for_steps(tmp_path, agent)
    try:
        process.send_signal(signal.SIGUSR1)
        wait_until(lambda: len(saved_steps(tmp_path)) == 2, process)
        assert "another trainer is using" in run("main.py", f"--checkpoint_dir={tmp_path}", succeeds=False).stderr
        wait_until(lambda: column(tmp_path, "step")[-1] > saved_steps(tmp_path)[-1], process)
    finally:
        process.send_signal(stop)
        result = finish(process)
    assert result.stderr == ""
    assert len(saved_steps(tmp_path)) == 3
    assert f"at step {saved_steps(tmp_path)[-1]:,}" in result.stdout.splitlines()[-1]
    assert_no_step_is_doubled(tmp_path)


def test_max_minutes_ends_a_launch_and_a_terminal_gets_a_bar(tmp_path):
    terminal, far_end = pty.openpty()
    termios.tcsetwinsize(far_end, (24, 100))
    command = [sys.executable, ROOT / "main.py", *QUICK["unreal"], "--max_minutes=0.01"]
    subprocess.run(command, stdout=far_end, cwd=tmp_path, check=True, timeout=300)
    shown = os.read(terminal, 10_000).decode()
    assert "0%|" in shown
    assert saved_steps(tmp_path / "runs" / "unreal-envs_per_worker=2-env_name=maze_tiny-local_t_max=5")


@pytest.mark.parametrize(
    ("agent", "flag", "culprit"),
    [
        ("unreal", "--pixel_change_lambda=3e38", "pixel_change_loss"),
        ("optionzero", "--consistency_weight=1e39", "consistency"),
    ],
)
def test_a_loss_that_stays_non_finite_is_named_and_never_applied(agent, flag, culprit, call_main, tmp_path):
    with pytest.raises(SystemExit, match=f"{culprit}.* non-finite"):
        call_main(main, *QUICK[agent], flag, "--max_time_step=10000", f"--checkpoint_dir={tmp_path}")
    with np.load(tmp_path / "checkpoints" / "step-0000000000.npz") as first:
        for name, array in newest_arrays(tmp_path).items():
            np.testing.assert_array_equal(array, first[name])
    assert column(tmp_path, "dropped_updates")[-1] == 20


def test_an_exception_in_one_thread_ends_the_run_with_its_traceback(call_main, monkeypatch, tmp_path):
    counting_agent.install(monkeypatch.setattr)
    turns, work = itertools.count(), CountingAgent.work
    monkeypatch.setattr(CountingAgent, "work", lambda *arguments: 1 / 0 if next(turns) == 5 else work(*arguments))
    with pytest.raises(ZeroDivisionError) as failure:
        call_main(main, *counting_agent.WORDS, "--parallel_size=2", "--max_time_step=1e12", "--checkpoint_dir=run")
    assert failure.traceback[-1].name == "<lambda>"
    assert saved_steps(tmp_path / "run")[-1] >= 50


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_and_leaves_the_earlier_checkpoints_whole(surprise_run, call_main, tmp_path):
    folder = Path(shutil.copytree(surprise_run, tmp_path / "run"))
    (folder / "checkpoints" / ".partial").symlink_to("/dev/full")
    words = [f"--checkpoint_dir={folder}", "--change_flags", "--max_time_step=700", "--parallel_size=1"]
    with pytest.raises(SystemExit, match=r"step-0000000700\.npz: No space left on device$"):
        call_main(main, *words)
    assert saved_steps(folder) == saved_steps(surprise_run)
    np.testing.assert_equal(newest_arrays(folder), newest_arrays(surprise_run))


def test_an_unwritable_folder_is_refused_before_training(tmp_path):
    (tmp_path / "file").touch()
    result = run("main.py", f"--checkpoint_dir={tmp_path / 'file' / 'run'}", succeeds=False)
    assert result.stdout == ""
    assert "cannot write" in result.stderr


def test_a_launch_that_cannot_start_leaves_no_folder(tmp_path):
    assert "maze_tiny" in run("main.py", "--env_name=maze_tinny", succeeds=False, cwd=tmp_path).stderr
    assert not list(tmp_path.glob("runs/*"))
