"""Writes the viewer's frames to an H.264 video or to numbered PNGs, beside the thread that draws them."""

import contextlib
import os
import signal
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np

from errors import UserError
from record.files import naming_failures

BACKLOG = 8  # frames that may wait to be written
# 4:2:0 with the index in front is what browsers play. OpenCV converts with the BT.601 matrix, so the stream says so.
ENCODING = "-c:v libx264 -preset ultrafast -crf 22 -threads 1 -pix_fmt yuv420p -movflags +faststart -f mp4"
COLOURS = "-colorspace smpte170m -color_primaries bt709 -color_trc bt709 -color_range tv"
FAST_PNG = (cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE)


def save_png(path: Path, pixels: np.ndarray) -> None:
    """Saves a canvas's [H, W, 4] pixels."""
    with naming_failures(path):
        path.write_bytes(cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR), FAST_PNG)[1].data)


class Recorder(ABC):
    def __init__(self, path: Path, threads: int) -> None:
        self.path = path
        self.frames = 0
        self._pool = ThreadPoolExecutor(threads)
        self._pending: deque[Future[None]] = deque()

    def add(self, pixels: np.ndarray) -> None:
        self._pending.append(self._pool.submit(self._write, pixels.copy(), self.frames))
        self.frames += 1
        if len(self._pending) > BACKLOG:
            self._pending.popleft().result()

    def close(self) -> None:
        self._pool.shutdown()
        while self._pending:
            self._pending.popleft().result()

    @abstractmethod
    def _write(self, pixels: np.ndarray, index: int) -> None: ...


class Frames(Recorder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, threads=min(os.cpu_count() or 1, 4))
        folder.mkdir(parents=True, exist_ok=True)

    def _write(self, pixels: np.ndarray, index: int) -> None:
        save_png(self.path / f"{index:06d}.png", pixels)


class Video(Recorder):
    """The file takes its name only once it is whole.

    It runs imageio's ffmpeg itself, since imageio's own writer ignores the encoder's exit status.
    """

    def __init__(self, path: Path, size: tuple[int, int], frames_per_second: float) -> None:
        super().__init__(path, threads=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._folder = tempfile.TemporaryDirectory(prefix=".recording-", dir=path.parent)
        self._partial = Path(self._folder.name).absolute() / "video"
        source = f"-f rawvideo -pix_fmt yuv420p {COLOURS} -s {size[0]}x{size[1]} -r {frames_per_second} -i -"
        self._encoder = subprocess.Popen(
            [imageio_ffmpeg.get_ffmpeg_exe(), *f"-v error -xerror {source} {ENCODING}".split(), self._partial],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C ends the play, and leaves the encoder to finish the file
        )

    def _write(self, pixels: np.ndarray, index: int) -> None:
        assert self._encoder.stdin
        self._encoder.stdin.write(cv2.cvtColor(pixels, cv2.COLOR_RGBA2YUV_I420).data)

    def close(self) -> None:
        with self._folder:
            with contextlib.suppress(BrokenPipeError):  # the encoder's own words say more
                super().close()
            complaint = self._encoder.communicate()[1].decode(errors="replace").strip().partition("\n")[0]
            if status := self._encoder.returncode:
                cause = signal.strsignal(-status) if status < 0 else complaint
                raise UserError(f"could not write {self.path}: {cause}")
            if self.frames:
                self._partial.replace(self.path)
