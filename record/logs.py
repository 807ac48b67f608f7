"""A run's curves: episodes.csv, progress.csv, and the latter again as TensorBoard events."""

import csv
import io
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from record.files import naming_failures, replacing

Row = Mapping[str, float | str]


def read_rows(path: Path) -> list[dict[str, str]]:
    """The whole rows of a log; a kill or a power cut may have torn the last."""
    text = path.read_text(encoding="utf-8-sig")
    return list(csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1])))


class Table:
    """A CSV file that goes on from a step: later rows, which no checkpoint covers, are dropped."""

    def __init__(self, path: Path, columns: Sequence[str], step: int) -> None:
        self._path = path
        kept = [row for row in read_rows(path) if int(row["step"]) <= step] if path.exists() else []
        # A task that was switched off keeps its column.
        self._columns = list(dict.fromkeys([*columns, *(kept[0] if kept else ())]))
        with replacing(path, "w") as file:
            writer = csv.DictWriter(file, self._columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(kept)

    def append(self, rows: Iterable[Row]) -> None:
        with naming_failures(self._path), self._path.open("a", encoding="utf-8", newline="") as file:
            csv.DictWriter(file, self._columns, lineterminator="\n").writerows(
                {name: f"{value:.7g}" if isinstance(value, float) else value for name, value in row.items()}
                for row in rows
            )


class Events:
    """TensorBoard's copy of progress.csv, written afresh at each launch so that it too has each step once."""

    def __init__(self, folder: Path, rows: Sequence[Row]) -> None:
        earlier = list(folder.glob("events.out.tfevents.*.run"))
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.run"
        self._origin = time.time() - (float(rows[-1]["wall_time"]) if rows else 0.0)
        version = Event(wall_time=self._origin, file_version="brain.Event:2")
        # A START makes a running TensorBoard drop what it read before, but its Python loader ignores the first.
        start = Event(wall_time=self._origin, session_log=SessionLog(status=SessionLog.START))
        self._write([version, start, start, *map(self._event, rows)])
        for path in earlier:
            path.unlink()

    def append(self, row: Row) -> None:
        self._write([self._event(row)])

    def _event(self, row: Row) -> Event:
        values = [
            Summary.Value(tag=name, simple_value=float(value))
            for name, value in row.items()
            if name not in ("step", "wall_time") and value != ""
        ]
        wall_time = self._origin + float(row["wall_time"])
        return Event(wall_time=wall_time, step=int(row["step"]), summary=Summary(value=values))

    def _write(self, events: Iterable[Event]) -> None:
        with naming_failures(self._path), self._path.open("ab") as file:
            writer = RecordWriter(file)
            for event in events:
                writer.write(event.SerializeToString())


class Logs:
    def __init__(
        self, folder: Path, episode_columns: Sequence[str], progress_columns: Sequence[str], step: int
    ) -> None:
        self._episodes = Table(folder / "episodes.csv", episode_columns, step)
        self._progress = Table(folder / "progress.csv", progress_columns, step)
        self._events = Events(folder, read_rows(folder / "progress.csv"))

    def write(self, episodes: Sequence[Row], progress: Row) -> None:
        self._episodes.append(episodes)
        self._progress.append([progress])
        self._events.append(progress)
