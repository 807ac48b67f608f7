"""Trains on a Ray cluster. Each run has an actor, which sends its checkpoints and logs home as they are saved."""

import contextlib
import logging
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import ray

from config import configuration
from errors import UserError
from experiment.study.machines import Job, MachineLost, Machines
from experiment.study.mirror import Files, Mirror, write_files
from experiment.study.plan import Run
from experiment.study.trainer import Trainer

SECONDS_BETWEEN_CALLS = 0.5
SECONDS_TO_CONNECT = 5


@contextlib.contextmanager
def connect(address: str) -> Iterator[Machines]:
    """Joins a cluster that is running, and never starts one."""
    try:
        if address != "auto":  # Ray itself would try for minutes
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_CONNECT).close()
        # Ray puts our current folder first on its workers' path, where a user's model.py would hide ours.
        with contextlib.chdir(Path(configuration.__file__).parent):
            ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError, RuntimeError) as error:
        raise UserError(f"--ray_address={address}: cannot join a Ray cluster at this HOST:PORT ({error})") from None
    try:
        yield Cluster()
    finally:
        ray.shutdown()


class Cluster:
    def has_room(self, run: Run, beside: Mapping[Job, Run]) -> bool:
        """One run at a time waits for a node. That keeps their order, and makes an autoscaler add nodes."""
        return all(isinstance(job, RemoteJob) and job.has_node for job in beside)

    def start(self, run: Run) -> Job:
        return RemoteJob(run)


class RemoteJob:
    def __init__(self, run: Run) -> None:
        self.has_node = False
        self._folder, self._stopping = run.folder, False
        actor_class: Any = ray.remote(NodeTrainer)
        self._actor = actor_class.options(num_cpus=run.config.launch.parallel_size).remote()
        self._call = self._actor.start.remote(run, Mirror(run.folder).changes(at_rest=True))

    def stop(self) -> None:
        self._stopping = True

    def poll(self) -> int | None:
        if ray.wait([self._call], timeout=0)[0]:
            status = self._receive()
        else:
            status = 0 if self._stopping and not self.has_node else None
        if status is not None:
            ray.kill(self._actor)
        return status

    def _receive(self) -> int | None:
        try:
            status, files = ray.get(self._call)
        except ray.exceptions.RayTaskError as error:
            raise UserError(f"on its node: {error.cause!r}") from None
        except ray.exceptions.RayError as error:
            raise MachineLost(str(error).strip().splitlines()[-1].strip()) from None
        write_files(self._folder, files)
        self.has_node = True
        if status is None:
            self._call = self._actor.follow.remote(self._stopping)
        return status


class NodeTrainer:
    """Lives on a node. Both methods return the trainer's exit status, if it has one, and the files that changed."""

    def start(self, run: Run, files: Files) -> tuple[None, Files]:
        self._scratch = tempfile.TemporaryDirectory(prefix="study-run-")
        folder = Path(self._scratch.name)
        write_files(folder, files)
        self._mirror = Mirror(folder)
        self._mirror.changes(at_rest=True)  # home has these
        self._trainer = Trainer(run.config, folder, run.home if run.home.is_dir() else folder, run.evaluation_episodes)
        return None, {}

    def follow(self, stop: bool) -> tuple[int | None, Files]:
        if stop:
            self._trainer.stop()
        time.sleep(SECONDS_BETWEEN_CALLS)
        status = self._trainer.poll()
        files = self._mirror.changes(at_rest=status is not None)
        if status is not None:
            self._scratch.cleanup()
        return status, files
