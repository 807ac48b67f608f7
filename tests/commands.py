"""Runs the real commands, as a user would."""

import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
TINY_UNREAL = ("--env_name=maze_tiny", "--parallel_size=1", "--envs_per_worker=2", "--local_t_max=5")


def start(script, *words, **popen):
    command = [sys.executable, str(ROOT / script), *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)


def finish(process, succeeds=True, timeout=600):
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert (process.returncode == 0) == succeeds, f"exit status {process.returncode}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(script, *words, succeeds=True, **popen):
    return finish(start(script, *words, **popen), succeeds)


def wait_until(condition, process, timeout=300):
    deadline = time.monotonic() + timeout
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
