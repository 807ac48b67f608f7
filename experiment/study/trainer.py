"""One run in a process of its own: the handle on that process, and the program that it runs.

The process trains for as long as its input stays open. So it saves and ends however its owner ends, even by SIGKILL.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import errors
from config.configuration import Config
from experiment.evaluation import evaluate
from record.files import replacing
from record.lock import exclusive
from record.run_folder import RunFolder

OUTPUT = "output.log"
SECONDS_TO_SAVE = 120


class Trainer:
    def __init__(self, config: Config, folder: Path, home: Path, evaluation_episodes: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # It imports from where we do; -P keeps its current folder, which may hold another model.py, out of the way.
        command = [sys.executable, "-P", "-u", "-m", __name__, str(folder.absolute())]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)}
        with (folder / OUTPUT).open("ab") as output:
            self._process = subprocess.Popen(
                command, cwd=home, env=variables, stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        assert self._process.stdin
        self._input = self._process.stdin
        with suppress(BrokenPipeError):  # poll() tells of a process that died at once
            pickle.dump((config, evaluation_episodes), self._input)
            self._input.flush()

    def stop(self) -> None:
        """Asks it to save and end."""
        with suppress(BrokenPipeError):
            self._input.close()

    def poll(self) -> int | None:
        """The exit status, once there is one."""
        if (status := self._process.poll()) is not None:
            self.stop()
        return status


def evaluation_path(folder: Path, episodes: int) -> Path:
    return folder / f"evaluation-{episodes}.json"


def last_output(folder: Path) -> str:
    path = folder / OUTPUT
    return path.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2] if path.exists() else ""


def _stop_when_input_ends() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(SECONDS_TO_SAVE)
    os.kill(os.getpid(), signal.SIGKILL)


@errors.command
def _train(words: list[str]) -> None:
    folder, (config, episodes) = RunFolder(words[0]), pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_when_input_ends, daemon=True).start()
    with exclusive(folder.path / ".study-lock", wait=True):  # the trainer of a killed study may still be saving
        from train.launch import launch

        outcome = launch(folder, config)
        if episodes and outcome.state.step >= config.run.max_time_step:
            if outcome.stop_signal:
                signal.raise_signal(outcome.stop_signal)
            _evaluate(folder.path, config, episodes)


def _evaluate(folder: Path, config: Config, episodes: int) -> None:
    print(f"Evaluating {episodes} episodes", flush=True)
    result = evaluate({"checkpoint_dir": folder, "episodes": episodes, "seed": config.run.seed})
    with replacing(evaluation_path(folder, episodes), "w") as file:
        file.write(result.to_json() + "\n")


if __name__ == "__main__":
    _train()
