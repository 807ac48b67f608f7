"""Panels, and how rows of them share the screen. What is absent leaves no hole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from viewer.canvas import RIGHT, Box, Canvas
from viewer.theme import CARD, MUTED

GAP = 10
PADDING = 12
TITLE_HEIGHT = 34
CAPTION_HEIGHT = 20
LEAST_WIDTH = 235  # that pictures leave to a panel of weight 1


@dataclass(frozen=True)
class Panel:
    """A titled card. One that holds pictures is as wide as they need; the others share the rest by weight."""

    title: str
    draw: Callable[[Canvas, Box], None]
    note: str = ""
    weight: float = 1
    aspect: float = 0  # width per height of its pictures, side by side
    captioned: bool = False

    def natural_width(self, height: float) -> float:
        return (height - TITLE_HEIGHT - PADDING - CAPTION_HEIGHT * self.captioned) * self.aspect + 2 * PADDING


@dataclass(frozen=True)
class Row:
    weight: float
    places: Sequence[Panel | tuple[Panel, ...] | None]  # the panels of a tuple stand one above the other


def arrange(rows: Sequence[Row], box: Box) -> Iterator[tuple[Panel, Box]]:
    rows = [row for row in rows if any(row.places)]
    unit = (box.height - GAP * (len(rows) - 1)) / sum(row.weight for row in rows)
    y = box.y
    for row in rows:
        stacks = [place if isinstance(place, tuple) else (place,) for place in row.places if place]
        x, height = box.x, unit * row.weight
        widths = _widths([stack[0] for stack in stacks], box.width - GAP * (len(stacks) - 1), height)
        for stack, width in zip(stacks, widths, strict=True):
            yield from zip(stack, Box(x, y, width, height).rows(len(stack), GAP), strict=True)
            x += width + GAP
        y += height + GAP


def _widths(panels: Sequence[Panel], total: float, height: float) -> list[float]:
    wanted = sum(panel.natural_width(height) for panel in panels if panel.aspect)
    weights = sum(panel.weight for panel in panels if not panel.aspect)
    granted = min(wanted, max(total - weights * LEAST_WIDTH, total / 3)) if weights else total
    return [
        panel.natural_width(height) * granted / wanted if panel.aspect else (total - granted) * panel.weight / weights
        for panel in panels
    ]


def draw_card(canvas: Canvas, panel: Panel, box: Box) -> None:
    canvas.fill(box, CARD, radius=8)
    inside = box.inset(PADDING, TITLE_HEIGHT, PADDING, PADDING)
    middle = box.y + TITLE_HEIGHT / 2 + 1
    used = canvas.text(panel.title, inside.x, middle, 13, bold=True, room=inside.width)
    if panel.note and used + GAP + canvas.text_width(panel.note, 11) <= inside.width:
        canvas.text(panel.note, inside.right, middle, 11, MUTED, RIGHT)
    panel.draw(canvas, inside)
