"""What the scheduler needs of the place where runs train, and the default place: this machine."""

from collections.abc import Mapping
from typing import Protocol

import psutil

from config.machine import usable_cores, usable_memory
from experiment.study.plan import Run
from experiment.study.trainer import Trainer
from train.memory import memory_needed
from train.probe import EnvironmentProbe


class MachineLost(Exception):
    """The run is not at fault, and may go on elsewhere."""


class Job(Protocol):
    def stop(self) -> None:
        """Asks the trainer to save and end."""

    def poll(self) -> int | None:
        """The trainer's exit status, once it has ended and the run's folder is up to date. May raise MachineLost."""


class Machines(Protocol):
    def has_room(self, run: Run, beside: Mapping[Job, Run]) -> bool: ...

    def start(self, run: Run) -> Job: ...


class ThisMachine:
    def __init__(self, probe: EnvironmentProbe) -> None:
        """`probe` has met the environments of all the runs."""
        self._probe = probe
        self._cores, self._memory = usable_cores(), min(psutil.virtual_memory().available, usable_memory())

    def has_room(self, run: Run, beside: Mapping[Job, Run]) -> bool:
        configs = [each.config for each in (run, *beside.values())]
        threads = sum(config.launch.parallel_size for config in configs)
        memory = sum(memory_needed(config, self._probe.spec(config.environment)) for config in configs)
        return threads <= self._cores and memory <= self._memory

    def start(self, run: Run) -> Job:
        return Trainer(run.config, run.folder, run.home, run.evaluation_episodes)
