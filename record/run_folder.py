"""A run's folder: its configuration, its checkpoints and the lock of its one trainer."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from config import configuration
from config.configuration import Config, Probe
from config.flags import read_text, spell
from errors import UserError
from record.checkpoints import Checkpoint, Checkpoints
from record.files import naming_failures, replacing
from record.provenance import Launch

FORMAT_VERSION = 1
RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser()
        self.config_path = self.path / "config.json"
        self.replay_path = self.path / "replay.npz"
        self.checkpoints = Checkpoints(self.path / "checkpoints")

    @classmethod
    def latest(cls) -> "RunFolder":
        """The run under runs/ that saved last. A study's lie one folder deeper."""
        saved = [*RUNS.glob("*/checkpoints"), *RUNS.glob("*/*/checkpoints")]
        if not saved:
            raise UserError(
                f"no run under {RUNS.resolve()}; make one with `python main.py --use_surprise_pursuit`, "
                "name one with --checkpoint_dir, or try --pretrained"
            )
        return cls(max(saved, key=lambda path: path.stat().st_mtime).parent)

    @classmethod
    def for_training(cls, typed: Mapping[str, Any], probe: Probe | None = None) -> tuple["RunFolder", Config]:
        """The folder that these flags start or resume, and the configuration to train with. Writes nothing."""
        if typed.get("checkpoint_dir"):
            folder = cls(typed["checkpoint_dir"])
            config = configuration.resolve(typed, folder.config() if folder.config_path.exists() else None, probe)
        elif typed.get("change_flags"):
            raise UserError("--change_flags needs --checkpoint_dir, to say which run is to change")
        else:
            config = configuration.resolve(typed, probe=probe)
            folder = cls(RUNS / config.name())
        folder.check(config)
        return folder, config

    def check(self, config: Config) -> None:
        """Refuses to go on with a run that has other flags, or to write over files that are no run's."""
        if not self.config_path.exists():
            for pattern in ("checkpoints", "progress.csv", "episodes.csv", "replay.npz", "events.out.tfevents.*"):
                if found := next(self.path.glob(pattern), None):
                    raise UserError(f"{self.path} has {found.name} but no config.json; choose another --checkpoint_dir")
        elif (changed := configuration.differences(self.config(), config)) and not config.launch.change_flags:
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
        """Makes the folder and keeps other trainers out. The lock ends with the process, however that ends."""
        is_new = not self.path.exists()
        lock = filelock.FileLock(self.path / ".lock", blocking=False)
        with naming_failures(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise UserError(f"another trainer is using {self.path}") from None
        try:
            with replacing(probe := self.path / ".probe") as file:
                file.write(b"writable")
            probe.unlink()
            yield
        finally:
            lock.release()
            if is_new and not self.config_path.exists():  # a launch that failed to start leaves no litter
                Path(lock.lock_file).unlink(missing_ok=True)
                self.path.rmdir()

    def config(self) -> Config:
        return configuration.from_values(self._document()["flags"])

    def launches(self) -> list[Launch]:
        """Oldest first. Format 1 recorded none."""
        return [Launch(**launch) for launch in self._document().get("launches", [])]

    def changes(self) -> list[dict[str, Any]]:
        """Oldest first, each as {"step": N, "flags": {NAME: {"from": OLD, "to": NEW}}}."""
        return list(self._document()["changes"])

    def write_config(self, config: Config, step: int) -> None:
        changes = []
        if self.config_path.exists():
            changed = configuration.differences(self.config(), config)
            if not changed:
                return
            record = {name: {"from": old, "to": new} for name, (old, new) in changed.items()}
            changes = [*self._document()["changes"], {"step": step, "flags": record}]
        with replacing(self.config_path, "w") as file:
            json.dump({"format_version": FORMAT_VERSION, "flags": config.values(), "changes": changes}, file, indent=2)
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
        if not self.config_path.is_file():
            raise UserError(f"{self.path} is not a run folder: it has no config.json")
        try:
            document: dict[str, Any] = json.loads(read_text(self.config_path, limit=2**26))
            version, _ = document["format_version"], document["flags"]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.config_path} is not a run's configuration ({error!r})") from None
        if version != FORMAT_VERSION:
            raise UserError(
                f"{self.path} has format version {version} and this release reads {FORMAT_VERSION}; upgrade"
            )
        return document
