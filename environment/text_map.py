"""Reads a map that a person typed, for mazes and grids alike, and points at its faults by line and column."""

import re
import statistics
import textwrap
from dataclasses import dataclass

import cv2
import numpy as np

from errors import UserError

WALL, FLOOR, SPAWN, GOAL, APPLE = b"* PGA"
_SPELLINGS = str.maketrans("#.pgaSs\N{NO-BREAK SPACE}", "* PGAPP ")
_MEANINGS = {"P": "P (start)", "G": "G (goal)", "A": "A (apple)"}


@dataclass(frozen=True)
class TextMap:
    symbols: np.ndarray  # [rows, columns] uint8: WALL, FLOOR or a mark
    name: str
    origin: tuple[int, int]  # the line and column, in the user's file, of symbols[0, 0]

    def refuse(self, faults: np.ndarray, problem: str) -> None:
        """Raises for the first place where [rows, columns] `faults` is true, if there is one."""
        if faults.any():
            line, column = np.add(self.origin, first_place(faults))
            raise _fault(self.name, line, column, problem)

    def goal(self) -> tuple[int, int] | None:
        goals = self.symbols == GOAL
        if not goals.any():
            return None
        goal = first_place(goals)
        goals[goal] = False
        self.refuse(goals, "a second goal; keep one G")
        return goal

    def reaching_goal(self, passable: np.ndarray, goal: tuple[int, int], needed: np.ndarray) -> np.ndarray:
        """Where the goal can be reached from, which must include all of `needed`."""
        parts = connected_parts(passable)
        reaching = parts == parts[goal]
        line, column = np.add(self.origin, goal)
        self.refuse(needed & ~reaching, f"the goal at line {line}, column {column} is unreachable from here")
        return reaching


def first_place(mask: np.ndarray) -> tuple[int, int]:
    return divmod(int(mask.argmax()), mask.shape[1])


def connected_parts(passable: np.ndarray) -> np.ndarray:
    """Numbers the parts within which one can walk from 1; walls get 0."""
    return cv2.connectedComponents(passable.astype(np.uint8), connectivity=4)[1]


def read_map(text: str, name: str, marks: str, max_side: int, limit: str) -> TextMap:
    """A walled rectangle of floor and `marks`, at most `max_side` characters a side (`limit`, in the user's terms)."""
    typed = _lines(text)
    rows, (top, left) = _trim([line.translate(_SPELLINGS).rstrip() for line in typed], name, max_side, limit)
    _refuse_unknown(f"[^* {marks}]", marks, rows, typed, name, (top, left))
    width = statistics.mode(len(row) for row in rows if row)  # so that the odd row out takes the blame
    for number, row in enumerate(rows):
        if len(row) != width:
            problem = f"ragged row or gap in the outer wall: this row has {len(row)} characters and others have {width}"
            raise _fault(name, top + number, left + min(len(row), width), problem)

    text_map = TextMap(_symbols(rows), name, (top, left))
    gaps = text_map.symbols != WALL
    gaps[1:-1, 1:-1] = False
    text_map.refuse(gaps, "gap in the outer wall")
    return text_map


def read_open_map(text: str, name: str, max_side: int, limit: str) -> TextMap:
    """A map by DeepMind Lab's rules: any letter or digit is a mark, and all that lies beyond the text is wall."""
    typed = _lines(text)
    rows, (top, left) = _trim(
        [line.replace("\N{NO-BREAK SPACE}", " ").rstrip() for line in typed], name, max_side, limit
    )
    width = max(map(len, rows))
    # Spaces at the end of a row are floor, as far as the map goes.
    rows = [line[left - 1 :][:width].translate(_SPELLINGS) for line in typed[top - 1 :][: len(rows)]]
    _refuse_unknown("[^* A-Za-z0-9]", "PGA", rows, typed, name, (top, left))
    if "" in rows:
        raise _fault(name, top + rows.index(""), left, "blank line inside the map")
    symbols = _symbols([row.ljust(width, "*") for row in rows])
    return TextMap(np.pad(symbols, 1, constant_values=WALL), name, (top - 1, left - 1))


def write_map(symbols: np.ndarray) -> str:
    return "".join(row.tobytes().decode() + "\n" for row in symbols.astype(np.uint8))


def unknown_level(name: str, levels: tuple[str, ...]) -> UserError:
    return UserError(f"--env_name {name!r} is neither a built-in level ({', '.join(levels)}) nor a file with a map")


def _lines(text: str) -> list[str]:
    return text.removeprefix("\N{BYTE ORDER MARK}").splitlines()


def _trim(lines: list[str], name: str, max_side: int, limit: str) -> tuple[list[str], tuple[int, int]]:
    """The rows without their indentation and the blank lines around them, and the line and column of their corner."""
    filled = [number for number, line in enumerate(lines) if line]
    if not filled:
        raise UserError(f"{name} holds no map")
    rows = textwrap.dedent("\n".join(lines[filled[0] : filled[-1] + 1])).split("\n")
    if len(rows) > max_side or max(map(len, rows)) > max_side:
        raise UserError(f"{name} has {len(rows)} rows of {max(map(len, rows))} characters; the limit is {limit}")
    return rows, (filled[0] + 1, len(lines[filled[0]]) - len(rows[0]) + 1)


def _refuse_unknown(
    pattern: str, marks: str, rows: list[str], typed: list[str], name: str, origin: tuple[int, int]
) -> None:
    known = ", ".join(["* or # (wall)", "space or . (floor)", *(_MEANINGS[mark] for mark in marks)])
    for line, row in enumerate(rows, origin[0]):
        if unknown := re.search(pattern, row):
            column = origin[1] + unknown.start()
            raise _fault(name, line, column, f"unknown character {typed[line - 1][column - 1]!r}; use {known}")


def _symbols(rows: list[str]) -> np.ndarray:
    return np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)


def _fault(name: str, line: int, column: int, problem: str) -> UserError:
    return UserError(f"{name}, line {line}, column {column}: {problem}")
