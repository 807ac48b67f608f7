"""What the scheduler needs of the place where runs train, and the default place: this machine."""

from collections.abc import Mapping
from typing import Protocol

import psutil

from config.checks import environment_count, replay_bytes
from config.configuration import Config
from config.machine import usable_cores, usable_memory
from experiment.study.plan import Run
from experiment.study.trainer import Trainer

BYTES_PER_TRAINER = 1.4e9  # TensorFlow and a network
BYTES_PER_LAB = 130e6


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
    def __init__(self) -> None:
        self._cores, self._memory = usable_cores(), min(psutil.virtual_memory().available, usable_memory())

    def has_room(self, run: Run, beside: Mapping[Job, Run]) -> bool:
        configs = [each.config for each in (run, *beside.values())]
        threads = sum(config.launch.parallel_size for config in configs)
        return threads <= self._cores and sum(map(_memory_needed, configs)) <= self._memory

    def start(self, run: Run) -> Job:
        return Trainer(run.config, run.folder, run.home)


def _memory_needed(config: Config) -> float:
    """Roughly, once the replay is full. Measuring a young trainer would say too little."""
    values = config.values() | {"parallel_size": config.launch.parallel_size}
    labs = environment_count(values) if config.environment.env_type == "lab" else 0
    return BYTES_PER_TRAINER + replay_bytes(values) + labs * BYTES_PER_LAB
