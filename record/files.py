"""Writes a file so that a crash at any moment leaves either the old one or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from errors import UserError


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """A full disk fails in write(), whose error names no file."""
    try:
        yield
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def replacing(path: Path, mode: str = "wb") -> Iterator[IO[Any]]:
    partial = path.with_name(".partial")  # one name per folder, so that kills do not pile up leftovers
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    with naming_failures(path):
        try:
            with partial.open(mode, **text) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
