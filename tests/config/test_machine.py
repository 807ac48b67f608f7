import pytest

from config import machine

VERSION_1 = {
    "cgroup": "5:memory:/slurm/job\n3:cpu,cpuacct:/docker/hidden\n0::/\n",
    "memory/slurm/job/memory.limit_in_bytes": "9223372036854771712\n",
    "memory/slurm/memory.limit_in_bytes": "1000000\n",
    "cpu/cpu.cfs_quota_us": "250000\n",
    "cpu/cpu.cfs_period_us": "100000\n",
    "cpu/docker/cpu.cfs_quota_us": "-1\n",
    "cpu/docker/cpu.cfs_period_us": "100000\n",
}
VERSION_2 = {
    "cgroup": "0::/slurm/job\n",
    "slurm/job/memory.max": "max\n",
    "slurm/memory.max": "1000000\n",
    "slurm/job/cpu.max": "250000 100000\n",
    "slurm/cpu.max": "max 100000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_tightest_limit_of_a_control_group_or_those_above_it_counts(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.usable_cores(), machine.usable_memory()) == (3, 1_000_000)
