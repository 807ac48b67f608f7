"""Run folders with made-up logs, and studies from text."""

import csv

import numpy as np

from config import configuration
from experiment.study.command_line import read_command_line
from experiment.study.plan import plan_study
from experiment.study.summary import summarise
from record.run_folder import RunFolder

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


def write_run(folder, config, episodes, progress):
    """`episodes` and `progress` map the logs' columns to their values."""
    folder.mkdir(parents=True, exist_ok=True)
    RunFolder(folder).write_config(config if not isinstance(config, dict) else configuration.resolve(config), 0)
    for name, columns in (("episodes.csv", episodes), ("progress.csv", progress)):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return folder


def write_flat_run(folder, config, score, steps=1000, **losses):
    """An episode with this score, and a row of progress, every hundredth of the way; a CPU second per 100 steps."""
    at = np.arange(1, 101) * steps // 100
    progress = {"step": at, "cpu_time": at / 100, **{name: [loss] * 100 for name, loss in losses.items()}}
    return write_run(folder, config, {"step": at, "score": [score] * 100}, progress)


def finish(run, score, **losses):
    steps = run.config.run.max_time_step
    summarise(write_flat_run(run.folder, run.config, score, steps, **losses), steps).write(run.summary_path)
