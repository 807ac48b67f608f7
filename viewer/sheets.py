"""Captioned tiles that share a panel: frames, planes and grids of symbols."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from viewer.canvas import CENTRE, Box, Canvas
from viewer.layout import CAPTION_HEIGHT, Panel
from viewer.theme import BACKGROUND, MUTED, Colour

GAP = 6
WIDEST = 2.6  # the aspect that a sheet may ask for
SMALLEST_NUMBERED_CELL = 13
SMALLEST_CAPTIONED_TILE = 34


class Tile(NamedTuple):
    caption: str
    image: np.ndarray  # [H, W, 3] uint8
    colour: Colour = MUTED  # of the caption
    codes: np.ndarray | None = None  # [H, W]; written into the cells where there is room


def sheet(title: str, tiles: Sequence[Tile], legend: Mapping[str, Colour], note: str = "") -> Panel:
    """The tiles in reading order, as large as they fit, above a legend."""
    aspect = float(np.clip(max(tile.image.shape[1] / tile.image.shape[0] for tile in tiles), 0.25, 8))
    caption_height = CAPTION_HEIGHT - 4 if any(tile.caption for tile in tiles) else 0

    def draw(canvas: Canvas, box: Box) -> None:
        if legend:
            _draw_legend(canvas, box, legend)
            box = box.inset(bottom=CAPTION_HEIGHT)
        places = _places(box, len(tiles), aspect, caption_height)
        is_captioned = caption_height and places[0].width >= SMALLEST_CAPTIONED_TILE
        for tile, place in zip(tiles, places if is_captioned else _places(box, len(tiles), aspect, 0), strict=True):
            frame = place.fit(tile.image.shape[1] / tile.image.shape[0])
            canvas.picture(frame, tile.image)
            if tile.codes is not None:
                _write_codes(canvas, frame, tile.codes)
            if is_captioned:
                canvas.text(tile.caption, place.centre[0], frame.bottom + 9, 11, tile.colour, CENTRE, room=place.width)

    rows = 1 if len(tiles) <= 3 else 2
    wanted = min(aspect * math.ceil(len(tiles) / rows) / rows, WIDEST)
    return Panel(title, draw, note, aspect=max(wanted, 1), captioned=bool(caption_height or legend))


def _places(box: Box, count: int, aspect: float, caption_height: float) -> list[Box]:
    def width(columns: int) -> float:
        tallest = (box.height + GAP) / math.ceil(count / columns) - GAP - caption_height
        return max(min((box.width + GAP) / columns - GAP, tallest * aspect), 1)

    columns = max(range(1, count + 1), key=width)
    size = np.array([width(columns), width(columns) / aspect])
    pitch = size + np.array([GAP, GAP + caption_height])
    corner = box.centre - (pitch * (columns, math.ceil(count / columns)) - GAP) / 2
    return [Box(*(corner + pitch * divmod(index, columns)[::-1]), *size) for index in range(count)]


def _write_codes(canvas: Canvas, frame: Box, codes: np.ndarray) -> None:
    cell = frame.width / codes.shape[1]
    size = int(min(cell * 1.3 / max(len(str(codes.max())), 2), 14))
    for row, column in np.argwhere(codes).tolist() if cell >= SMALLEST_NUMBERED_CELL and size >= 7 else ():
        x, y = frame.x + (column + 0.5) * cell, frame.y + (row + 0.5) * cell
        canvas.text(str(codes[row, column]), x, y, size, BACKGROUND, CENTRE)


def _draw_legend(canvas: Canvas, box: Box, legend: Mapping[str, Colour]) -> None:
    x, y = box.x, box.bottom - 4
    for name, colour in legend.items():
        if x + 30 + canvas.text_width(name, 11) > box.right:
            canvas.text("…", x, y, 11, MUTED)
            break
        canvas.fill(Box(x, y - 5, 10, 10), colour, radius=2)
        x += 24 + canvas.text(name, x + 14, y, 11, MUTED)
