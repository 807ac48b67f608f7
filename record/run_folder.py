"""A run's folder: its configuration, its checkpoints and the lock of its one trainer."""

import dataclasses
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from config import configuration
from config.configuration import Config
from config.flags import read_text, spell
from errors import UserError
from record.checkpoints import Checkpoint, Checkpoints
from record.files import naming_failures, replacing
from record.lock import exclusive
from record.provenance import Launch

FORMAT_VERSION = 2
RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser()
        self.config_path = self.path / "config.json"
        self.replay_path = self.path / "replay.npz"
        self.checkpoints = Checkpoints(self.path / "checkpoints")
        self.lock_lost = threading.Event()

    @classmethod
    def latest(cls) -> RunFolder:
        """The run under runs/ that saved last. A study's lie one folder deeper."""
        saved = [*RUNS.glob("*/checkpoints"), *RUNS.glob("*/*/checkpoints")]
        if not saved:
            raise UserError(
                f"no run under {RUNS.resolve()}; make one with `python main.py --use_surprise_pursuit`, "
                "name one with --checkpoint_dir, or try --pretrained"
            )
        return cls(max(saved, key=lambda path: path.stat().st_mtime).parent)

    def check(self, config: Config) -> None:
        """Refuses to go on with a run that has other flags, or to write over files that are no run's."""
        if not self.config_path.exists():
            for pattern in ("checkpoints", "progress.csv", "episodes.csv", "replay.npz", "events.out.tfevents.*"):
                if found := next(self.path.glob(pattern), None):
                    raise UserError(f"{self.path} has {found.name} but no config.json; choose another --checkpoint_dir")
            return
        changed = configuration.differences(self.config(), config)
        if config.launch.extend_to == config.run.max_time_step:
            changed.pop("max_time_step", None)
        if changed and not config.launch.change_flags:
            listing = ", ".join(
                "another level file" if name == "level_text" else f"{spell(name, old)} (not {new})"
                for name, (old, new) in changed.items()
            )
            raise UserError(
                f"{self.path} was trained with {listing}; add --change_flags to go on with the new values, "
                "or choose another --checkpoint_dir"
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder and keeps other trainers out."""
        is_new, is_ours = not self.path.exists(), False
        with naming_failures(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        try:
            with exclusive(self.path / ".lock") as self.lock_lost:
                is_ours = True
                with replacing(probe := self.path / ".probe") as file:
                    file.write(b"writable")
                probe.unlink()
                yield
        finally:
            if is_new and is_ours and not self.config_path.exists():  # a launch that failed to start leaves no litter
                (self.path / ".lock").unlink(missing_ok=True)
                with suppress(OSError):
                    self.path.rmdir()

    def config(self) -> Config:
        return configuration.from_values(self._document()["flags"])

    def launches(self) -> list[Launch]:
        """Oldest first. Format 1 recorded none."""
        return [Launch(**launch) for launch in self._document()["launches"]]

    def changes(self) -> list[dict[str, Any]]:
        """Oldest first, each as {"step": N, "flags": {NAME: {"from": OLD, "to": NEW}}}."""
        return list(self._document()["changes"])

    def began_in_earlier_format(self) -> bool:
        return bool(self._document()["first_format_version"] < FORMAT_VERSION)

    def write_config(self, config: Config, step: int, launch: Launch | None = None) -> None:
        """Stores the flags, and adds to the history what changed and the launch that begins."""
        document: dict[str, Any] = {"first_format_version": FORMAT_VERSION, "flags": {}, "changes": [], "launches": []}
        if self.config_path.exists():
            document |= self._document()
            if changed := configuration.differences(self.config(), config):
                record = {name: {"from": old, "to": new} for name, (old, new) in changed.items()}
                document["changes"].append({"step": step, "flags": record})
        document["launches"] += [dataclasses.asdict(launch)] if launch else []
        with replacing(self.config_path, "w") as file:
            json.dump(document | {"format_version": FORMAT_VERSION, "flags": config.values()}, file, indent=2)
            file.write("\n")

    def load_checkpoint(self, which: str = "newest") -> Checkpoint:
        if which == "best":
            if not self.checkpoints.best_path.exists():
                raise UserError(f"{self.path} has no best checkpoint: no episode had ended when it last saved")
            return Checkpoint.read(self.checkpoints.best_path)
        if checkpoint := self.checkpoints.newest():
            return checkpoint
        raise UserError(f"{self.path} has no checkpoint")

    def _document(self) -> dict[str, Any]:
        """config.json, with the keys of the present format."""
        if not self.config_path.is_file():
            raise UserError(f"{self.path} is not a run folder: it has no config.json")
        try:
            document: dict[str, Any] = json.loads(read_text(self.config_path, limit=2**26))
            if (version := document["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise UserError(
                    f"{self.path} has format version {version} and this release reads up to {FORMAT_VERSION}; upgrade"
                )
            _ = document["flags"]["agent"], document["flags"]["env_type"]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.config_path} is not a run's configuration ({error!r})") from None
        return {"first_format_version": version, "changes": [], "launches": []} | document
