"""Observations of every kind as pictures that a person can read: [H, W, 3] uint8."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from environment.spec import EnvironmentSpec, Kind

_BACKGROUND, _EMPTY = 32, (12, 12, 16)
_POSITIVE, _NEGATIVE = (90, 170, 250), (250, 150, 70)
_SIDE = 256  # of a part or a channel, about
_SMALLEST_SIDE = 64  # a smaller picture is enlarged here, so that no viewer blurs its cells
_SMALLEST_NUMBERED_CELL = 20
_GAP = 6
_MOST_CHANNELS = 36


def draw_observation(spec: EnvironmentSpec, observation: np.ndarray) -> np.ndarray:
    """One observation, without its mask. Each channel of planes or symbols gets a tile of its own."""
    draw = {Kind.PICTURE: _frames, Kind.PLANES: _planes, Kind.SYMBOLS: _symbols}
    parts = {name: part for name, part in spec.split(observation).items() if name != spec.action_mask}
    kinds = {name: spec.observations[name].kind for name in parts}
    tiles = [tile for name, part in parts.items() if kinds[name] in draw for tile in draw[kinds[name]](part)]
    if vectors := [part for name, part in parts.items() if kinds[name] == Kind.VECTOR]:
        tiles.append(_bars(np.concatenate(vectors)))
    return _arrange([_enlarged(tile) for tile in tiles] if len(parts) > 1 else tiles)


def draw_picture(image: np.ndarray) -> np.ndarray:
    """From [H, W, C] uint8. A stack is laid out frame by frame, in colour if its channels come in threes."""
    return _arrange(_frames(image))


def _frames(image: np.ndarray) -> list[np.ndarray]:
    step = 1 if image.shape[2] % 3 else 3
    frames = [image[..., first : first + step].repeat(3 // step, axis=2) for first in range(0, image.shape[2], step)]
    is_tiny = max(image.shape[:2]) < _SMALLEST_SIDE
    return [_enlarged(frame) if is_tiny else frame for frame in frames[-_MOST_CHANNELS:]]


def _planes(planes: np.ndarray) -> list[np.ndarray]:
    """Each plane is scaled to its largest value; blue is positive and orange negative."""
    tiles = []
    for plane in np.moveaxis(planes.astype(np.float32), 2, 0)[:_MOST_CHANNELS, ..., None]:
        strength = np.abs(plane) / (np.abs(plane).max() or 1)
        colours = strength * np.where(plane < 0, _NEGATIVE, _POSITIVE) + (1 - strength) * _EMPTY
        tiles.append(_enlarged(colours.astype(np.uint8)))
    return tiles


def _symbols(symbols: np.ndarray) -> list[np.ndarray]:
    """Each code has a colour, and shows its number where there is room."""
    tiles = []
    for codes in np.moveaxis(symbols.astype(np.int64), 2, 0)[:_MOST_CHANNELS]:
        hues = (codes * 0.618 % 1 * 180).astype(np.uint8)  # the golden ratio keeps neighbouring codes apart
        values = np.where(codes == 0, 40, 210).astype(np.uint8)
        tile = _enlarged(cv2.cvtColor(np.dstack([hues, np.full_like(hues, 130), values]), cv2.COLOR_HSV2RGB))
        cell = len(tile) // len(codes)
        for row, column in np.argwhere(codes).tolist() if cell >= _SMALLEST_NUMBERED_CELL else ():
            text = str(codes[row, column])
            corner = (column * cell + cell // 8, row * cell + cell * 2 // 3)
            size = cell / 30 / max(len(text), 2)
            cv2.putText(tile, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (0, 0, 0), 1, cv2.LINE_AA)
        tiles.append(tile)
    return tiles


def _bars(vector: np.ndarray) -> np.ndarray:
    width = max(_SIDE, min(len(vector), 4 * _SIDE))
    values = np.tanh(vector[np.arange(width) * len(vector) // width])  # [width]
    heights = np.linspace(1, -1, _SIDE)[:, None]  # [_SIDE, 1]
    picture = np.full((_SIDE, width, 3), _BACKGROUND, np.uint8)
    picture[(heights > 0) & (heights <= values)] = _POSITIVE
    picture[(heights < 0) & (heights >= values)] = _NEGATIVE
    picture[_SIDE // 2] = 160
    return picture


def _enlarged(image: np.ndarray) -> np.ndarray:
    factor = max(_SIDE // max(image.shape[:2]), 1)
    return image.repeat(factor, axis=0).repeat(factor, axis=1)


def _arrange(tiles: Sequence[np.ndarray]) -> np.ndarray:
    """In reading order, on a sheet that is about square."""
    columns = math.ceil(math.sqrt(len(tiles)))
    height, width = (max(tile.shape[axis] for tile in tiles) + _GAP for axis in (0, 1))
    sheet = np.full((math.ceil(len(tiles) / columns) * height - _GAP, columns * width - _GAP, 3), _BACKGROUND, np.uint8)
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        sheet[row * height :, column * width :][: tile.shape[0], : tile.shape[1]] = tile
    return sheet
