"""Turns observations of any layout into frames or vectors, and into pictures."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from gymnasium import spaces

_CHANNEL_COUNTS = (1, 3, 4)
_USUAL_KEYS = ("screen", "image", "pixels", "rgb")
_SMALLEST_GREY_SIDE = 8  # a smaller two-dimensional array, unless of bytes, is a table of numbers


@dataclass(frozen=True)
class ImageSource:
    """Where in an observation its image lies, and how to read it."""

    path: tuple[str | int, ...]  # through dicts, tuples and a stack of colour frames
    shape: tuple[int, ...]  # (H, W), (H, W, C) or (C, H, W)
    black: float
    white: float

    @property
    def channels_first(self) -> bool:
        if len(self.shape) == 2:
            return False
        first, _, last = self.shape
        return last != 3 and first in _CHANNEL_COUNTS and (last not in _CHANNEL_COUNTS or first < last)

    def read(self, observation: Any) -> np.ndarray:
        """[H, W, 3] uint8 at its own size."""
        for key in self.path:
            observation = observation[key]
        image = np.asarray(observation)
        if image.shape != self.shape:
            raise ValueError(f"the observation has shape {image.shape}, but its space says {self.shape}")
        if image.dtype != np.uint8 or (self.black, self.white) != (0, 255):
            scaled = (image.astype(np.float32) - self.black) * (255 / (self.white - self.black))
            image = scaled.round().clip(0, 255).astype(np.uint8)
        if self.channels_first:
            image = image[-3:].transpose(1, 2, 0)  # four in front are a stack of grey frames, the newest last
        image = np.atleast_3d(image)
        return image.repeat(3, axis=2) if image.shape[2] == 1 else np.ascontiguousarray(image[..., :3])


def find_image(space: spaces.Space) -> ImageSource | None:
    """Of several images, the one under a usual key, or else the largest."""
    return max(
        _images(space, ()),
        key=lambda source: (any(key in _USUAL_KEYS for key in source.path), np.prod(source.shape)),
        default=None,
    )


def _images(space: spaces.Space, path: tuple[str | int, ...]) -> Iterator[ImageSource]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _images(part, (*path, key))
    elif isinstance(space, spaces.Box) and space.is_bounded():
        shape, black, white = space.shape, float(space.low.min()), float(space.high.max())
        if len(shape) == 4:
            shape, path = shape[1:], (*path, -1)
        is_grey = len(shape) == 2 and (space.dtype == np.uint8 or min(shape) >= _SMALLEST_GREY_SIDE)
        has_channels = len(shape) == 3 and (shape[0] in _CHANNEL_COUNTS or shape[2] in _CHANNEL_COUNTS)
        if (is_grey or has_channels) and 0 < white - black < 2**16:  # wider bounds stand for none
            yield ImageSource(path, shape, black, white)


def resize(image: np.ndarray, size: int) -> np.ndarray:
    return image if image.shape[:2] == (size, size) else cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)


def flatten(space: spaces.Space, observation: Any) -> np.ndarray:
    """[N]; discrete parts become one-hot."""
    if isinstance(space, spaces.Box):  # the usual case, without the cost of Gymnasium's dispatch
        return np.asarray(observation).reshape(space.low.size)
    return np.asarray(spaces.flatten(space, observation))


def plain_picture(observation: np.ndarray, side: int = 256) -> np.ndarray:
    """For an environment that cannot draw itself: its frame, or a bar for each number of its vector."""
    if observation.ndim == 3:
        return observation.copy()
    values = np.tanh(observation[np.arange(side) * len(observation) // side])  # [side]
    heights = np.linspace(1, -1, side)[:, None]  # [side, 1]
    picture = np.full((side, side, 3), 32, np.uint8)
    picture[(heights > 0) & (heights <= values)] = (90, 170, 250)
    picture[(heights < 0) & (heights >= values)] = (250, 150, 70)
    picture[side // 2] = 160
    return picture
