"""How much of this machine a run may use. Containers and Slurm allow less than it has."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = _limits("", "cpu.max") + _limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([cores, *(math.ceil(quota / period) for quota, period in limits)])


def usable_memory() -> int:
    """In bytes."""
    limits = _limits("", "memory.max") + _limits("memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def _limits(controller: str, *files: str) -> list[list[int]]:
    """The numbers in these files, for our control group and each above it that sets a limit.

    Version 1 has a tree for each controller. Version 2 has one tree, whose controller is "".
    """
    limits = []
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                with suppress(OSError, ValueError):  # a level that a container hides, or "max"
                    texts = [(GROUPS / controller / level / file).read_text() for file in files]
                    limits.append([int(word) for word in " ".join(texts).split()])
    return [numbers for numbers in limits if numbers[0] > 0]
