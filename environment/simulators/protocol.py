"""What the trainer and a host process share.

A host first gets a Blueprint, and another when that is complete. A request is (command, {row: argument}), where a row
is an environment's place in the batch. The reply is {row: result} for the rows that have a result or a Failure. Frames
and rewards go through the table instead.
"""

import mmap
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from environment.spec import EnvironmentSpec, Label
from options import EnvironmentOptions

# Terminals and schedulers send these to every process of a job. The trainer needs its simulators until it has saved.
TRAINER_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
COMPILING = 2  # in the column "busy", where 1 is any other work
SHOW_STACK_AND_DIE = signal.SIGVTALRM  # one that nothing else uses, and that dumps no core


@dataclass(frozen=True)
class Findings:
    """What the first step of a batch's first Gymnasium environment showed. The whole batch is read accordingly."""

    readings: Mapping[str, str] = field(default_factory=dict)  # of each array of the observation, by its key
    mask_source: str = ""  # "observation", "method" or "info"
    labels: Mapping[str, Label] = field(default_factory=dict)


@dataclass(frozen=True)
class Blueprint:
    """All that a host needs to make a simulator."""

    options: EnvironmentOptions
    evaluation: bool = False
    labels: tuple[str, ...] = ()
    registrations: bytes = b""  # pickled entries of the trainer's Gymnasium registry, for IDs that a host lacks
    spec: EnvironmentSpec | None = None  # these two are known once a host has described the environment
    findings: Findings | None = None


@dataclass(frozen=True)
class Failure:
    summary: str  # one line that follows the environment's name, such as "raised KeyError: 3"
    traceback: str = ""
    is_refusal: bool = False  # a UserError, whose message is the whole summary
    is_final: bool = False  # a restart would fail in the same way


def row_type(spec: EnvironmentSpec) -> np.dtype:
    fields = [
        ("observation", spec.observation_dtype, spec.observation_shape),
        ("final_observation", spec.observation_dtype, spec.observation_shape),  # written only where truncated
        ("labels", [(name, label.dtype, label.shape) for name, label in spec.labels.items()], ()),
        ("reward", np.float32, ()),
        ("counters", np.float32, (len(spec.counters),)),
        ("terminated", np.bool_, ()),
        ("truncated", np.bool_, ()),
        ("busy", np.uint8, ()),  # its host is inside this simulator now, which tells whom to blame for a crash
    ]
    return np.dtype(fields, align=True)


def map_table(descriptor: int, spec: EnvironmentSpec) -> dict[str, np.ndarray]:
    """The [B, ...] columns of the table in a shared file."""
    table = np.frombuffer(mmap.mmap(descriptor, 0), row_type(spec))
    return {name: table[name] for name in table.dtype.names or ()}
