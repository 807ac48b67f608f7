"""Short labels for actions."""

import re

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
JOYSTICK = re.compile(r"(?=UP|DOWN|LEFT|RIGHT)((?:UP|DOWN)?(?:LEFT|RIGHT)?)(FIRE)?")


def label(action_name: str) -> str:
    """Atari's names become arrows, since eighteen as long as DOWNRIGHTFIRE would leave no room for bars."""
    if match := JOYSTICK.fullmatch(action_name):
        return ARROWS[match[1].lower()] + " fire" * bool(match[2])
    return action_name.lower().replace("_", " ")
