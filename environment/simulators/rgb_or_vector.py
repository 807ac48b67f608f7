"""--observation rgb_or_vector: one RGB picture, whatever else there is, or else one flat vector.

The weights of runs from version 0.1 expect this reading, so it must not change.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from environment.simulators.observations import USUAL_PICTURE_KEYS, leaves
from environment.simulators.parts import resize
from environment.spec import Kind, Part, frames_of
from errors import UserError

RGB_OR_VECTOR = "rgb_or_vector"
_CHANNEL_COUNTS = (1, 3, 4)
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
        _images(space),
        key=lambda source: (any(key in USUAL_PICTURE_KEYS for key in source.path), np.prod(source.shape)),
        default=None,
    )


def _images(space: spaces.Space) -> Iterator[ImageSource]:
    for leaf in leaves(space):
        if not (isinstance(box := leaf.space, spaces.Box) and box.is_bounded()):
            continue
        path, shape, black, white = leaf.path, box.shape, float(box.low.min()), float(box.high.max())
        if len(shape) == 4:
            shape, path = shape[1:], (*path, -1)
        is_grey = len(shape) == 2 and (box.dtype == np.uint8 or min(shape) >= _SMALLEST_GREY_SIDE)
        has_channels = len(shape) == 3 and (shape[0] in _CHANNEL_COUNTS or shape[2] in _CHANNEL_COUNTS)
        if (is_grey or has_channels) and 0 < white - black < 2**16:  # wider bounds stand for none
            yield ImageSource(path, shape, black, white)


class RgbOrVectorReader:
    def __init__(self, space: spaces.Space, frame_size: int) -> None:
        self._space, self._size, self._source = space, frame_size, find_image(space)
        if not self._source and not space.is_np_flattenable:
            raise UserError(f"it observes {space}, which holds no image and is no vector of fixed size")
        self.parts = frames_of(frame_size) if self._source else {"vector": Part(Kind.VECTOR, (spaces.flatdim(space),))}

    def read(self, observation: Any) -> list[np.ndarray]:
        if self._source:
            return [resize(self._source.read(observation), self._size)]
        vector = np.asarray(spaces.flatten(self._space, observation))
        if not np.isfinite(vector).all():
            raise UserError("its observation is not finite")
        return [vector]

    def image(self, observation: Any) -> np.ndarray | None:
        return self._source.read(observation) if self._source else None
