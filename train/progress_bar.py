"""Shows step, speed, score and time left: as a bar on a terminal, and as plain lines elsewhere."""

import sys
import threading
import time

from tqdm import tqdm

from record.checkpoints import TrainingState

SECONDS_BETWEEN_LINES = 15


class ProgressBar:
    def __init__(self, step: int, last_step: int, deadline: float) -> None:
        self._last_step, self._deadline = last_step, deadline
        self._last_line = -float("inf")
        self._warm = False  # the first update compiles its kernels, so its pace would predict days for hours
        tqdm.set_lock(threading.RLock())  # its own is a semaphore, with a tracker process that outlives a kill
        self._bar = tqdm(
            initial=step,
            total=last_step,
            bar_format="{percentage:3.0f}%|{bar}| {desc}",
            desc="starting",
            dynamic_ncols=True,
            file=sys.stdout,
            disable=None,  # off unless on a terminal
        )

    def show(self, state: TrainingState, steps_per_second: float) -> None:
        now = time.monotonic()
        seconds_left = max(0.0, min((self._last_step - state.step) / steps_per_second, self._deadline - now))
        score = "-" if state.score is None else f"{state.score:.2f}"
        pace = f"{steps_per_second:,.0f} steps/s  {tqdm.format_interval(seconds_left)} left"
        text = f"step {state.step:,}/{self._last_step:,}  score {score}  {pace if self._warm else 'warming up'}"
        self._warm = True
        if not self._bar.disable:
            self._bar.n = min(state.step, self._last_step)
            self._bar.set_description_str(text)
        elif now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            print(text, flush=True)

    def close(self) -> None:
        self._bar.close()
