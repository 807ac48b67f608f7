"""Guesses what an array of an observation is. Where it could be several things, the guess loses nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

READINGS = ("picture", "planes", "symbols", "vector", "one_hot")
AXIS_ORDERS = ("hwc", "chw")
MOST_SYMBOLS = 2**16
LONGEST_ONE_HOT = 4096  # a longer one is embedded instead, as symbols

_SMALLEST_PICTURE = 16  # its shorter side
_FEW_CODES = 64  # whole numbers with more values than this are amounts
_LARGEST_BOARD, _DARK = 128, 32  # bytes that all stay below _DARK on a grid no larger are codes, not brightness
_SMALLEST_PLAIN_FRAME, _FEW_SHADES = 32, 32  # a smaller grey grid with so few values, some dark, may be a board
_MAP_BACKGROUNDS = b" .#-_*~"  # one of these is the commonest character of a map in ASCII
_SMALLEST_MAP = 32  # a two-dimensional array of amounts with a shorter side is a table, whose columns differ in scale
_ELONGATED = 8  # an array so many times longer than wide is a stack of vectors
_BYTE_TOLERANCE = 0.15  # of a level of brightness; float16 is off by up to 0.125


def as_box(space: spaces.Space) -> spaces.Box | None:
    """The shape, type and bounds of any space of one array."""
    if isinstance(space, spaces.Discrete):
        return spaces.Box(int(space.start), int(space.start + space.n - 1), (), np.int64)
    if isinstance(space, spaces.MultiDiscrete):
        return spaces.Box(space.start, space.start + space.nvec - 1, space.shape, np.int64)
    if isinstance(space, spaces.MultiBinary):
        return spaces.Box(0, 1, space.shape, np.int8)
    return space if isinstance(space, spaces.Box) else None


def bounds(box: spaces.Box) -> tuple[float, float]:
    return float(box.low.min()), float(box.high.max())


def is_whole(box: spaces.Box) -> bool:
    return box.dtype is not None and box.dtype.kind in "biu"


def grid_axis(shape: tuple[int, ...], order: str = "") -> int:
    """The axis of the rows; the columns follow it. All other axes, such as a stack's, hold channels."""
    if order:
        return max(len(shape) - (3 if order == "hwc" else 2), 0)
    return max(range(len(shape) - 1), key=lambda axis: (min(shape[axis : axis + 2]), shape[axis] == shape[axis + 1]))


def brightness(values: np.ndarray, black: float, white: float) -> np.ndarray:
    """From 0 to 255, not yet rounded."""
    return (values.astype(np.float32) - black) * (255 / (white - black))


def are_bytes(levels: np.ndarray) -> bool:
    return bool((np.abs(levels - levels.round().clip(0, 255)) <= _BYTE_TOLERANCE).all())


def guess_reading(space: spaces.Space, box: spaces.Box, samples: Sequence[Any]) -> str:
    """One of READINGS. `samples` are the first values that the environment showed."""
    low, high = bounds(box)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        is_short = len(box.shape) < 2 and (box.high - box.low + 1).sum(dtype=float) <= LONGEST_ONE_HOT
        return "one_hot" if is_short else "symbols"
    if len(box.shape) < 2:
        return "vector"
    axis = grid_axis(box.shape)
    short, long = sorted(box.shape[axis : axis + 2])
    is_flat = box.low.size == short * long
    if short < 2 or (is_flat and short < _SMALLEST_PICTURE and long >= _ELONGATED * short):
        return "vector"
    seen = np.concatenate([np.ravel(sample) for sample in samples])
    if is_whole(box):
        if (low, high) == (0, 1):
            return "planes"
        if (low, high) == (0, 255):
            is_colour = 3 in box.shape[:axis] + box.shape[axis + 2 :]
            return "symbols" if _are_codes(seen, short, long, is_colour) else "picture"
        if high - low < _FEW_CODES or (low >= 0 and high <= 255 and short >= _SMALLEST_PICTURE):
            return "symbols"
    elif short >= _SMALLEST_PICTURE and _were_bytes(seen, low, high):
        return "picture"
    return "vector" if short < (_SMALLEST_MAP if is_flat else 3) else "planes"


def _are_codes(seen: np.ndarray, short: int, long: int, is_colour: bool) -> bool:
    """Whether the bytes on a grid with these sides may be codes, which resizing would blur."""
    counts = np.bincount(seen.astype(np.uint8), minlength=256)
    if short < _SMALLEST_PICTURE or (long <= _LARGEST_BOARD and 0 < seen.max() < _DARK):
        return True
    is_text = not counts[ord("~") + 1 :].any() and 1 + int(counts[1:].argmax()) in _MAP_BACKGROUNDS
    is_small_board = short < _SMALLEST_PLAIN_FRAME and np.count_nonzero(counts) <= _FEW_SHADES and seen.min() < _DARK
    return not is_colour and bool(is_text or is_small_board)


def _were_bytes(seen: np.ndarray, low: float, high: float) -> bool:
    """Whether floats are a picture that a wrapper has rescaled. Black and white alone prove nothing."""
    return 0 < high - low <= 255 and len(np.unique(seen)) > 2 and are_bytes(brightness(seen, low, high))
