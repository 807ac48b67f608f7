"""A ray caster: one ray for each column of the frame, with a field of view of 90 degrees.

Colours are packed as in `textures.pack`. Texture coordinates run from 0 to 1, and a footprint is one pixel's share
of that. The hot loops index with unsigned numbers, which spares numba's check for negative ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from environment.maze.textures import APPLE_SPRITE, GOAL_SPRITE, LEVELS, SIZE, SKY, Textures, pack
from environment.maze.world import CELL, HAS_APPLE, HAS_GOAL, NO_PICTURE, NOISE_SCREEN, scramble, tile_at, tile_edge

EYE_HEIGHT = 51.0
_PICTURE_SIDE, _SCREEN_SIDE, _SCREEN_DOTS = 55.0, 84.0, 12
_APPLE_SIDE, _APPLE_HEIGHT, _GOAL_SIDE, _GOAL_HEIGHT = 30.0, 24.0, 54.0, 35.0  # heights are of their middles
VIEW_DEPTH = 42 * CELL  # a wall stands in for all beyond, one pixel tall at 84, so that vast halls stay cheap
_ITEMS_PER_RAY = 16  # any beyond these are hidden behind them, or a pixel wide
_SKY = int(pack(SKY))
_CHANNELS = int(pack((255, 255, 255)))

int64: Any = np.int64  # as casts; in compiled code their results are ordinary integers
uint64: Any = np.uint64
_compiled = register_jitable(error_model="numpy")


class Camera(NamedTuple):
    """What depends only on the size of the frame, and room to work in."""

    floor_depths: np.ndarray  # [size] float64; in cells, of the floor that each row below the horizon shows
    floor_levels: np.ndarray  # [size] int64; of the floor's rip map
    items: np.ndarray  # [_ITEMS_PER_RAY, 2] int64; the cells with an item that the present ray has crossed


def make_camera(size: int) -> Camera:
    below_horizon = np.maximum(np.arange(size) + 0.5 - size / 2, 0.5)
    depths = EYE_HEIGHT / CELL * size / 2 / below_horizon
    levels = [_level(footprint) for footprint in depths / below_horizon]
    return Camera(depths, np.array(levels), np.zeros((_ITEMS_PER_RAY, 2), np.int64))


@_compiled
def render(
    frame: np.ndarray,
    player: Any,
    walls: np.ndarray,
    decor: np.ndarray,
    contents: np.ndarray,
    textures: Textures,
    camera: Camera,
) -> None:
    patterns, sprites, wall_looks, floor_looks, picture_looks = textures
    floor_depths, floor_levels, items = camera
    size = frame.shape[0]
    focal = size / 2  # the focal length in pixels, and also the row of the horizon
    eye_x, eye_y, cos, sin = player.x, player.y, math.cos(player.heading), math.sin(player.heading)
    for x in range(size):
        slope = (x + 0.5) / focal - 1
        ray_x, ray_y = cos - slope * sin, sin + slope * cos
        depth, side, item_count = cast(eye_x, eye_y, ray_x, ray_y, walls, contents, items)
        hit_x, hit_y = (eye_x + depth * ray_x) / CELL, (eye_y + depth * ray_y) / CELL
        scale = focal / depth  # pixels per unit of length
        top, bottom = focal - (CELL - EYE_HEIGHT) * scale, focal + EYE_HEIGHT * scale

        for y in range(uint64(max(top + 1, 0.0))):
            _put(frame, y, x, _SKY)
        for y in range(uint64(min(bottom, size)), uint64(size)):
            # The row that the wall's foot cuts may look just past the wall.
            reach = min(floor_depths[y], depth / CELL)
            floor_x, floor_y = eye_x / CELL + reach * ray_x, eye_y / CELL + reach * ray_y
            zone = decor[uint64(int(floor_y)), uint64(int(floor_x))].zone
            level = floor_levels[y]
            tone = patterns[uint64(floor_looks[zone, 0]), _texel(floor_x, level), _texel(floor_y, level)]
            _put(frame, y, x, _mix(floor_looks[zone, 1], floor_looks[zone, 2], tone))

        cell = decor[int(hit_y), int(hit_x)]
        along = hit_x - int(hit_x) if side & 1 else hit_y - int(hit_y)
        along = 1 - along if side == 1 or side == 2 else along  # from the viewer's left
        footprint = 1 / (scale * CELL * abs(ray_y if side & 1 else ray_x))
        look = wall_looks[cell.zone, side]
        _paint(frame, x, top, bottom, patterns, look[0], look[1], look[2], along, footprint)

        if cell.picture != NO_PICTURE and cell.side == side:
            width = _SCREEN_SIDE if cell.picture == NOISE_SCREEN else _PICTURE_SIDE
            across = (along - 0.5) * CELL / width + 0.5
            top, bottom = (top + bottom - width * scale) / 2, (top + bottom + width * scale) / 2
            if 0 <= across < 1 and cell.picture == NOISE_SCREEN:
                _paint_noise(frame, x, top, bottom, across, player.noise)
            elif 0 <= across < 1:
                look = picture_looks[cell.picture]
                _paint(frame, x, top, bottom, patterns, look[0], look[1], look[2], across, footprint * CELL / width)

        for item in range(item_count - 1, -1, -1):  # the farthest first
            row, column = items[item, 0], items[item, 1]
            is_goal = contents[row, column] & HAS_GOAL
            width, height = (_GOAL_SIDE, _GOAL_HEIGHT) if is_goal else (_APPLE_SIDE, _APPLE_HEIGHT)
            east, south = (column + 0.5) * CELL - eye_x, (row + 0.5) * CELL - eye_y
            ahead, rightward = east * cos + south * sin, south * cos - east * sin
            across = (slope * ahead - rightward) / width + 0.5
            if 1 < ahead < depth and 0 <= across < 1:
                top = focal + (EYE_HEIGHT - height - width / 2) * focal / ahead
                sprite = GOAL_SPRITE if is_goal else APPLE_SPRITE
                _paint_sprite(frame, x, top, top + width * focal / ahead, sprites, sprite, across)


@_compiled
def cast(
    x: float, y: float, ray_x: float, ray_y: float, walls: np.ndarray, contents: np.ndarray, items: np.ndarray
) -> tuple[float, int, int]:
    """Follows a ray to a wall. Returns its depth, which of SIDES it is on, and how many `items` lie before it."""
    column, row = tile_at(x), tile_at(y)
    right, down = 1 if ray_x >= 0 else -1, 1 if ray_y >= 0 else -1
    per_x, per_y = right / max(abs(ray_x), 1e-12), down / max(abs(ray_y), 1e-12)
    item_count = 0
    while True:
        in_cell = row & column & 1
        if in_cell and contents[row >> 1, column >> 1] & (HAS_APPLE | HAS_GOAL) and item_count < _ITEMS_PER_RAY:
            items[item_count, 0], items[item_count, 1] = row >> 1, column >> 1
            item_count += 1
        depth_x, depth_y = (tile_edge(column + right, right) - x) * per_x, (tile_edge(row + down, down) - y) * per_y
        if depth_x < depth_y:
            column += right
            if walls[row, column] or depth_x > VIEW_DEPTH:
                return depth_x, 1 - right, item_count
        else:
            row += down
            if walls[row, column] or depth_y > VIEW_DEPTH:
                return depth_y, 2 - down, item_count


@_compiled
def _paint(
    frame: np.ndarray,
    x: int,
    top: float,
    bottom: float,
    patterns: np.ndarray,
    pattern: int,
    dark: int,
    light: int,
    across: float,
    footprint: float,
) -> None:
    """One column of a pattern. Its two end pixels blend with what is behind them, so slanting edges are smooth."""
    first, last = _rows(frame, top, bottom)
    behind_first, behind_last = _get(frame, first, x), _get(frame, last, x)
    per_row = 1 / (bottom - top)
    strip, level = _texel(across, _level(footprint)), _level(per_row)
    # Texels down the strip, in fixed point with 16 bits of fraction.
    offset, length = 2 * SIZE - (2 * SIZE >> level), SIZE >> level
    stride = int(per_row * (length << 16))
    position = int((first + 0.5 - top) * stride)
    for y in range(uint64(first), uint64(last + 1)):
        tone = patterns[uint64(pattern), strip, uint64(offset + min(max(position >> 16, 0), length - 1))]
        _put(frame, y, x, _mix(dark, light, tone))
        position += stride
    _put(frame, first, x, _mix(behind_first, _get(frame, first, x), int(256 * min(first + 1 - top, 1.0))))
    _put(frame, last, x, _mix(behind_last, _get(frame, last, x), int(256 * min(bottom - last, 1.0))))


@_compiled
def _paint_sprite(
    frame: np.ndarray, x: int, top: float, bottom: float, sprites: np.ndarray, sprite: int, across: float
) -> None:
    per_row = 1 / (bottom - top)
    level = _level(per_row)
    first, last = _rows(frame, top, bottom)
    for y in range(first, last + 1):
        down = (y + 0.5 - top) * per_row
        if 0 <= down < 1:
            texel = sprites[sprite, _texel(across, level), _texel(down, level)]
            _put(frame, y, x, _mix(_get(frame, y, x), 0, texel >> 48) + (texel & _CHANNELS))


@_compiled
def _paint_noise(frame: np.ndarray, x: int, top: float, bottom: float, across: float, noise: int) -> None:
    first, last = _rows(frame, top + 0.5, bottom - 0.5)
    for y in range(first, last + 1):
        dot = int(across * _SCREEN_DOTS) * _SCREEN_DOTS + int((y + 0.5 - top) / (bottom - top) * _SCREEN_DOTS)
        bits = scramble(scramble(noise) + dot)
        _put(frame, y, x, (bits << 24 | bits) & _CHANNELS)


@_compiled
def _rows(frame: np.ndarray, top: float, bottom: float) -> tuple[int, int]:
    return int(max(top, 0.0)), int(min(bottom, frame.shape[0] - 1.0))


@_compiled
def _level(footprint: float) -> int:
    """The finest level of a rip map at which a pixel spans under two texels."""
    level = 0
    while level < LEVELS - 1 and footprint * (SIZE >> level) >= 2:
        level += 1
    return level


@_compiled
def _texel(coordinate: float, level: int) -> int:
    return uint64(2 * SIZE - (2 * SIZE >> level) + ((int(coordinate * SIZE) & (SIZE - 1)) >> level))


@_compiled
def _mix(start: int, end: int, share: int) -> int:
    """`share` is out of 256."""
    return ((start << 8) + (end - start) * int64(share)) >> 8 & _CHANNELS


@_compiled
def _get(frame: np.ndarray, y: int, x: int) -> int:
    return int64(frame[y, x, 0]) | int64(frame[y, x, 1]) << 16 | int64(frame[y, x, 2]) << 32


@_compiled
def _put(frame: np.ndarray, y: int, x: int, colour: int) -> None:
    frame[y, uint64(x), 0], frame[y, uint64(x), 1], frame[y, uint64(x), 2] = colour, colour >> 16, colour >> 32
