"""Copies a run folder between machines, as bytes, in such a way that the copy can always be resumed."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from experiment.study.trainer import OUTPUT
from record.files import naming_failures, replacing
from record.run_folder import RunFolder

Files = Mapping[str, bytes | None]  # by path within the folder, in the order of writing; None deletes one


class Mirror:
    """Remembers what the other side has of a folder, which a trainer may be writing to."""

    def __init__(self, folder: Path) -> None:
        self._run = RunFolder(folder)
        self._sent: dict[Path, tuple[int, int]] = {}

    def changes(self, at_rest: bool) -> Files:
        """While the trainer runs, the logs travel only with a checkpoint, and the large replay stays."""
        folder = self._run.path
        gone = [path for path in self._sent if not path.exists()]  # first, so that their successors go with them
        # Checkpoints are read first and written last, so that the logs always reach as far as they do.
        files = self._read(sorted(self._run.checkpoints.folder.glob("*.npz"), reverse=True))
        if not (files or at_rest):
            return self._read([folder / OUTPUT])
        others = [path for path in folder.glob("[!.]*") if path.is_file() and path != self._run.config_path]
        files |= self._read([path for path in others if at_rest or path != self._run.replay_path])
        files |= self._read([self._run.config_path])
        for path in gone:
            del self._sent[path]
        return {**dict(reversed(files.items())), **dict.fromkeys(map(self._name, gone))}

    def _read(self, paths: list[Path]) -> dict[str, bytes]:
        files = {}
        for path in paths:
            with suppress(FileNotFoundError):
                status = path.stat()
                if self._sent.get(path) != (stamp := (status.st_mtime_ns, status.st_size)):
                    files[self._name(path)], self._sent[path] = path.read_bytes(), stamp
        return files

    def _name(self, path: Path) -> str:
        return path.relative_to(self._run.path).as_posix()


def write_files(folder: Path, files: Files) -> None:
    for name, contents in files.items():
        path = folder / name
        if contents is None:
            path.unlink(missing_ok=True)
        elif "tfevents" in path.name and path.exists() and contents.startswith(earlier := path.read_bytes()):
            # TensorBoard keeps the file open, and would never see one that replaced it.
            with naming_failures(path), path.open("ab") as file:
                file.write(contents[len(earlier) :])
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(contents)
