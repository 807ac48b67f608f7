"""The thread loop of both agents: workers run asynchronously, and rest only while the run is saved."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent import futures
from contextlib import closing

import numpy as np

from config.configuration import Config
from errors import UserError
from record.checkpoints import Checkpoint, TrainingState, write_arrays
from record.logs import Logs
from record.run_folder import RunFolder
from train.agent import Agent, Worker
from train.metrics import MetricsAggregator
from train.progress_bar import ProgressBar
from train.requests import Requests

NON_FINITE_PATIENCE = 20
POLL_SECONDS = 0.1
# A periodic save includes the replay if it is small, or if that averages no more than this rate of writing.
SMALL_REPLAY_BYTES, REPLAY_BYTES_PER_SECOND = 16e6, 1e6


class Loop:
    def __init__(
        self, agent: Agent, folder: RunFolder, config: Config, start: TrainingState, requests: Requests
    ) -> None:
        self._agent, self._folder, self._launch, self._requests = agent, folder, config.launch, requests
        self._last_step, self._flags = config.run.max_time_step, config.values()
        self._schedule_steps = config.schedule_steps
        self._metrics = MetricsAggregator(agent, start)
        self._logs = Logs(folder.path, self._metrics.episode_columns, self._metrics.progress_columns, start.step)
        self._bar = ProgressBar(start.step, self._last_step, requests.deadline)
        self._rest = threading.Event()
        self._next_row = time.monotonic() + min(1.0, self._launch.log_interval_seconds)
        self._replay_saved_at = time.monotonic()
        self._dropped_in_a_row: Counter[Worker] = Counter()

    def run(self, workers: Sequence[Worker]) -> TrainingState:
        """Trains until the last step or a request to stop. A failure or KeyboardInterrupt is raised after saving."""
        with closing(self._bar), futures.ThreadPoolExecutor(len(workers), "worker") as threads:
            if self._metrics.step == 0:
                self._save(is_last=False)  # so that the viewer has something to open from the start
            is_last = self._is_over()
            while not is_last:
                self._rest.clear()
                until = min(self._metrics.step + self._launch.save_interval_step, self._last_step)
                running = [threads.submit(self._work, worker, until) for worker in workers]
                is_last = True
                try:
                    self._supervise(running)
                    is_last = False
                finally:
                    self._rest.set()
                    futures.wait(running)
                    is_last = is_last or self._is_over() or any(thread.exception() for thread in running)
                    self._save(is_last)
                for thread in running:
                    thread.result()
        return self._metrics.training_state()

    def _is_over(self) -> bool:
        return self._metrics.step >= self._last_step or self._requests.stop

    def _work(self, worker: Worker, until: int) -> None:
        while self._metrics.step < until and not self._rest.is_set():
            report = worker.work(self._metrics.step / self._schedule_steps)
            self._metrics.add(report)
            if report.non_finite:
                self._dropped_in_a_row[worker] += 1
            elif report.metrics:
                self._dropped_in_a_row[worker] = 0
            if self._dropped_in_a_row[worker] >= NON_FINITE_PATIENCE:
                raise UserError(
                    f"{', '.join(report.non_finite)} stayed non-finite for {NON_FINITE_PATIENCE} updates in a row, "
                    "none of which was applied; check the loss weights, the learning rate and the rewards"
                )

    def _supervise(self, running: Sequence[futures.Future[None]]) -> None:
        """Logs until it is time to save."""
        next_save = time.monotonic() + self._launch.save_interval_seconds
        while not futures.wait(running, POLL_SECONDS, futures.FIRST_COMPLETED).done:
            self._check_lock()
            if self._requests.stop or self._requests.save or time.monotonic() >= next_save:
                return
            if time.monotonic() >= self._next_row:
                self._log()

    def _log(self) -> None:
        if rows := self._metrics.take_rows():
            self._next_row = time.monotonic() + self._launch.log_interval_seconds
            self._logs.write(*rows)
            self._bar.show(self._metrics.training_state(), float(rows[1]["steps_per_second"]))

    def _check_lock(self) -> None:
        if self._folder.lock_lost.is_set():
            raise UserError(f"another trainer took over {self._folder.path} while this one stood still")

    def _save(self, is_last: bool) -> None:
        self._check_lock()
        is_whole = self._requests.take_save() or is_last
        try:
            self._log()  # first, so that the logs reach every checkpoint
        finally:
            state = self._agent.state()
            if broken := [name for name, array in state.items() if not np.isfinite(array).all()]:
                raise UserError(f"{broken[0]} has overflowed, so nothing was saved; lower the learning rate")
            checkpoint = Checkpoint(self._metrics.training_state(), state, self._flags, self._agent.spec.to_json())
            self._folder.checkpoints.save(checkpoint, self._launch.keep_checkpoints)
            self._save_replay(is_whole)

    def _save_replay(self, whatever_its_size: bool) -> None:
        replay = self._agent.replay_state()
        allowance = SMALL_REPLAY_BYTES + REPLAY_BYTES_PER_SECOND * (time.monotonic() - self._replay_saved_at)
        if replay and (whatever_its_size or sum(array.nbytes for array in replay.values()) <= allowance):
            write_arrays(self._folder.replay_path, replay)
            self._replay_saved_at = time.monotonic()
