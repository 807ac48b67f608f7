import time
from pathlib import Path

import numpy as np
import psutil

DOUBLES = Path(__file__).parent / "doubles"
GO, FINISH, FAULT = range(3)  # the actions of the toys


def step(environments, *actions):
    return environments.step(np.array(actions, np.int32))


def descendants(pid=None):
    return psutil.Process(pid).children(recursive=True)


def survivors(processes, seconds=10):
    """Those that still run after a while. A zombie only waits for init to notice it."""

    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (left := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return left
