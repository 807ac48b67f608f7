"""What the user or the scheduler asks of a running trainer."""

import math
import signal
import time


class Requests:
    """Ctrl-C, SIGTERM, a closed terminal and the deadline ask to save and stop; SIGUSR1 only to save."""

    def __init__(self, max_minutes: float) -> None:
        self.deadline = time.monotonic() + 60 * max_minutes if max_minutes else math.inf
        self.save = False
        self._signalled = False
        handlers = {"SIGINT": self._stop, "SIGTERM": self._stop, "SIGHUP": self._stop, "SIGUSR1": self._save}
        for name, handler in handlers.items():
            number = getattr(signal, name, None)  # Windows lacks two
            under_nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
            if number and not under_nohup:
                signal.signal(number, handler)

    @property
    def stop(self) -> bool:
        return self._signalled or time.monotonic() >= self.deadline

    def _stop(self, *_: object) -> None:
        self._signalled = True

    def _save(self, *_: object) -> None:
        self.save = True
