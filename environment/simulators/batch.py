"""A batch of simulators spread over host processes, and what happens when one of them fails.

Gymnasium's AsyncVectorEnv is not used: it takes a process for each environment, cannot leave one waiting, and
shuts down for good when one fails. Nor is ale-py's AtariVectorEnv: most of a step is the
emulator's own work, so on one thread it was at most 6% faster (Pong, Boxing and Seaquest at 48 pixels).
"""

import os
import sys
import tempfile
from typing import Any

import numpy as np

from environment.interface import WAIT, Environments, Step
from environment.simulators.process import HostLost, HostProcess
from environment.simulators.protocol import Blueprint, Failure, map_table, row_type
from environment.simulators.shipping import packed
from errors import UserError

PATIENCE = 5  # failures of one environment with no finished episode between them
START_SECONDS = 60.0  # the least time allowed for imports and loading a level, however short the time-out of a step


class Simulators(Environments):
    """An environment that has lost its episode is `broken` until its next action, which restarts it.

    So one that is told to WAIT repeats its observation even if its process dies meanwhile.
    """

    def __init__(self, blueprint: Blueprint, count: int, seed: int, timeout: float) -> None:
        self.count = count
        self._blueprint, self._name, self._timeout = packed(blueprint), blueprint.options.env_name, timeout
        self._random = np.random.default_rng(seed)
        self._broken = np.ones(count, bool)
        self._failures = np.zeros(count, int)
        self._shown_tracebacks: set[str] = set()
        self._started = False
        self._can_draw = True
        # Memory without a name, so nothing is left to clean up. macOS has no memfd.
        in_memory = hasattr(os, "memfd_create")
        self._file = os.fdopen(os.memfd_create("frames"), "r+b") if in_memory else tempfile.TemporaryFile()  # noqa: SIM115
        self._hosts = {0: HostProcess(self._blueprint, self._file.fileno())}  # by the first of their rows
        try:
            self._blueprint = self._describe()
            assert self._blueprint.spec
            self.spec = self._blueprint.spec
            self._file.truncate(count * row_type(self.spec).itemsize)
            self._table = map_table(self._file.fileno(), self.spec)
            self._hosts[0].send(self._blueprint)
        except BaseException:
            self.close()
            raise
        # Environments without frames are so cheap that waking a second process would cost more than it saves.
        self._rows_per_host = 1 if blueprint.options.env_type == "lab" else 8 if self.spec.has_frames else 128

    def reset(self) -> np.ndarray:
        self._broken[:] = True
        self._restart(np.ones(self.count, bool))
        self._started = True
        self._observations = self._table["observation"].copy()
        return self._observations

    def step(self, actions: np.ndarray) -> Step:
        if not self._started:
            raise RuntimeError("call reset() first")
        if actions.shape != (self.count,) or actions.min() < WAIT or actions.max() >= self.spec.action_count:
            raise ValueError(f"expected {self.count} actions below {self.spec.action_count}, not {actions}")
        table, acting = self._table, actions != WAIT
        self._clear_outcomes(slice(None))
        rows = (acting & ~self._broken).nonzero()[0]
        self._request("step", dict(zip(rows.tolist(), actions[rows].tolist(), strict=True)), self._timeout)
        crashed = acting & self._broken
        if crashed.any():
            self._clear_outcomes(crashed)
            self._restart(crashed)
        self._failures[table["terminated"] | table["truncated"]] = 0
        last_seen, self._observations = self._observations, table["observation"].copy()
        truncated, final = table["truncated"] | crashed, None
        if truncated.any():
            final = self._observations.copy()
            final[truncated] = table["final_observation"][truncated]
            final[crashed] = last_seen[crashed]
        return Step(
            observations=self._observations,
            rewards=table["reward"].copy(),
            terminated=table["terminated"].copy(),
            truncated=truncated,
            crashed=crashed,
            counters=dict(zip(self.spec.counters, table["counters"].T.copy(), strict=True)),
            final_observations=final,
        )

    def labels(self) -> dict[str, np.ndarray]:
        return {name: self._table["labels"][name].copy() for name in self.spec.labels}

    def picture(self, index: int) -> np.ndarray:
        if self._can_draw and not self._broken[index]:
            if pictures := self._request("picture", {index: None}, max(self._timeout, START_SECONDS)):
                return pictures[index]
            self._can_draw = False  # drawing cost an episode, and would again
        from environment.drawing import draw_observation  # late: training needs no OpenCV

        return draw_observation(self.spec, self._observations[index])

    def close(self) -> None:
        for host in self._hosts.values():
            host.hang_up()  # all first, so that they wind down together
        while self._hosts:
            self._hosts.popitem()[1].stop()
        self._file.close()

    def _describe(self) -> Blueprint:
        """Makes the first environment. If that fails, the cause is no accident, so there is no second try."""
        self._hosts[0].send(("describe", {0: None}))
        try:
            answer = self._hosts[0].receive(max(self._timeout, START_SECONDS), np.zeros(0))[0]
        except HostLost as lost:
            answer = Failure(str(lost))
        if not isinstance(answer, Failure):
            return answer
        print(answer.traceback, end="", file=sys.stderr)
        raise UserError(
            f"{self._name}: {answer.summary}"
            if answer.is_refusal
            else f"{self._name} could not start: it {answer.summary}"
        )

    def _clear_outcomes(self, rows: slice | np.ndarray) -> None:
        for column in ("reward", "counters", "terminated", "truncated"):
            self._table[column][rows] = 0

    def _restart(self, wanted: np.ndarray) -> None:
        while rows := (wanted & self._broken).nonzero()[0].tolist():
            self._broken[rows] = False
            seeds = self._random.integers(2**31, size=len(rows)).tolist()
            self._request("reset", dict(zip(rows, seeds, strict=True)), max(self._timeout, START_SECONDS))

    def _request(self, command: str, arguments: dict[int, Any], timeout: float) -> dict[int, Any]:
        """One round trip to each host concerned, all at work together. Rows that fail become broken."""
        shares: dict[int, dict[int, Any]] = {}
        for row, argument in arguments.items():
            shares.setdefault(row - row % self._rows_per_host, {})[row] = argument
        for first, share in shares.items():
            if first not in self._hosts:
                self._hosts[first] = HostProcess(self._blueprint, self._file.fileno())
            self._hosts[first].send((command, share))
        replies: dict[int, Any] = {}
        for first in shares:
            replies |= self._receive(first, timeout)
        for row in [row for row, reply in replies.items() if isinstance(reply, Failure)]:
            self._report(row, replies.pop(row))
        return replies

    def _receive(self, first: int, timeout: float) -> dict[int, Any]:
        rows = slice(first, first + self._rows_per_host)
        busy = self._table["busy"][rows]
        try:
            reply = self._hosts[first].receive(timeout, busy)
        except HostLost as lost:
            others = f"; the {len(busy) - 1} more in its process lost their episodes too" if len(busy) > 1 else ""
            reply = {first + int(busy.argmax()): Failure(f"{lost}{others}")}
            busy[:] = False
            self._broken[rows] = True
            del self._hosts[first]
        else:
            if failed := [row for row, result in reply.items() if isinstance(result, Failure)]:
                self._broken[failed] = True
                if self._broken[rows].all():  # nothing is lost by a fresh process, and Lab leaks in an old one
                    self._hosts.pop(first).stop()
        return reply

    def _report(self, row: int, failure: Failure) -> None:
        if failure.is_final:
            raise UserError(f"{self._name}: {failure.summary}")
        self._failures[row] += 1
        who = f"environment {row} of {self._name}"
        what = f"failed: {failure.summary}" if failure.is_refusal else failure.summary
        traceback = "" if failure.traceback in self._shown_tracebacks else failure.traceback
        self._shown_tracebacks.add(traceback)
        print(f"{traceback}warning: {who} {what}", file=sys.stderr, flush=True)
        if self._failures[row] >= PATIENCE:
            raise UserError(f"{who} failed {PATIENCE} times without finishing an episode; the last time, it {what}")
