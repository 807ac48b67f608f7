"""The actions as panels list them: with short labels, and the masked ones marked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ARROWS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "upleft": "↖",
    "upright": "↗",
    "downleft": "↙",
    "downright": "↘",
    "forward": "↑",
    "back": "↓",
    "look left": "↶",
    "look right": "↷",
    "strafe left": "←",
    "strafe right": "→",
}
MOST_ACTIONS = 20
JOYSTICK = re.compile(r"(?=UP|DOWN|LEFT|RIGHT)((?:UP|DOWN)?(?:LEFT|RIGHT)?)(FIRE)?")


def label(action_name: str) -> str:
    """Atari's names become arrows, since eighteen as long as DOWNRIGHTFIRE would leave no room for bars."""
    if match := JOYSTICK.fullmatch(action_name):
        return ARROWS[match[1].lower()] + " fire" * bool(match[2])
    return action_name.lower().replace("_", " ")


class ActionList(NamedTuple):
    """The N actions on show, out of A."""

    indices: list[int]
    names: list[str]
    masked: list[bool]
    note: str  # says so if some are left out

    def row_of(self, action: int) -> int:
        return self.indices.index(action)


def list_actions(names: Sequence[str], legal: np.ndarray | None, weights: np.ndarray, taken: int) -> ActionList:
    """All of them, or of too many to read, the one `taken` and the legal ones with the largest [A] `weights`."""
    legal = np.ones(len(names), bool) if legal is None else legal
    ranked = sorted(range(len(names)), key=lambda action: (action != taken, not legal[action], -weights[action]))
    indices = sorted(ranked[:MOST_ACTIONS])
    masked = (~legal[indices]).tolist()
    note = f"the likeliest {len(indices)} of {len(names)}" if len(indices) < len(names) else ""
    return ActionList(indices, [label(names[action]) for action in indices], masked, note)
