"""Keeps the maps that DeepMind Lab compiles, for all instances and runs. A map takes seconds to compile."""

import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 2**30  # some ten thousand maps


class MapCache:
    """The `level_cache` of a Lab. A key holds a checksum of the map's source, so an entry is never out of date."""

    def __init__(self, before_compiling: Callable[[], None]) -> None:
        self._before_compiling = before_compiling
        self._has_warned = False

    @property
    def _folder(self) -> Path:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "surprise_pursuit", "lab_maps")

    def fetch(self, key: str, pk3_path: str) -> bool:
        entry = self._folder / f"{key}.pk3"
        with suppress(OSError):
            shutil.copyfile(entry, pk3_path)
            if zipfile.is_zipfile(pk3_path):  # a full disk or a power cut may have cut it short
                with suppress(OSError):  # a cache that is shared may be read-only
                    entry.touch()
                return True
        self._before_compiling()
        return False

    def write(self, key: str, pk3_path: str) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as partial:  # other instances may be reading
                Path(shutil.copy(pk3_path, partial)).replace(self._folder / f"{key}.pk3")
            self._drop_least_recently_used()
        except OSError as error:
            if not self._has_warned:
                problem = f"Lab's maps cannot be kept in {self._folder} ({error.strerror}), so each is compiled again"
                print(f"warning: {problem}; set XDG_CACHE_HOME to a folder that can be written", file=sys.stderr)
            self._has_warned = True

    def _drop_least_recently_used(self) -> None:
        with suppress(FileNotFoundError):  # another instance is doing the same
            entries = {entry: entry.stat() for entry in self._folder.glob("*.pk3")}
            size = 0
            for entry in sorted(entries, key=lambda entry: -entries[entry].st_mtime):
                size += entries[entry].st_size
                if size > MAX_BYTES:
                    entry.unlink()
