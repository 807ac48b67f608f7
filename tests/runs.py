"""Reads run folders back, for the tests that drive main.py."""

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from record.logs import read_rows
from tests.commands import TINY_UNREAL

QUICK = {
    "unreal": TINY_UNREAL,
    "optionzero": (
        *("--agent=optionzero", "--parallel_size=1", "--envs_per_worker=4", "--episode_length=10"),
        *("--simulations=4", "--unroll_moves=1", "--batch_size=8", "--replay_start=16", "--replay_size=2000"),
    ),
}


def saved_steps(folder):
    return sorted(int(path.stem[5:]) for path in (folder / "checkpoints").glob("step-*.npz"))


def newest_arrays(folder):
    with np.load(folder / "checkpoints" / f"step-{saved_steps(folder)[-1]:010d}.npz", allow_pickle=False) as arrays:
        return {name: array for name, array in arrays.items() if name not in ("position", "flags", "spec")}


def column(folder, name, file="progress.csv"):
    return [float(row[name]) for row in read_rows(folder / file) if row[name]] if (folder / file).exists() else []


def assert_no_step_is_doubled(folder):
    steps = column(folder, "step")
    assert steps == sorted(set(steps))
    assert steps[-1] == saved_steps(folder)[-1]
    events = [event for path in folder.glob("events.*") for event in LegacyEventFileLoader(str(path)).Load()]
    assert [event.step for event in events if event.summary.value] == steps
    episodes = column(folder, "step", "episodes.csv")
    assert episodes == sorted(episodes)
    assert len(episodes) == column(folder, "episodes")[-1]
