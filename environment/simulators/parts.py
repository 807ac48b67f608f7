"""Turns one array of a Gymnasium observation into a part of ours, and checks it against its space."""

import math
from typing import Any

import cv2
import numpy as np
from gymnasium import spaces

from environment.simulators.layouts import MOST_SYMBOLS, are_bytes, bounds, brightness, grid_axis, is_whole
from environment.simulators.simulator import Incompatible
from environment.spec import Kind, Part
from errors import UserError

_MOST_RESIZED_CHANNELS = 4  # that OpenCV averages at once


def resize(image: np.ndarray, size: int) -> np.ndarray:
    """[H, W, C] to [size, size, C]."""
    if image.shape[:2] == (size, size):
        return image
    if image.shape[2] > _MOST_RESIZED_CHANNELS:
        return np.dstack([resize(some, size) for some in np.split(image, [_MOST_RESIZED_CHANNELS], axis=2)])
    return cv2.resize(np.ascontiguousarray(image), (size, size), interpolation=cv2.INTER_AREA).reshape(size, size, -1)


class PartReader:
    """`key` is the array's dotted path in the observation, and `box` its space as a Box."""

    part: Part

    def __init__(self, key: str, space: spaces.Space, box: spaces.Box) -> None:
        self._space, self._box = space, box
        self._name = f"its observation {key!r}" if key else "its observation"
        self._flag = f"--observation {key}=" if key else "--observation "
        self._shape, self._is_whole = box.shape, is_whole(box)
        self._low, self._high = bounds(box)
        fills_its_type = (box.dtype, self._low, self._high) in ((np.uint8, 0, 255), (np.bool_, 0, 1))
        self._trusted_type = box.dtype if fills_its_type else None

    def read(self, value: Any) -> np.ndarray:
        """An array of the part's shape."""
        raise NotImplementedError

    def checked(self, value: Any) -> np.ndarray:
        """Floats may pass their bounds, as they often do in practice: only a picture makes use of those."""
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise self._contradiction(f"is {value!r:.60}")
        if array.shape != self._shape:
            if array.squeeze().shape != self._box.low.squeeze().shape:
                raise self._contradiction(f"has the shape {array.shape}")
            array = array.reshape(self._shape)
        if self._is_whole and array.dtype is not self._trusted_type:
            is_wrong = (array < self._box.low) | (array > self._box.high)
            if array.dtype.kind == "f":
                is_wrong |= array != array.round()
            if is_wrong.any():
                raise self._contradiction(f"holds {array[is_wrong][0]:g} ({array.dtype})")
        return array

    def _finite(self, array: np.ndarray) -> np.ndarray:
        numbers = array.astype(np.float32, copy=False)
        if not np.isfinite(numbers).all():
            raise UserError(f"{self._name} is not finite")
        return numbers

    def _contradiction(self, fact: str) -> Incompatible:
        return Incompatible(f"{self._name} {fact}, but its space is {self._space}")

    def _refusal(self, reading: str, need: str) -> UserError:
        return UserError(
            f"{self._name} is {self._space}, and only {need} can be read as {reading}; "
            f"{self._flag}vector reads it as plain numbers"
        )


class VectorReader(PartReader):
    def __init__(self, key: str, space: spaces.Space, box: spaces.Box) -> None:
        super().__init__(key, space, box)
        are_flags = self._is_whole and self._low >= -1 and self._high <= 1
        self.part = Part(Kind.VECTOR, (box.low.size,), in_unit_range=are_flags)

    def read(self, value: Any) -> np.ndarray:
        return self._finite(self.checked(value)).ravel()


class OneHotReader(PartReader):
    def __init__(self, key: str, space: spaces.Space, box: spaces.Box) -> None:
        super().__init__(key, space, box)
        sizes = (box.high.astype(float) - box.low + 1).ravel()
        if not self._is_whole or sizes.sum() > MOST_SYMBOLS:
            raise self._refusal("one_hot", f"whole numbers with up to {MOST_SYMBOLS:,} values in all")
        self._offsets = (sizes.cumsum() - sizes).astype(np.int64) - box.low.ravel().astype(np.int64)
        self.part = Part(Kind.VECTOR, (int(sizes.sum()),), in_unit_range=True)

    def read(self, value: Any) -> np.ndarray:
        flags = np.zeros(self.part.shape, np.float32)
        flags[self.checked(value).ravel().astype(np.int64) + self._offsets] = 1
        return flags


class GridReader(PartReader):
    """Brings any order of axes to [H, W, C]. The channels of a stack come frame by frame."""

    def __init__(self, key: str, space: spaces.Space, box: spaces.Box, order: str) -> None:
        super().__init__(key, space, box)
        self._padded = (1,) * (2 - len(box.shape)) + box.shape
        axis = grid_axis(self._padded, order)
        others = [other for other in range(len(self._padded)) if other not in (axis, axis + 1)]
        self._axes = (axis, axis + 1, *others)
        self._grid_shape = (*self._padded[axis : axis + 2], math.prod(self._padded[other] for other in others))

    def _grid(self, value: Any) -> np.ndarray:
        return self.checked(value).reshape(self._padded).transpose(self._axes).reshape(self._grid_shape)


class PlanesReader(GridReader):
    def __init__(self, key: str, space: spaces.Space, box: spaces.Box, order: str) -> None:
        super().__init__(key, space, box, order)
        are_flags = self._is_whole and (self._low, self._high) == (0, 1)
        self.part = Part(Kind.PLANES, self._grid_shape, "uint8" if are_flags else "float32", in_unit_range=are_flags)

    def read(self, value: Any) -> np.ndarray:
        grid = self._grid(value)
        return grid.astype(np.uint8) if self.part.in_unit_range else self._finite(grid)


class SymbolsReader(GridReader):
    def __init__(self, key: str, space: spaces.Space, box: spaces.Box, order: str) -> None:
        super().__init__(key, space, box, order)
        if not self._high - self._low < MOST_SYMBOLS:
            raise self._refusal("symbols", f"whole numbers with up to {MOST_SYMBOLS:,} values")
        self._is_whole = True  # so that codes in a space of floats are checked too
        count = int(self._high) - int(self._low) + 1
        self.part = Part(Kind.SYMBOLS, self._grid_shape, "uint8" if count <= 256 else "int32", symbol_count=count)

    def read(self, value: Any) -> np.ndarray:
        return (self._grid(value).astype(np.int64) - int(self._low)).astype(self.part.dtype)


class PictureReader(GridReader):
    """The space's bounds stand for black and white. Floats are rounded to bytes only if `may_round`."""

    def __init__(self, key: str, space: spaces.Space, box: spaces.Box, order: str, size: int, may_round: bool) -> None:
        super().__init__(key, space, box, order)
        if not 0 < self._high - self._low <= MOST_SYMBOLS:
            raise self._refusal("a picture", "an array whose bounds stand for black and white")
        self._size, self._may_round = size, may_round or self._is_whole
        self.part = Part(Kind.PICTURE, (size, size, self._grid_shape[2]), "uint8")

    def read(self, value: Any) -> np.ndarray:
        return resize(self.at_own_size(value), self._size)

    def at_own_size(self, value: Any) -> np.ndarray:
        grid = self._grid(value)
        if grid.dtype == np.uint8 and (self._low, self._high) == (0, 255):
            return grid
        levels = brightness(self._finite(grid), self._low, self._high)
        rounded = levels.round()
        if rounded.min() < 0 or rounded.max() > 255:
            raise self._contradiction(f"runs from {grid.min():g} to {grid.max():g}")
        if not self._may_round and not are_bytes(levels):
            raise Incompatible(
                f"{self._name} began as a picture of 256 levels and has come to hold finer values; "
                f"{self._flag}planes keeps them, and {self._flag}picture rounds them"
            )
        return rounded.astype(np.uint8)
