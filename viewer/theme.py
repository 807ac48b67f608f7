"""The viewer's colours, and how it writes numbers."""

import colorsys

import cv2
import numpy as np

Colour = tuple[int, int, int]

BACKGROUND = (13, 16, 23)
CARD = (24, 29, 39)
WELL = (35, 42, 55)  # the empty part of a bar, grid lines
FAINT = (84, 95, 116)
MUTED = (146, 157, 177)
TEXT = (234, 238, 245)

BLUE = (88, 166, 255)  # the policy, value and primitive actions
AMBER = (255, 176, 59)  # surprise and options
GREEN = (86, 211, 140)  # rewards
RED = (255, 107, 107)  # penalties
GOAL = (255, 214, 90)

# Neighbours differ in lightness as well as hue, so that successive options stay apart for every eye.
SERIES = (AMBER, (199, 125, 255), (94, 234, 212), (255, 110, 150), (217, 240, 110))


def _colour_scale(name: int) -> np.ndarray:
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], name)[0, :, ::-1].copy()


HEAT = _colour_scale(cv2.COLORMAP_INFERNO)  # [256, 3]; errors and surprise
COOL = _colour_scale(cv2.COLORMAP_VIRIDIS)  # [256, 3]; all other maps


def distinct_colour(index: int) -> Colour:
    """A light colour for each index. After the chosen ones, the golden ratio keeps neighbours' hues apart."""
    chosen = (BLUE, AMBER, GREEN, SERIES[3], SERIES[1], TEXT, SERIES[2], (190, 140, 100), SERIES[4], (235, 70, 60))
    if index < len(chosen):
        return chosen[index]
    red, green, blue = (round(255 * share) for share in colorsys.hsv_to_rgb(index * 0.618 % 1, 0.35, 0.8))
    return red, green, blue


def shade(values: np.ndarray, scale: np.ndarray, low: float, high: float) -> np.ndarray:
    """The [..., 3] colours of `values` on a scale that runs from `low` to `high`."""
    shares = np.nan_to_num((values - low) / max(high - low, 1e-12)).clip(0, 1)
    return scale[(shares * (len(scale) - 1)).astype(int)]


def blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def number(value: float) -> str:
    """Three significant digits, or the whole number where that is longer."""
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value + 0.0:.3g}"
    return text.replace("-", "\N{MINUS SIGN}")
