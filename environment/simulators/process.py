"""The trainer's handle on one host process: its start, its answers or silence, and its certain end."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from environment.simulators.protocol import COMPILING, SHOW_STACK_AND_DIE, TRAINER_SIGNALS, Blueprint

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 5.0
_COMPILE_SECONDS = 3600.0  # a map can take a CPU minute, and dozens of instances may share a core
_COMPILING_NOTICE = (
    "Lab is compiling maps, which takes seconds to minutes each. They are cached, and "
    "--lab_seed_pool=N limits training to N of them (see docs/lab.md)"
)

_QUIET_AND_SINGLE_THREADED = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "LP_NUM_THREADS": "0",  # Lab's software renderer: its threads gain nothing, and hang a fork
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
}

# Its input ends when the trainer does, even by SIGKILL. It gives the host ($1) two seconds to close its simulators,
# kills the host's group, engines included, and removes its temporary files ($2). A thread in the host could not do
# this, since a hung engine holds the GIL; PR_SET_PDEATHSIG is Linux's alone, and follows threads, not processes.
_WATCHDOG = """
trap '' INT TERM HUP USR1
read -r _
for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "$1" || break; sleep 0.2; done
kill -s KILL -- "-$1"
rm -rf -- "$2"
"""


class HostLost(Exception):
    """The process died or hung, and has been stopped. The message follows an environment's name."""


class HostProcess:
    """A fresh interpreter, never a fork: the trainer has threads and TensorFlow."""

    def __init__(self, blueprint: Blueprint, table_descriptor: int) -> None:
        self._connection, far_end = multiprocessing.Pipe()
        self._sent_at = 0.0
        scratch = tempfile.mkdtemp(prefix="simulator-")
        descriptors = (far_end.fileno(), table_descriptor)
        # The host imports from where the trainer does; -P keeps the current folder from coming first.
        command = [sys.executable, "-P", "-m", "environment.simulators.host", *map(str, descriptors)]
        variables = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": scratch, "PYTHONUNBUFFERED": "1"}
        variables["PYTHONHASHSEED"] = "0"  # or the order of a set of strings would differ between runs of one seed
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, TRAINER_SIGNALS)
        try:
            self._host = subprocess.Popen(
                command,
                env=_QUIET_AND_SINGLE_THREADED | dict(os.environ) | variables,
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a simulator prints must not land in a command's JSON
                pass_fds=descriptors,
                process_group=0,  # not a session of its own, which on Linux would escape the trainer's niceness
            )
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(self._host.pid), scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            far_end.close()
        self.send(blueprint)

    def send(self, message: object) -> None:
        self._sent_at = time.monotonic()
        with suppress(ConnectionError):  # receive() finds out why
            self._connection.send(message)

    def receive(self, timeout: float, busy: np.ndarray) -> dict[int, Any]:
        """The reply to the last request. Each simulator that the shared `busy` flags show at work gets `timeout`."""
        since, at_work = self._sent_at, None
        with suppress(EOFError, OSError):
            while not self._connection.poll(_POLL_SECONDS):
                if self._host.poll() is not None:
                    raise EOFError
                if COMPILING in busy:
                    warnings.warn(_COMPILING_NOTICE, stacklevel=1)
                    timeout = max(timeout, _COMPILE_SECONDS)
                if at_work not in (None, busy.tobytes()):
                    since = time.monotonic()
                elif time.monotonic() - since > timeout:
                    self._host.send_signal(SHOW_STACK_AND_DIE)
                    self.stop(grace=1.0)
                    raise HostLost(f"hung: no answer for {timeout:g} seconds (--env_timeout)")
                at_work = busy.tobytes()
            return self._connection.recv()
        self.stop()
        status = self._host.returncode
        if status >= 0:
            raise HostLost(f"exited with status {status}")
        name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
        hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
        raise HostLost(f"was killed by {name}{hint}")

    def hang_up(self) -> None:
        """Lets the host close its simulators and exit."""
        self._connection.close()

    def stop(self, grace: float = _GRACE_SECONDS) -> None:
        """Returns when the host, all that it started and its temporary files are gone."""
        self.hang_up()
        with suppress(subprocess.TimeoutExpired):
            self._host.wait(grace)
        self._host.kill()
        self._host.wait()
        self._watchdog.communicate()
