"""Turns held keys into actions, going by the actions' names."""

import re
from collections.abc import Collection, Sequence

import pygame

# The words that a key may stand for. Where an agent can both turn and strafe, arrows turn and letters strafe.
MEANINGS = {
    pygame.K_UP: ("up", "forward", "north"),
    pygame.K_DOWN: ("down", "back", "backward", "south"),
    pygame.K_LEFT: ("lookleft", "turnleft", "left", "west"),
    pygame.K_RIGHT: ("lookright", "turnright", "right", "east"),
    pygame.K_w: ("up", "forward", "north"),
    pygame.K_s: ("down", "back", "backward", "south"),
    pygame.K_a: ("strafeleft", "left", "west"),
    pygame.K_d: ("straferight", "right", "east"),
    pygame.K_f: ("fire", "attack"),
}
DIGITS = [getattr(pygame, f"K_{digit}") for digit in "1234567890"]
CHORD_ORDER = ("up", "down", "left", "right", "fire")  # as in Atari's UPLEFTFIRE
DRIVING_KEYS = {*MEANINGS, *DIGITS}


def action_for(held: Collection[int], action_names: Sequence[str]) -> int | None:
    """`held` is in the order of pressing, and the last key wins. With none it is the no-op, if there is one."""
    names = [re.sub(r"[^a-z]|^move|^push", "", name.lower()) for name in action_names]
    words = {word for key in held for word in MEANINGS.get(key, ())}
    chord = "".join(word for word in CHORD_ORDER if word in words)
    if chord and len(held) > 1 and chord in names:
        return names.index(chord)
    for key in reversed(list(held)):
        if key in DIGITS[: len(names)]:
            return DIGITS.index(key)
        for word in MEANINGS.get(key, ()):
            if word in names:
                return names.index(word)
    return names.index("noop") if "noop" in names else None
