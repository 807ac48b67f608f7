"""Drawing in points, which a canvas turns into pixels at any scale."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import matplotlib
import numpy as np
import pygame
from numpy.typing import ArrayLike

from viewer.theme import TEXT, Colour

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
SUBPIXEL_BITS = 4
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> Box:
        return Box(self.x + left, self.y + top, max(self.width - left - right, 1), max(self.height - top - bottom, 1))

    def fit(self, aspect: float) -> Box:
        """The largest centred box with this width per height."""
        width = min(self.width, self.height * aspect)
        x, y = self.centre
        return Box(x - width / 2, y - width / aspect / 2, width, width / aspect)

    def columns(self, count: int, gap: float) -> list[Box]:
        width = (self.width - gap * (count - 1)) / count
        return [Box(self.x + index * (width + gap), self.y, width, self.height) for index in range(count)]

    def rows(self, count: int, gap: float) -> list[Box]:
        height = (self.height - gap * (count - 1)) / count
        return [Box(self.x, self.y + index * (height + gap), self.width, height) for index in range(count)]


class Canvas:
    """One block of pixels that pygame (text, boxes) and OpenCV (smooth lines, pictures) both draw on."""

    def __init__(self, size: tuple[int, int], scale: float) -> None:
        pygame.font.init()
        cv2.setNumThreads(0)  # on pictures this small, its threads spend more on waiting than they save
        self.pixels = np.zeros((size[1], size[0], 4), np.uint8)  # red, green, blue, unused
        self.surface = pygame.image.frombuffer(self.pixels.data, size, "RGBX")
        self.box = Box(0, 0, size[0] / scale, size[1] / scale)
        self._scale = scale
        self._font = functools.cache(self._load_font)
        self._lettering = functools.lru_cache(maxsize=2048)(self._render)

    def fill(self, box: Box, colour: Colour, radius: float = 0) -> None:
        pygame.draw.rect(self.surface, colour, self._rect(box), border_radius=round(radius * self._scale))

    def outline(self, box: Box, colour: Colour, radius: float = 0, width: float = 2) -> None:
        pygame.draw.rect(self.surface, colour, self._rect(box), self._thickness(width), round(radius * self._scale))

    def lines(self, paths: ArrayLike, colour: Colour, width: float = 1, smooth: bool = True) -> None:
        """Draws [N, P, 2] paths of P points each."""
        points, edge = list(self._subpixels(paths)), cv2.LINE_AA if smooth else cv2.LINE_8
        cv2.polylines(self.pixels, points, False, colour, self._thickness(width), edge, SUBPIXEL_BITS)

    def polygon(self, points: ArrayLike, colour: Colour, smooth: bool = True) -> None:
        edge = cv2.LINE_AA if smooth else cv2.LINE_8
        cv2.fillPoly(self.pixels, [self._subpixels(points)], colour, edge, SUBPIXEL_BITS)

    def dot(self, centre: Sequence[float] | np.ndarray, radius: float, colour: Colour) -> None:
        x, y, reach = (round(value * self._scale) for value in (*centre, radius))
        pygame.draw.aacircle(self.surface, colour, (x, y), reach)

    def ring(self, centre: Sequence[float] | np.ndarray, radius: float, colour: Colour, width: float) -> None:
        x, y, reach = (round(value * self._scale) for value in (*centre, radius))
        pygame.draw.aacircle(self.surface, colour, (x, y), reach, self._thickness(width))

    def picture(self, box: Box, image: np.ndarray) -> None:
        """Stretches [H, W, 3] uint8 over the box. Enlarged pixels stay square: they are what the agent has."""
        rect = self._rect(box).clip(self.surface.get_rect())
        if rect:
            padded = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2RGBA)
            self.pixels[rect.top : rect.bottom, rect.left : rect.right] = cv2.resize(
                padded, rect.size, interpolation=cv2.INTER_AREA
            )

    def text(
        self,
        words: str,
        x: float,
        y: float,
        size: float = 12,
        colour: Colour = TEXT,
        align: float = LEFT,
        bold: bool = False,
        room: float = np.inf,
    ) -> float:
        """Writes one line centred on height `y`, cut short to fit `room`, and returns its width."""
        lettering = self._lettering(words, size, bold, colour, room)
        width, height = lettering.get_size()
        self.surface.blit(lettering, (round(x * self._scale - width * align), round(y * self._scale - height / 2)))
        return width / self._scale

    def text_width(self, words: str, size: float = 12, bold: bool = False) -> float:
        return self._lettering(words, size, bold, TEXT, np.inf).get_width() / self._scale

    def _load_font(self, size: float, bold: bool) -> pygame.Font:
        name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
        return pygame.Font(FONTS / name, max(round(size * self._scale), 1))

    def _render(self, words: str, size: float, bold: bool, colour: Colour, room: float) -> pygame.Surface:
        font = self._font(size, bold)
        while len(words) > 1 and font.size(words)[0] > room * self._scale + 1:
            words = words[:-2] + "…"
        return font.render(words, True, colour)

    def _rect(self, box: Box) -> pygame.Rect:
        left, top, right, bottom = (round(edge * self._scale) for edge in (box.x, box.y, box.right, box.bottom))
        return pygame.Rect(left, top, max(right - left, 1), max(bottom - top, 1))  # no line vanishes by rounding

    def _thickness(self, width: float) -> int:
        return max(round(width * self._scale), 1)

    def _subpixels(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) * (self._scale * 2**SUBPIXEL_BITS)).round().astype(np.int32)
