"""Draws the patterns, wall pictures and items, and filters them for every viewing distance.

A surface is a grey pattern that blends between two colours, so a few small images give many different looks.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np

SIZE = 128  # texels along a side
LEVELS = 8  # halvings down to one texel
FLOOR_PATTERN = 0
APPLE_SPRITE, GOAL_SPRITE = 0, 1
SKY = (150, 205, 245)

_WALL_PATTERNS = 4
# The wall and the floor of the corridors, then of each room.
_ZONES = np.array(
    [
        [(222, 196, 150), (112, 116, 128)],
        [(70, 135, 225), (176, 184, 196)],
        [(95, 190, 105), (135, 95, 70)],
        [(175, 115, 215), (85, 150, 135)],
        [(235, 130, 80), (70, 100, 150)],
        [(60, 190, 195), (165, 110, 135)],
        [(230, 135, 175), (105, 135, 80)],
        [(225, 228, 235), (125, 100, 170)],
    ]
)
ZONE_COUNT = len(_ZONES)
FLOOR_COLOURS = _ZONES[:, 1].astype(np.uint8)
_SIDE_LIGHT = np.array([0.86, 1.0, 0.8, 0.95])  # tells the walls of a corner apart
_DARK_PAINTS = [(20, 20, 30), (170, 25, 45), (20, 55, 170), (10, 110, 60), (105, 30, 145), (0, 105, 125), (110, 60, 20)]
_LIGHT_PAINTS = [(255, 255, 255), (255, 230, 60), (110, 240, 255), (255, 160, 210), (165, 255, 120)]
_EMBLEMS = 13
PICTURE_COUNT = _EMBLEMS * len(_DARK_PAINTS) * len(_LIGHT_PAINTS) * 2  # coprime, so near numbers differ in everything

# [across, down] from -1 to 1, at twice the final size so that edges come out smooth.
_X, _Y = np.meshgrid(*[(np.arange(2 * SIZE, dtype=np.float32) + 0.5) / SIZE - 1] * 2, indexing="ij")


class Textures(NamedTuple):
    """A look is a pattern's number, then the packed colours of its darkest and lightest texels."""

    patterns: np.ndarray  # [P, 2 SIZE, 2 SIZE] uint8 rip maps
    sprites: np.ndarray  # [2, 2 SIZE, 2 SIZE] int64 rip maps of packed colour, premultiplied by alpha
    wall_looks: np.ndarray  # [ZONE_COUNT, 4 sides, 3] int64
    floor_looks: np.ndarray  # [ZONE_COUNT, 3] int64
    picture_looks: np.ndarray  # [PICTURE_COUNT, 3] int64


def pack(colours: np.ndarray | tuple[int, ...]) -> np.ndarray:
    """[..., channels] to one int64 with 16 bits a channel, so that one multiplication scales them all."""
    channels = np.asarray(colours).astype(np.int64)
    return (channels << 16 * np.arange(channels.shape[-1])).sum(axis=-1)


@functools.cache
def textures() -> Textures:
    def looks(patterns: np.ndarray | int, dark: np.ndarray, light: np.ndarray) -> np.ndarray:
        return np.stack(np.broadcast_arrays(patterns, pack(dark), pack(light)), axis=-1)

    walls = _ZONES[:, None, 0] * _SIDE_LIGHT[:, None]
    zones, pictures = np.arange(ZONE_COUNT)[:, None], np.arange(PICTURE_COUNT)
    dark, light = (np.take(paints, pictures, axis=0, mode="wrap") for paints in (_DARK_PAINTS, _LIGHT_PAINTS))
    inverted = pictures[:, None] % 2 == 1
    return Textures(
        patterns=np.stack([_rip_map(image) for image in (_floor(), *_walls(), *_emblems())]),
        sprites=np.stack([pack(_rip_map(image)) for image in (_apple(), _goal())]),
        wall_looks=looks(1 + np.where(zones, 1 + (zones - 1) % (_WALL_PATTERNS - 1), 0), 0.3 * walls, walls),
        floor_looks=looks(FLOOR_PATTERN, 0.45 * FLOOR_COLOURS, FLOOR_COLOURS),
        picture_looks=looks(
            1 + _WALL_PATTERNS + pictures % _EMBLEMS, np.where(inverted, light, dark), np.where(inverted, dark, light)
        ),
    )


def _rip_map(image: np.ndarray) -> np.ndarray:
    """Every halving of each axis on its own, end to end, since a wall seen at a slant shrinks along one axis only."""
    image = image.astype(np.float32)
    for _ in range(2):
        levels = []
        for level in range(LEVELS):
            image = (image[::2] + image[1::2]) / 2
            # A pixel takes one texel of a level with up to two texels a pixel; without this blur, it would shimmer.
            levels.append(cv2.blur(image, (1, 3), borderType=cv2.BORDER_REPLICATE) if level else image)
        image = np.ascontiguousarray(np.concatenate([*levels, image]).swapaxes(0, 1))
    return (255 * image.clip(0, 1)).round().astype(np.uint8)


def _masonry(across: int, down: int, stagger: float, joint: float, seed: int) -> np.ndarray:
    """Blocks of uneven tone with dark joints."""
    row, y = np.divmod((_Y + 1) / 2 * down, 1)
    column, x = np.divmod((_X + 1) / 2 * across + stagger * row, 1)
    tones = np.random.RandomState(seed).uniform(0.82, 1, (down, across))[row.astype(int), column.astype(int) % across]
    to_joint = np.minimum(np.minimum(x, 1 - x) / across, np.minimum(y, 1 - y) / down)
    return np.where(to_joint < joint, 0.55, tones)


def _floor() -> np.ndarray:
    chequer = (np.floor(2 * _X) + np.floor(2 * _Y)) % 2
    return 0.65 + 0.35 * chequer


def _walls() -> list[np.ndarray]:
    bricks, planks, tiles = _masonry(3, 6, 0.5, 0.011, 0), _masonry(6, 1, 0, 0.011, 1), _masonry(4, 4, 0, 0.011, 2)
    chevrons = np.where((2 * _Y + np.abs(2 * _X % 2 - 1)) % 1 < 0.5, 1, 0.75)
    skirting = np.abs(_Y) > 0.93
    return [np.where(skirting, 0.3, pattern) for pattern in (bricks, planks, tiles, chevrons)]


def _emblems() -> list[np.ndarray]:
    x, y, radius, angle = np.abs(_X), np.abs(_Y), np.hypot(_X, _Y), np.arctan2(_X, -_Y)
    emblems = [
        radius < 0.55,  # disc
        (np.minimum(x, y) < 0.2) & (np.maximum(x, y) < 0.68),  # plus
        (x < 0.55 * (_Y + 0.65)) & (_Y < 0.55),  # triangle
        _X * _Y > 0,  # quarters
        (radius < 0.68) & (radius > 0.4),  # ring
        x + y < 0.7,  # diamond
        np.abs(x - 0.36) < 0.17,  # pillars
        radius < 0.5 + 0.2 * np.cos(5 * angle),  # flower
        np.abs(x - y) < 0.22,  # cross
        (radius < 0.65) & (np.hypot(_X - 0.35, _Y + 0.15) > 0.5),  # moon
        np.abs(np.abs(_Y + 0.14 * np.sin(6 * _X)) - 0.34) < 0.15,  # waves
        np.hypot(x - 0.38, y - 0.38) < 0.26,  # four dots
        (x < y) & (y < 0.65),  # hourglass
    ]
    frame = np.maximum(x, y) > 0.88
    return [emblem | frame for emblem in emblems]


def _sprite(*layers: tuple[np.ndarray, tuple[int, int, int], np.ndarray | float]) -> np.ndarray:
    """Paints each (where, colour, lighting) over the last, on a clear ground."""
    image = np.zeros((*_X.shape, 4), np.float32)
    for where, colour, lighting in layers:
        image[where, :3] = np.broadcast_to(lighting, where.shape)[where, None] * colour / 255
        image[where, 3] = 1
    return image


def _apple() -> np.ndarray:
    from_highlight = np.hypot(_X + 0.3, _Y + 0.1)
    return _sprite(
        ((np.abs(_X) < 0.06) & (np.abs(_Y + 0.6) < 0.3), (85, 50, 20), 1.0),
        (np.hypot(_X - 0.33, 2 * (_Y + 0.72 + 0.35 * (_X - 0.33))) < 0.3, (60, 190, 50), 1.0),
        (np.hypot(1.2 * (np.abs(_X) - 0.24), _Y - 0.2) < 0.74, (255, 30, 30), 1 - 0.3 * from_highlight),
        (from_highlight < 0.13, (255, 190, 180), 1.0),
    )


def _goal() -> np.ndarray:
    radius = np.hypot(_X, _Y)
    bands = [(0.97, (70, 35, 0)), (0.88, (255, 215, 0)), (0.62, (255, 110, 0)), (0.42, (255, 240, 70))]
    return _sprite(*((radius < edge, colour, 1.0) for edge, colour in bands), (radius < 0.2, (255, 255, 255), 1.0))
