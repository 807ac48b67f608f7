"""The two ways to write a maze as text, and the choice between them.

With thin walls, cells are every second character of every second row, as in DeepMind Lab's nav_maze levels. With
blocks, every character is a cell, as in Lab's other text levels and in labmaze.
"""

import re
import warnings
from dataclasses import dataclass, replace

import numpy as np

from environment.text_map import (
    APPLE,
    FLOOR,
    GOAL,
    SPAWN,
    WALL,
    TextMap,
    connected_parts,
    first_place,
    read_map,
    read_open_map,
    write_map,
)
from errors import UserError

MAX_CELLS_A_SIDE = 500
_MAX_SIDE = 2 * MAX_CELLS_A_SIDE + 1
_LIMIT = f"{MAX_CELLS_A_SIDE} cells a side ({_MAX_SIDE} characters with thin walls)"
_HEADER = re.compile(r"\A(\ufeff?\s*)notation[ \t]*:(.*?)(?=[\r\n]|\Z)", re.IGNORECASE)
_DOORS, _OBJECT = b"HI", ord("O")
_WHERE_CELLS_ARE = "cells are every second character of every second row, with walls or openings between them"


@dataclass(frozen=True)
class Drawing:
    """What a file says about R by C cells, with nothing left of how it was typed."""

    walls: np.ndarray  # [2 R + 1, 2 C + 1] bool, as in a FloorPlan
    cells: np.ndarray  # [R, C] uint8: WALL, FLOOR, SPAWN, GOAL or APPLE
    blocks: bool
    reading: str = ""  # a line that tells the user how the file was read, unless the file settles that itself

    def text(self) -> str:
        """The one spelling of this maze, which reads back as the same."""
        if self.blocks:
            return "notation: blocks\n" + write_map(np.pad(self.cells, 1, constant_values=WALL))
        symbols = np.where(self.walls, WALL, FLOOR)
        symbols[1::2, 1::2] = self.cells
        return write_map(symbols)

    def size(self) -> str:
        return f"{self.cells.shape[1]}x{self.cells.shape[0]} cells"


def read_drawing(text: str, name: str) -> Drawing:
    """Takes the notation that the first line names; without one, thin walls wherever they fit."""
    header = _HEADER.match(text)
    if not header:
        return _read_either(text, name)
    notation, text = " ".join(header[2].lower().split()), header[1] + text[header.end() :]
    if notation == "thin walls":
        return _read_thin_walls(read_map(text, name, "PGA", _MAX_SIDE, _LIMIT))
    if notation == "blocks":
        return _read_blocks(read_open_map(text, name, _MAX_SIDE, _LIMIT))
    raise UserError(f"{name} names the notation {notation[:40]!r}; write 'notation: thin walls' or 'notation: blocks'")


def _read_either(text: str, name: str) -> Drawing:
    if re.search("[HIO]", text):  # Lab's own letters
        return _announce_blocks(_read_blocks(read_open_map(text, name, _MAX_SIDE, _LIMIT)), name, "")
    # Nothing says that this file follows Lab's lenient rules, so a ragged row or a stray letter is taken as a slip.
    try:
        text_map = read_map(text, name, "PGA", _MAX_SIDE, _LIMIT)
    except UserError as error:
        read_open_map(text, name, _MAX_SIDE, _LIMIT)  # raises the faults that those rules would not cure
        hint = "If it is a DeepMind Lab map and meant so, make 'notation: blocks' its first line"
        raise UserError(f"{error}. {hint}") from None
    try:
        drawing = _read_thin_walls(text_map)
    except UserError as thin_walls_error:
        misfit = str(thin_walls_error).removeprefix(name).lstrip(", ")
        try:
            return _announce_blocks(_read_blocks(text_map), name, f", since thin walls do not fit it ({misfit})")
        except UserError as error:
            also = "" if str(error) == str(thin_walls_error) else f". Read with thin walls instead: {misfit}"
            raise UserError(f"{error}{also}") from None
    reading = (
        f"{name} is read with thin walls, as {drawing.size()}. If every character is a cell, as labmaze writes it, "
        "make 'notation: blocks' its first line"
    )
    return replace(drawing, reading=reading)


def _announce_blocks(drawing: Drawing, name: str, reason: str) -> Drawing:
    return replace(drawing, reading=f"{name} is read with every character as a cell, as {drawing.size()}{reason}")


def _read_thin_walls(text_map: TextMap) -> Drawing:
    symbols, name = text_map.symbols, text_map.name
    if symbols.shape[0] % 2 == 0 or symbols.shape[1] % 2 == 0:
        raise UserError(
            f"{name} has {symbols.shape[0]} rows of {symbols.shape[1]} characters; both must be odd, "
            "because walls and cells take turns and there is a wall at each end"
        )
    is_cell = np.zeros(symbols.shape, bool)
    is_cell[1::2, 1::2] = True
    marked = (symbols != WALL) & (symbols != FLOOR)
    text_map.refuse(marked & ~is_cell, f"this mark is not on a cell; {_WHERE_CELLS_ARE}")
    walls = _walls_with_posts(text_map)
    cells = is_cell & ~walls
    _require_two_cells(cells, name)
    if text_map.goal():
        walls = ~_playable_part(text_map, ~walls, cells)
    else:
        _largest_part(text_map, ~walls, needed=cells)
        if marked.any():
            unused = f"{name} has no G, so each episode draws its apples and starts: P and A are unused"
            warnings.warn(unused, stacklevel=1)
        symbols = np.full_like(symbols, FLOOR)
    _require_two_cells(is_cell & ~walls, name)
    return Drawing(walls, np.where(walls, WALL, symbols)[1::2, 1::2], blocks=False)


def _walls_with_posts(text_map: TextMap) -> np.ndarray:
    """Adds the posts that a person may leave out, and refuses openings that look like a way through but are none."""
    drawn = text_map.symbols == WALL
    walls, false_openings = drawn.copy(), np.zeros_like(drawn)
    for axes in ((0, 1), (1, 0)):
        source, posted, false = (array.transpose(axes) for array in (drawn, walls, false_openings))
        before, after = source[1:-2:2], source[3::2]  # on either side of each inner row of walls
        posted[2:-1:2] |= before | after
        false[2:-1:2, 1::2] |= (before | after)[:, 1::2]  # leads into a solid cell
        false[2:-1:2, ::2] |= (before & after)[:, ::2]  # a post's width
    text_map.refuse(false_openings & ~drawn, f"this opening does not join two cells; {_WHERE_CELLS_ARE}")
    return walls


def _read_blocks(text_map: TextMap) -> Drawing:
    name, symbols = text_map.name, np.where(text_map.symbols == _OBJECT, APPLE, text_map.symbols)
    meaningful = np.isin(symbols, [WALL, SPAWN, GOAL, APPLE])
    if others := bytes(np.setdiff1d(symbols[~meaningful], [FLOOR, *_DOORS]).tolist()).decode():
        warnings.warn(f"{name} has marks with no meaning here, which become floor: {', '.join(others)}", stacklevel=1)
    text_map = replace(text_map, symbols=np.where(meaningful, symbols, FLOOR))
    passable = symbols != WALL
    _require_two_cells(passable, name)
    playable = _playable_part(text_map, passable, passable)
    _require_two_cells(playable, name)
    rows, columns = (slice(places.min(), places.max() + 1) for places in playable.nonzero())
    cells = np.where(playable, text_map.symbols, WALL)[rows, columns]
    if max(cells.shape) > MAX_CELLS_A_SIDE:
        raise UserError(f"{name} has {cells.shape[0]} rows of {cells.shape[1]} cells; the limit is {_LIMIT}")
    if not np.isin(cells, [FLOOR, GOAL]).any():
        raise UserError(f"{name} has no G, and no unmarked cell for a random goal")

    # A side or a corner is a wall unless all the cells that touch it are open.
    solid = np.pad(cells == WALL, 1, constant_values=True).repeat(2, axis=0).repeat(2, axis=1)[1:-1, 1:-1]
    return Drawing(solid[:-1, :-1] | solid[:-1, 1:] | solid[1:, :-1] | solid[1:, 1:], cells, blocks=True)


def _playable_part(text_map: TextMap, passable: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """All that is joined to the marks. Where starts are marked, a sealed pocket is harmless and becomes solid."""
    symbols = text_map.symbols
    needed = np.isin(symbols, [SPAWN, GOAL, APPLE]) if SPAWN in symbols else cells
    if GOAL in symbols:
        return text_map.reaching_goal(passable, first_place(symbols == GOAL), needed)
    return _largest_part(text_map, passable, needed)


def _largest_part(text_map: TextMap, passable: np.ndarray, needed: np.ndarray) -> np.ndarray:
    parts = connected_parts(passable)
    largest = parts == np.bincount(parts[needed]).argmax()
    text_map.refuse(needed & ~largest, "this cell is walled off from the rest, so a random goal could be unreachable")
    return largest


def _require_two_cells(cells: np.ndarray, name: str) -> None:
    if cells.sum() < 2:
        raise UserError(f"{name} needs at least two open cells, one for the goal and one to start from")
