"""study.py with real trainers."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from experiment.study.summarising import steps_done
from record.logs import read_rows
from record.run_folder import RunFolder
from tests.commands import ROOT, finish, run, start, wait_until
from tests.experiment.study.made_up import TINY_A3C, study_of


@pytest.fixture(autouse=True)
def in_a_folder_with_modules_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("main", "model", "train", "errors", "experiment"):
        Path(f"{name}.py").write_text("raise SystemExit('the wrong module')")


def test_a_refusal_starts_nothing_and_loads_nothing_slow():
    Path("s.toml").write_text("[arms.good]\n[arms.bad]\ngamma = 2")
    command = [sys.executable, "-X", "importtime", ROOT / "study.py", "s.toml"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    *imports, complaint = result.stderr.splitlines()
    assert (result.returncode, complaint) == (1, "error: s.toml: arm 'bad': --gamma=2: must be at most 1")
    assert not {line.split()[-1] for line in imports} & {"ray", "tensorflow", "matplotlib", "scipy", "numba"}
    assert not Path("runs").exists()


def test_a_failed_run_is_reported_and_a_finished_one_is_skipped():
    Path("junk.npz").write_text("junk")
    text = """
        agent = "optionzero"
        env_type = "gridworld"
        seeds = 1
        max_time_step = 300
        episode_length = 10
        envs_per_worker = 2
        evaluation_episodes = 3
        [arms.broken]
        init_from = "junk.npz"
        [arms.whole]
    """
    _, whole = study_of(Path("s.toml"), text).runs
    result = run("study.py", "s.toml", succeeds=False)
    assert "1 of 2 runs failed" in result.stderr
    assert "junk.npz is damaged" in Path("s/report.md").read_text()
    scores = [float(row["score"]) for row in read_rows(whole.folder / "episodes.csv") if int(row["step"]) <= 300]
    assert whole.summary().episodes == len(scores) > 0
    assert whole.summary().evaluation(3)["score"] == -10
    assert whole.summary().launches[0]["device"] == "cpu"

    shutil.rmtree("runs")  # as on another machine
    Path("s.toml").write_text(text.replace('[arms.broken]\n        init_from = "junk.npz"', ""))
    assert "1 of 1 runs finished" in run("study.py", "s.toml").stdout
    assert not Path("runs").exists()


def test_a_study_survives_sigkill_and_then_ctrl_c():
    (endless,) = study_of(Path("s.toml"), f"{TINY_A3C}\nseeds = 1\nlog_interval_seconds = 0.1").runs
    first = start("study.py", "s.toml")
    try:
        wait_until(lambda: steps_done(endless.folder), first)
        (orphan,) = psutil.Process(first.pid).children()
        assert not orphan.net_connections("inet")
        assert not psutil.Process(first.pid).net_connections("inet")
        orphan.suspend()  # so that it is still there when the next study starts
        assert "another study.py" in run("study.py", "s.toml", succeeds=False).stderr
    finally:
        first.kill()
        first.communicate()

    second = start("study.py", "s.toml", process_group=0)
    try:
        wait_until(lambda: psutil.Process(second.pid).children(), second)
        (successor,) = psutil.Process(second.pid).children()
        wait_until(lambda: has_stopped_computing(successor), second)
        orphan.resume()
        wait_until(lambda: "Resuming" in (endless.folder / "output.log").read_text(), second)
        saved_by_orphan = RunFolder(endless.folder).load_checkpoint().step
        wait_until(lambda: steps_done(endless.folder) > saved_by_orphan, second)
    finally:
        os.killpg(second.pid, signal.SIGINT)
        if orphan.is_running():
            orphan.resume()
    assert "the same command goes on" in finish(second).stdout
    assert 0 < saved_by_orphan < RunFolder(endless.folder).load_checkpoint().step == steps_done(endless.folder)
    assert not successor.is_running()
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE
    assert not endless.summary()


def has_stopped_computing(process):
    return process.cpu_percent(interval=0.3) < 5 and process.status() == psutil.STATUS_SLEEPING
