"""Run folders with made-up logs, and studies from text."""

import csv
import dataclasses
import functools
import json
from pathlib import Path

import numpy as np

from config import configuration
from experiment.study import places
from experiment.study.command_line import read_command_line
from experiment.study.plan import plan_study
from experiment.study.summarising import summarise
from record.provenance import Launch, code_digest, environment_digest
from record.run_folder import RunFolder

todays_code = functools.cache(code_digest)

# A real run of this takes a few CPU seconds, nearly all of them to start.
TINY_A3C = """
env_name = "maze_tiny"
episode_length = 20
envs_per_worker = 2
local_t_max = 5
use_pixel_change = false
use_value_replay = false
use_reward_prediction = false
"""


def study_of(path, text, *words):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return plan_study(read_command_line([str(path), *words], ""))


def write_run(folder, config, episodes, progress, **launch):
    """`episodes` and `progress` map the logs' columns to their values. `launch` is how it differed from today's."""
    folder.mkdir(parents=True, exist_ok=True)
    run, config = RunFolder(folder), configuration.resolve(config) if isinstance(config, dict) else config
    run.config_path.unlink(missing_ok=True)
    run.write_config(config, 0)
    today = Launch(0, "", 1, "cpu", "float32", "Z80", "1.0", todays_code(), environment_digest(config.environment))
    document = json.loads(run.config_path.read_text()) | {"launches": [dataclasses.asdict(today) | launch]}
    run.config_path.write_text(json.dumps(document))
    for name, columns in (("episodes.csv", episodes), ("progress.csv", progress)):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return folder


def write_flat_run(folder, config, score, steps=1000, launch=None, **metrics):
    """An episode with this score, and a row of progress, every hundredth of the way; a CPU second per 100 steps."""
    at = np.arange(1, 101) * steps // 100
    progress = {"step": at, "cpu_time": at / 100, "episodes": range(1, 101)}
    progress |= {name: np.broadcast_to(value, 100) for name, value in metrics.items()}
    return write_run(folder, config, {"step": at, "score": np.broadcast_to(score, 100)}, progress, **launch or {})


def finish(run, score, **details):
    steps = run.config.run.max_time_step
    summarise(write_flat_run(run.folder, run.config, score, steps, **details), steps).write(run.summary_path)
    places.claim(run.folder.parent, run.summary_path.parent.parent)


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
