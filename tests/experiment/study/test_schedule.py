"""The scheduler with stand-ins for the trainers, and the copying of run folders."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from experiment.study import machines, schedule
from experiment.study.machines import MachineLost, ThisMachine
from experiment.study.mirror import Mirror, write_files
from tests.experiment.study.made_up import study_of, write_flat_run


class ScriptedMachines:
    """Room for two. A run's fate at each start is the next of its seed's script."""

    def __init__(self, scripts):
        self.scripts, self.started, self.busy, self.most_busy = scripts, [], 0, 0

    def has_room(self, run, beside):
        return len(beside) < 2

    def start(self, run):
        self.started.append(run.config.run.seed)
        self.busy += 1
        self.most_busy = max(self.busy, self.most_busy)
        return ScriptedJob(self, run, self.scripts[run.config.run.seed].pop(0))


class ScriptedJob:
    def __init__(self, machines, run, fate):
        self.machines, self.run, self.fate = machines, run, fate

    def poll(self):
        self.machines.busy -= 1
        if self.fate == "lost":
            raise MachineLost("gone")
        write_flat_run(self.run.folder, self.run.config, 1, 500 if self.fate == "cut short" else 1000)
        return -9 if self.fate == "killed" else 0


@pytest.mark.parametrize(("jobs", "most_busy"), [(0, 2), (1, 1), (3, 3)])
def test_each_fate_of_a_run_leaves_the_others_alone(monkeypatch, jobs, most_busy):
    monkeypatch.setattr(schedule, "POLL_SECONDS", 0)
    runs = study_of(Path("s.toml"), "max_time_step = 1000\n[arms.a]").runs
    fake = ScriptedMachines([["killed"], ["lost", "done"], ["cut short"], ["lost"] * 5, ["done"]])
    failures = schedule.Schedule(runs, fake, jobs, SimpleNamespace(stop=False)).run()
    assert failures == {
        "a, seed 0": "killed by signal 9",
        "a, seed 2": "stopped from outside",
        "a, seed 3": "it lost 5 machines (gone)",
    }
    assert [bool(run.summary()) for run in runs] == [False, True, False, False, True]
    assert list(dict.fromkeys(fake.started)) == [0, 1, 2, 3, 4]
    assert fake.most_busy == most_busy


@pytest.mark.parametrize(("cores", "gigabytes", "fitting"), [(7, 100, 3), (64, 5, 2)])
def test_cores_and_memory_both_limit_this_machine(monkeypatch, cores, gigabytes, fitting):
    monkeypatch.setattr(machines, "usable_cores", lambda: cores)
    study = study_of(Path("s.toml"), "parallel_size = 2")
    run = study.runs[0]
    monkeypatch.setattr(machines, "memory_needed", lambda config, spec: 2e9)
    monkeypatch.setattr(machines.psutil, "virtual_memory", lambda: SimpleNamespace(available=gigabytes * 1e9))
    monkeypatch.setattr(machines, "usable_memory", lambda: 1e12)
    assert (
        sum(ThisMachine(study.probe).has_room(run, dict.fromkeys(range(others), run)) for others in range(10))
        == fitting
    )


def test_a_mirror_sends_logs_before_their_checkpoint_and_the_replay_only_at_rest():
    node, home = Path("node"), Path("home")
    mirror = Mirror(node)

    def send(written, at_rest=False):
        write_files(node, written)
        write_files(home, changes := mirror.changes(at_rest))
        return list(changes)

    first = {"checkpoints/step-1.npz": b"1", "progress.csv": b"1", "config.json": b"{}", "replay.npz": b"1"}
    assert send(first) == ["config.json", "progress.csv", "checkpoints/step-1.npz"]
    assert send({"progress.csv": b"12", "output.log": b"news"}) == ["output.log"]
    second = {"checkpoints/step-2.npz": b"2", "checkpoints/step-1.npz": None}
    assert send(second) == ["progress.csv", "checkpoints/step-2.npz", "checkpoints/step-1.npz"]
    assert send({}, at_rest=True) == ["replay.npz"]
    contents = [{path.name: path.read_bytes() for path in side.rglob("*.*")} for side in (node, home)]
    assert contents[0] == contents[1]


def test_a_reader_that_keeps_a_mirrored_event_file_open_sees_it_grow():
    home, name = Path("home"), "events.out.tfevents.1.run"
    write_files(home, {name: b"first"})
    with (home / name).open("rb") as reader:
        assert reader.read() == b"first"
        write_files(home, {name: b"first, second"})
        assert reader.read() == b", second"
    write_files(home, {name: b"another history"})
    assert (home / name).read_bytes() == b"another history"
