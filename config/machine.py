"""How much of this machine a run may use. Containers and SLURM allow less than it has."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(int(quota) / int(period)) for quota, period in _cgroup_limits("cpu.max"))])


def usable_memory() -> int:
    """In bytes."""
    return min([psutil.virtual_memory().total, *(int(limit) for (limit,) in _cgroup_limits("memory.max"))])


def _cgroup_limits(name: str) -> list[list[str]]:
    """The words of this file in our control group (version 2) and in those above it, where it sets a limit."""
    limits = []
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
        files = (Path("/sys/fs/cgroup", level, name) for level in (group, *group.parents))
        limits = [file.read_text().split() for file in files if file.exists()]
    return [words for words in limits if words[0] != "max"]
