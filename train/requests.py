"""What the user or the scheduler asks of a running trainer."""

import math
import os
import signal
import threading
import time
from typing import Any, Self

SECONDS_BEFORE_JOB_END = 120


class Requests:
    """Ctrl-C, SIGTERM, a closed terminal, the deadline and the `stop` event ask to save and stop.

    SIGUSR1 and the near end of a Slurm job ask only to save. Signals count inside a `with` on the main thread.
    """

    def __init__(self, max_minutes: float, stop: threading.Event | None = None) -> None:
        self.deadline = time.monotonic() + 60 * max_minutes if max_minutes else math.inf
        self.stop_signal: int | None = None
        self._stop = stop or threading.Event()
        self._save_at = float(os.environ.get("SLURM_JOB_END_TIME") or math.inf) - SECONDS_BEFORE_JOB_END
        self._save_signalled = False
        self._earlier_handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"):
                number = getattr(signal, name, None)  # Windows lacks two
                earlier = number and signal.getsignal(
                    number
                )  # None for one set outside Python, which we cannot put back
                under_nohup = name == "SIGHUP" and earlier == signal.SIG_IGN
                if number and earlier is not None and not under_nohup:
                    handler = self._on_save_signal if name == "SIGUSR1" else self._on_stop_signal
                    self._earlier_handlers[number] = signal.signal(number, handler)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler)

    @property
    def stop(self) -> bool:
        return self.stop_signal is not None or self._stop.is_set() or time.monotonic() >= self.deadline

    @property
    def save(self) -> bool:
        return self._save_signalled or time.time() >= self._save_at

    def take_save(self) -> bool:
        """Whether a save was asked for. That request is then met."""
        asked, self._save_signalled = self.save, False
        if time.time() >= self._save_at:
            self._save_at = math.inf
        return asked

    def _on_stop_signal(self, number: int, _: object) -> None:
        self.stop_signal = number

    def _on_save_signal(self, *_: object) -> None:
        self._save_signalled = True
