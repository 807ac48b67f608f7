"""Reads a whole Gymnasium observation: a part for each array of any Dict or Tuple, as --observation directs."""

import functools
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from environment.simulators.layouts import AXIS_ORDERS, READINGS, as_box, guess_reading
from environment.simulators.parts import (
    OneHotReader,
    PartReader,
    PictureReader,
    PlanesReader,
    SymbolsReader,
    VectorReader,
)
from environment.simulators.simulator import Incompatible
from environment.spec import Kind, Part
from errors import UserError

OMIT, MASK = "omit", "mask"
MASK_KEY = "action_mask"
USUAL_MASK_KEYS = (MASK_KEY, "action_masks")
USUAL_PICTURE_KEYS = ("screen", "image", "pixels", "rgb")
_LONE_NAMES = {Kind.PICTURE: "frame", Kind.PLANES: "grid", Kind.SYMBOLS: "grid", Kind.VECTOR: "vector"}


@dataclass(frozen=True)
class Leaf:
    """A space that holds no others, and the keys and indices that lead to it."""

    path: tuple[str | int, ...]
    space: spaces.Space

    @property
    def key(self) -> str:
        return ".".join(map(str, self.path))

    def pick(self, observation: Any) -> Any:
        try:
            return functools.reduce(operator.getitem, self.path, observation)
        except LookupError, TypeError:
            raise Incompatible(f"its space has {self.key!r}, but its observation is {observation!r:.80}") from None


def leaves(space: spaces.Space, path: tuple[str | int, ...] = ()) -> Iterator[Leaf]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from leaves(inner, (*path, key))
    else:
        yield Leaf(path, space)


class Overrides:
    """The value of --observation: 'READING' or 'KEY=READING', with commas between. A key covers all below it."""

    def __init__(self, text: str, space: spaces.Space) -> None:
        keys = [leaf.key for leaf in leaves(space)]
        self._words: dict[str, str] = {}
        for item in filter(str.strip, text.split(",")):
            key, _, word = (piece.strip() for piece in item.rpartition("="))
            reading, _, order = word.partition(":")
            if reading not in (*READINGS, OMIT, MASK) or order not in ("", *AXIS_ORDERS):
                raise UserError(
                    f"--observation: {word!r} is none of {', '.join(READINGS)}, {MASK} and {OMIT}; "
                    "the first three may end in :hwc or :chw"
                )
            if (key, word) != (MASK_KEY, OMIT) and not any(_covers(key, one) for one in keys):
                has = f"its parts are {', '.join(keys)}" if any(keys) else f"it is one array, so write only {word}"
                raise UserError(f"--observation: the observation has no part {key!r}; {has}")
            self._words[key] = word
        self.omits_mask = self._words.get(MASK_KEY) == OMIT

    def of(self, key: str) -> tuple[str, str]:
        """The reading and the order of axes, each "" where the user has not chosen."""
        nearest = max((one for one in self._words if _covers(one, key)), key=len, default="")
        reading, _, order = self._words.get(nearest, "").partition(":")
        return reading, order


def _covers(outer: str, key: str) -> bool:
    return not outer or f"{key}.".startswith(f"{outer}.")


def choose_readings(
    space: spaces.Space, overrides: Overrides, samples: Sequence[Any], mask_sizes: Sequence[int]
) -> dict[str, str]:
    """For each leaf's key: one of READINGS, MASK or OMIT. `samples` are the first observations."""
    readings = {}
    for leaf in leaves(space):
        box, (chosen, _) = as_box(leaf.space), overrides.of(leaf.key)
        if chosen == OMIT or _is_constant_mission(leaf.space):
            readings[leaf.key] = OMIT
        elif box is None:
            kind = "text" if leaf.space.dtype is not None and leaf.space.dtype.kind == "U" else "no array of fixed size"
            what = f"{kind} ({type(leaf.space).__name__}), which the agents cannot use"
            if not leaf.path:
                raise UserError(f"its observation is {what}; encode it with a wrapper (--env_wrappers)")
            raise UserError(
                f"its observation {leaf.key!r} is {what}; leave it out with --observation {leaf.key}={OMIT}, "
                "or encode it with a wrapper (--env_wrappers)"
            )
        elif chosen:
            readings[leaf.key] = chosen
        elif _is_mask(leaf, mask_sizes):
            readings[leaf.key] = OMIT if overrides.omits_mask else MASK
        else:
            checker = VectorReader(leaf.key, leaf.space, box)
            readings[leaf.key] = guess_reading(leaf.space, box, [checker.checked(leaf.pick(one)) for one in samples])
    return readings


def _is_mask(leaf: Leaf, mask_sizes: Sequence[int]) -> bool:
    """A plain "mask" may be of something else, so it also has to fit."""
    fits = leaf.space.shape in [(size,) for size in mask_sizes]
    return any(key in USUAL_MASK_KEYS or (key == "mask" and fits) for key in leaf.path)


def _is_constant_mission(space: Any) -> bool:
    """Most of MiniGrid's missions are spaces of one sentence. BabyAI's look the same, but hold any text."""
    return getattr(space, "ordered_placeholders", ()) is None and not space.contains(space.sample() + "?")


class ObservationReader:
    """Pictures come first, the main one in front. `parts` leaves out the mask."""

    def __init__(self, space: spaces.Space, overrides: Overrides, readings: Mapping[str, str], frame_size: int) -> None:
        self._readers = sorted(
            (
                (leaf, _make_reader(leaf, readings[leaf.key], overrides, frame_size))
                for leaf in leaves(space)
                if readings[leaf.key] in READINGS
            ),
            key=lambda pair: _rank(*pair),
        )
        if not self._readers:
            raise UserError("no part of its observation is left for the agent to see")
        self.parts: dict[str, Part] = {}
        for leaf, reader in self._readers:
            name = re.sub(r"[^A-Za-z0-9_.]", "_", leaf.key)
            while name in (*self.parts, MASK_KEY):
                name += "_"
            self.parts[name if len(self._readers) > 1 else _LONE_NAMES[reader.part.kind]] = reader.part

    def read(self, observation: Any) -> list[np.ndarray]:
        return [reader.read(leaf.pick(observation)) for leaf, reader in self._readers]

    def image(self, observation: Any) -> np.ndarray | None:
        """The main picture at its own size, [H, W, C] uint8."""
        leaf, reader = self._readers[0]
        return reader.at_own_size(leaf.pick(observation)) if isinstance(reader, PictureReader) else None


def _make_reader(leaf: Leaf, reading: str, overrides: Overrides, frame_size: int) -> PartReader:
    box, (chosen, order) = as_box(leaf.space), overrides.of(leaf.key)
    assert box is not None
    if reading == "picture":
        return PictureReader(leaf.key, leaf.space, box, order, frame_size, may_round=bool(chosen))
    if reading in ("planes", "symbols"):
        return (PlanesReader if reading == "planes" else SymbolsReader)(leaf.key, leaf.space, box, order)
    return (VectorReader if reading == "vector" else OneHotReader)(leaf.key, leaf.space, box)


def _rank(leaf: Leaf, reader: PartReader) -> tuple[bool, bool, int]:
    """The main picture is the one under a usual key, or else the largest."""
    if reader.part.kind != Kind.PICTURE:
        return True, True, 0
    return False, not any(key in USUAL_PICTURE_KEYS for key in leaf.path), -int(np.prod(leaf.space.shape or ()))
