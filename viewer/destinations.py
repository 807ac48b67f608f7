"""Where videos and pictures go. Checked before anything slow starts."""

import itertools
import tempfile
from pathlib import Path

from errors import UserError


def unused(folder: Path, stem: str, suffix: str = "") -> Path:
    paths = (folder / f"{stem}-{number:03d}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


def video_destination(typed: str, folder: Path) -> Path:
    """The path that the user typed, or else a new one in `folder`."""
    path = Path(typed).expanduser() if typed else unused(folder, "video", ".mp4")
    if path.is_dir() or path.suffix.lower() != ".mp4":
        raise UserError(f"--video_path={typed}: must name a file that ends in .mp4")
    _check_writable(path.parent, "--video_path")
    return path


def frames_destination(typed: str, folder: Path) -> Path:
    path = Path(typed).expanduser() if typed else unused(folder, "frames")
    if any(path.glob("[0-9]" * 6 + ".png")):
        raise UserError(f"--frame_save_dir={typed}: already holds numbered frames; name another folder or empty it")
    _check_writable(path, "--frame_save_dir")
    return path


def _check_writable(folder: Path, flag: str) -> None:
    """Creates nothing that stays, since the command may yet be refused."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise UserError(f"cannot write in {existing} ({error.strerror}); choose another place with {flag}") from None
