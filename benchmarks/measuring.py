"""Ways to time a real command, an environment, and the machine itself."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from configuration import playing_environment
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


def training_speed(folder: Path, words: list[str], seconds: float) -> tuple[float, Cost]:
    """Steps a second of main.py, whole loop included, from its own log."""
    limits = [f"--max_minutes={seconds / 60}", "--log_interval_seconds=0.5"]
    cost = run_command("main.py", *words, *limits, f"--checkpoint_dir={folder}")
    rows = [(float(row["wall_time"]), int(row["step"])) for row in read_rows(folder / "progress.csv")]
    rows = [row for row in rows if row[0] >= rows[0][0] + WARM_UP_SECONDS]
    if len(rows) < 2:
        sys.exit(f"{' '.join(words)} had hardly started after {seconds} s; raise --seconds")
    return (rows[-1][1] - rows[0][1]) / (rows[-1][0] - rows[0][0]), cost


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
