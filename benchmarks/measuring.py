"""Ways to time a real command, an environment, and the machine itself."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from config.configuration import playing_environment
from environment.factory import make_environments
from record.logs import read_rows
from train.quiet_import import import_tensorflow

ROOT = Path(__file__).parent.parent
WARM_UP_SECONDS = 3  # of training, left out of its speed


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: int
    output: str


@dataclass(frozen=True)
class Speed:
    steps: float  # a second
    updates: float  # a second; only OptionZero counts them
    peak_mb: int


def run_command(script: str | Path, *words: object, variables: Mapping[str, str] | None = None) -> Cost:
    command = [sys.executable, str(ROOT / script), *map(str, words)]
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(variables or {})}
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, peak_bytes // 10**6, output)


def training_speed(words: Sequence[str], seconds: float, from_step: int = 0) -> Speed:
    """That of main.py, whole loop included, from its own log."""
    limits = [f"--max_minutes={seconds / 60}", "--log_interval_seconds=0.5"]
    with tempfile.TemporaryDirectory() as folder:
        cost = run_command("main.py", *words, *limits, f"--checkpoint_dir={folder}")
        rows = read_rows(Path(folder, "progress.csv"))
    counts = np.array([[row.get(name, 0) for name in ("wall_time", "step", "updates")] for row in rows], float)
    counts = counts[(counts[:, 0] >= counts[0, 0] + WARM_UP_SECONDS) & (counts[:, 1] >= from_step)]
    if len(counts) < 2:
        sys.exit(f"{' '.join(words)} had hardly started after {seconds} s; raise --seconds")
    elapsed, steps, updates = counts[-1] - counts[0]
    return Speed(steps / elapsed, updates / elapsed, cost.peak_mb)


def seconds_per_call(call: Callable[[], object], seconds: float = 1.0) -> float:
    call()
    calls, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        call()
        calls += 1
    return elapsed / calls


def environment_speed(typed: Mapping[str, Any], count: int = 8) -> float:
    """Steps a second under a random policy."""
    random = np.random.default_rng(0)
    with closing(make_environments(playing_environment(None, typed), count, seed=0)) as environments:
        environments.reset()
        choices = environments.spec.action_count
        return count / seconds_per_call(lambda: environments.step(random.integers(choices, size=count, dtype=np.int32)))


def matrix_peak(precision: str, side: int = 1024) -> float:
    """FLOP a second of one core on a large matrix product."""
    import_tensorflow()
    import tensorflow.compat.v1 as tf

    from train.runtime import Runtime

    runtime = Runtime("cpu", precision, seed=0)
    with runtime.building():
        matrix = tf.Variable(tf.ones([side, side], runtime.dtype), use_resource=False)
        runtime.session.run(matrix.initializer)
        multiply = runtime.session.make_callable((matrix @ matrix)[0, 0])
    return 2 * side**3 / seconds_per_call(multiply)
