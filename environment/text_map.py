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
    symbols: np.ndarray  # [rows, columns] uint8: WALL, FLOOR, SPAWN, GOAL or APPLE
    name: str
    origin: tuple[int, int]  # the line and column, in the user's file, of symbols[0, 0]

    def refuse(self, faults: np.ndarray, problem: str) -> None:
        """Raises for the first place where [rows, columns] `faults` is true, if there is one."""
        if faults.any():
            line, column = np.add(self.origin, np.unravel_index(faults.argmax(), faults.shape))
            raise _fault(self.name, line, column, problem)

    def goal(self) -> tuple[int, int] | None:
        goals = self.symbols == GOAL
        if not goals.any():
            return None
        row, column = divmod(int(goals.argmax()), goals.shape[1])
        goals[row, column] = False
        self.refuse(goals, "a second goal; keep one G")
        return row, column

    def reaching_goal(self, passable: np.ndarray, goal: tuple[int, int], needed: np.ndarray) -> np.ndarray:
        """Where the goal can be reached from, which must include all of `needed`."""
        parts = connected_parts(passable)
        reaching = parts == parts[goal]
        line, column = np.add(self.origin, goal)
        self.refuse(needed & ~reaching, f"the goal at line {line}, column {column} is unreachable from here")
        return reaching


def connected_parts(passable: np.ndarray) -> np.ndarray:
    """Numbers the parts within which one can walk from 1; walls get 0."""
    return cv2.connectedComponents(passable.astype(np.uint8), connectivity=4)[1]


def read_map(text: str, name: str, marks: str, max_side: int, limit: str) -> TextMap:
    """A walled rectangle of floor and `marks`, at most `max_side` characters a side (`limit`, in the user's terms)."""
    lines = [line.rstrip() for line in text.removeprefix("\N{BYTE ORDER MARK}").translate(_SPELLINGS).splitlines()]
    filled = [number for number, line in enumerate(lines) if line]
    if not filled:
        raise UserError(f"{name} holds no map")
    lines = lines[filled[0] : filled[-1] + 1]
    rows = textwrap.dedent("\n".join(lines)).split("\n")
    top, left = filled[0] + 1, len(lines[0]) - len(rows[0]) + 1
    if len(rows) > max_side or max(map(len, rows)) > max_side:
        raise UserError(f"{name} has {len(rows)} rows of {max(map(len, rows))} characters; the limit is {limit}")

    known = ", ".join(["* or # (wall)", "space or . (floor)", *(_MEANINGS[mark] for mark in marks)])
    for number, row in enumerate(rows):
        if unknown := re.search(f"[^* {marks}]", row):
            typed = text.removeprefix("\N{BYTE ORDER MARK}").splitlines()[top + number - 1][left + unknown.start() - 1]
            raise _fault(name, top + number, left + unknown.start(), f"unknown character {typed!r}; use {known}")
    width = statistics.mode(len(row) for row in rows if row)  # so that the odd row out takes the blame
    for number, row in enumerate(rows):
        if len(row) != width:
            problem = f"ragged row or gap in the outer wall: this row has {len(row)} characters and others have {width}"
            raise _fault(name, top + number, left + min(len(row), width), problem)

    text_map = TextMap(np.frombuffer("".join(rows).encode(), np.uint8).reshape(-1, width), name, (top, left))
    gaps = text_map.symbols != WALL
    gaps[1:-1, 1:-1] = False
    text_map.refuse(gaps, "gap in the outer wall")
    return text_map


def unknown_level(name: str, levels: tuple[str, ...]) -> UserError:
    return UserError(f"--env_name {name!r} is neither a built-in level ({', '.join(levels)}) nor a file with a map")


def _fault(name: str, line: int, column: int, problem: str) -> UserError:
    return UserError(f"{name}, line {line}, column {column}: {problem}")
