"""A run as Python hands it to people: its folder, its flags, and its logs as columns."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np

from record.logs import read_rows
from record.run_folder import RunFolder

Columns = dict[str, np.ndarray]


class Run(os.PathLike[str]):
    """Reads its files at each access, so it follows a run that is still training."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = RunFolder(Path(path).expanduser().absolute())
        self._folder.config()  # refuses what is no run
        self.path = self._folder.path

    @property
    def flags(self) -> dict[str, Any]:
        return self._folder.config().values()

    @property
    def progress(self) -> Columns:
        """progress.csv: a row every few seconds."""
        return _columns(self.path / "progress.csv")

    @property
    def episodes(self) -> Columns:
        """episodes.csv: a row for each training episode."""
        return _columns(self.path / "episodes.csv")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"


def _columns(log: Path) -> Columns:
    """Steps are int64 and all else float64, with NaN where a row has no value."""
    if not log.exists():
        return {}
    rows = read_rows(log)
    with log.open(encoding="utf-8-sig") as file:
        names = next(csv.reader(file), [])  # a log with no rows has its columns too
    return {
        name: np.array([float(row[name] or "nan") for row in rows], np.int64 if name == "step" else np.float64)
        for name in names
    }
