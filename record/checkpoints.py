"""Checkpoints: NumPy archives of named arrays, written atomically and checked when read."""

import json
import sys
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from errors import UserError
from record.files import replacing

Arrays = Mapping[str, np.ndarray]


class DamagedFile(UserError):
    pass


@dataclass(frozen=True)
class TrainingState:
    """How far a run has come, over all its launches."""

    step: int = 0
    wall_time: float = 0.0
    cpu_time: float = 0.0
    counts: Mapping[str, int] = field(default_factory=dict)
    recent_scores: tuple[float, ...] = ()

    @property
    def score(self) -> float | None:
        return float(np.mean(self.recent_scores)) if self.recent_scores else None

    @property
    def rank(self) -> tuple[int, float]:
        """A mean of fewer episodes ranks lower whatever it is: the first to end are often the lucky ones."""
        return len(self.recent_scores), self.score or 0.0


@dataclass(frozen=True)
class Checkpoint:
    training_state: TrainingState
    arrays: Arrays
    flags: Mapping[str, Any] = field(default_factory=dict)  # the run's at the time; they give the weights meaning
    spec: Mapping[str, Any] | None = None  # of the environment, as JSON; format 1 stored none

    @property
    def step(self) -> int:
        return self.training_state.step

    def weights(self) -> Arrays:
        """Without the optimiser's state."""
        return {name: array for name, array in self.arrays.items() if name.startswith("global/")}

    def write(self, path: Path) -> None:
        documents = {"position": asdict(self.training_state), "flags": dict(self.flags), "spec": self.spec}
        write_arrays(path, {**self.arrays, **{name: np.array(json.dumps(each)) for name, each in documents.items()}})

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        arrays = read_arrays(path)
        if "position" not in arrays:
            raise DamagedFile(f"{path} is not a checkpoint")
        state, flags, spec = (json.loads(str(arrays.pop(name, "null"))) for name in ("position", "flags", "spec"))
        return cls(TrainingState(**state | {"recent_scores": tuple(state["recent_scores"])}), arrays, flags or {}, spec)


def write_arrays(path: Path, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        try:
            # The checksums come first: NumPy would trust a damaged header.
            if broken := zipfile.ZipFile(file).testzip():
                raise zipfile.BadZipFile(f"wrong checksum for {broken}")
            return dict(np.lib.npyio.NpzFile(file))
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError) as error:
            raise DamagedFile(f"{path} is damaged ({error})") from None


class Checkpoints:
    """The newest few of a run, and the one with the best recent score."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.best_path = folder / "best.npz"
        self._best: TrainingState | None = None

    def paths(self) -> list[Path]:
        """Oldest first."""
        numbered = (path for path in self.folder.glob("step-*.npz") if path.stem[5:].isdigit())
        return sorted(numbered, key=lambda path: int(path.stem[5:]))

    def newest(self, set_damaged_aside: bool = False) -> Checkpoint | None:
        """The newest whole checkpoint, or None if none was ever saved."""
        damaged = []
        for path in reversed(self.paths()):
            try:
                checkpoint = Checkpoint.read(path)
            except DamagedFile as error:
                print(f"warning: {error}; trying the one before it", file=sys.stderr)
                damaged.append(path)
                continue
            if set_damaged_aside:  # or they would count among the newest and push out whole ones
                for path in damaged:
                    path.replace(path.with_suffix(".damaged"))
            return checkpoint
        if damaged:
            raise UserError(f"every checkpoint in {self.folder} is damaged")
        return None

    def save(self, checkpoint: Checkpoint, keep: int) -> None:
        self.folder.mkdir(exist_ok=True)
        checkpoint.write(self.folder / f"step-{checkpoint.step:010d}.npz")
        if checkpoint.training_state.rank > self._best_state().rank:
            checkpoint.write(self.best_path)
            self._best = checkpoint.training_state
        for path in self.paths()[:-keep]:
            path.unlink()

    def retire_best(self, step: int) -> None:
        """For when scores from this step on cannot be compared with earlier ones."""
        if self.best_path.exists():
            self.best_path.replace(self.folder / f"best-until-{step}.npz")
        self._best = None

    def _best_state(self) -> TrainingState:
        try:
            self._best = self._best or Checkpoint.read(self.best_path).training_state
        except FileNotFoundError, DamagedFile:
            self._best = TrainingState()
        return self._best
