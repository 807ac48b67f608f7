"""A study on a real Ray cluster whose second node is killed part-way. test_cluster.py runs this in namespaces."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from experiment.study.summarising import steps_done
from record.logs import read_rows
from record.run_folder import RunFolder
from tests.commands import finish, start, wait_until
from tests.experiment.study.made_up import TINY_A3C, study_of

HEAD = "127.0.0.1:6379"
WORDS = ["--evaluation_episodes=2"]
SCRATCH = Path(tempfile.gettempdir())


def start_node(name, *words):
    """It sees empty folders in place of the study's runs and summaries."""
    hide = 'mount -t tmpfs none runs && mount -t tmpfs none s && cd / && exec "$@"'
    ray = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--node-ip-address=127.0.0.1"]
    small = ["--num-cpus=1", "--num-gpus=0", "--object-store-memory=200000000", "--include-log-monitor=false"]
    with (log := SCRATCH / f"{name}.log").open("w") as output:
        command = ["unshare", "--mount", "sh", "-c", hide, "sh", *ray, *small, "--disable-usage-stats", *words]
        node = subprocess.Popen(command, stdout=output, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    wait_until(lambda: "Ray runtime started" in log.read_text(), node)
    return node


def trainer_on(node):
    for process in psutil.Process(node.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "experiment.study.trainer" in process.cmdline():
                return process
    return None


def saved_step(folder):
    paths = RunFolder(folder).checkpoints.paths()
    return int(paths[-1].stem.removeprefix("step-")) if paths else 0


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this must run with no network but loopback"
    socket.sethostname("localhost")  # with no route out, Ray takes its address from this name
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    study = study_of(Path("s.toml"), f"{TINY_A3C}\nseeds = 2\nmax_time_step = 1500\nsave_interval_step = 500", *WORDS)
    Path("errors.py").write_text("raise SystemExit('the wrong module')")
    Path("runs").mkdir()
    Path("s").mkdir()
    start_node("head", "--head", "--port=6379", "--include-dashboard=false", "--no-monitor")
    doomed = start_node("doomed", f"--address={HEAD}")
    driver = start("study.py", "s.toml", f"--ray_address={HEAD}", *WORDS)

    wait_until(lambda: trainer_on(doomed), driver)
    trainer = trainer_on(doomed)
    on_node = Path(trainer.cmdline()[-1])
    wait_until(lambda: saved_step(on_node), driver)
    trainer.suspend()
    step, run = saved_step(on_node), study.runs[RunFolder(on_node).config().run.seed]
    wait_until(lambda: saved_step(run.folder) == step, driver)
    for process in [psutil.Process(doomed.pid), *psutil.Process(doomed.pid).children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()

    print(output := finish(driver).stdout)
    assert f"{run}: lost its machine" in output
    assert step < 1500 and f"at step {step:,}" in (run.folder / "output.log").read_text()
    for each in study.runs:
        assert each.summary().episodes > 50
        assert each.summary().evaluation(2)["episodes"] == 2
        assert RunFolder(each.folder).load_checkpoint().step == steps_done(each.folder) >= 1500
        steps = [int(row["step"]) for row in read_rows(each.folder / "progress.csv")]
        assert steps == sorted(set(steps))
    assert Path("s/report.md").exists()


if __name__ == "__main__":
    main()
