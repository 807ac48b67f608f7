"""Bars, traces and captioned pictures, from which panels are made."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from viewer.actions import ActionList
from viewer.canvas import CENTRE, RIGHT, Box, Canvas
from viewer.layout import CAPTION_HEIGHT, Panel
from viewer.theme import BLUE, CARD, FAINT, GREEN, MUTED, RED, TEXT, WELL, Colour, blend, number

TRACE_STEPS = 300
BAR_PITCH = (15, 40)  # the least and most height of a row


def percent(share: float) -> str:
    return f"{share:.0%}"


def bar_rows(
    canvas: Canvas, box: Box, names: Sequence[str], figures: Sequence[str], marked: int | None, masked: Sequence[bool]
) -> list[Box]:
    """Writes each row's name and figure, and returns the empty tracks between them. Masked rows are struck out."""
    figures = ["masked" if is_masked else figure for figure, is_masked in zip(figures, masked, strict=True)]
    columns = 2 if len(names) * BAR_PITCH[0] > box.height and len(names) > 6 else 1
    per_column = math.ceil(len(names) / columns)
    pitch = min(box.height / per_column, BAR_PITCH[1])
    size = min(12 if columns == 1 else 11, int(pitch * 0.85))
    box = box.inset(top=(box.height - pitch * per_column) / 2)._replace(height=pitch * per_column)
    rows = [row for column in box.columns(columns, 12) for row in column.rows(per_column, 0)]
    name_width = min(max(canvas.text_width(name, size) for name in names), rows[0].width * 0.5)
    figure_width = max(canvas.text_width(figure, size) for figure in (*figures, "0.000"))
    thickness = min(pitch * 0.55, 14)
    tracks = []
    for index, (name, figure, row) in enumerate(zip(names, figures, rows, strict=False)):
        middle, colour = row.centre[1], TEXT if marked in (index, None) else MUTED
        colour = FAINT if masked[index] else colour
        if index == marked:
            canvas.polygon([(row.x, middle - 4), (row.x + 6, middle), (row.x, middle + 4)], TEXT)
        indent = 0 if marked is None else 11
        width = canvas.text(name, row.x + indent, middle, size, colour, room=name_width)
        if masked[index]:
            canvas.fill(Box(row.x + indent, middle, width, 1), MUTED)
        canvas.text(figure, row.right, middle, size, colour, RIGHT)
        track = Box(row.x, middle - thickness / 2, row.width, thickness).inset(
            indent + name_width + 8, 0, figure_width + 6
        )
        canvas.fill(track, CARD if masked[index] else WELL, radius=3)
        tracks.append(track)
    return tracks


def fill_track(canvas: Canvas, track: Box, start: float, end: float, colour: Colour) -> None:
    """Colours a track between two shares of its length."""
    start, end = sorted((start, end))
    if (end - start) * track.width >= 0.5:
        canvas.fill(track._replace(x=track.x + start * track.width, width=(end - start) * track.width), colour, 3)


def bars(
    title: str,
    names: Sequence[str],
    values: np.ndarray,
    span: tuple[float, float],
    *,
    marked: int | None = None,
    masked: Sequence[bool] = (),
    colours: Sequence[Colour] = (BLUE,),
    write: Callable[[float], str] = number,
    note: str = "",
) -> Panel:
    """Named bars on an axis that covers `span`. They grow from zero, or from the end that is nearest to it."""
    low, high = span
    masked = masked or [False] * len(names)
    origin, *ends = np.nan_to_num((np.append(0, values) - low) / max(high - low, 1e-12)).clip(0, 1).tolist()

    def draw(canvas: Canvas, box: Box) -> None:
        figures = [write(value) for value in values]
        for index, track in enumerate(bar_rows(canvas, box, names, figures, marked, masked)):
            colour = colours[index % len(colours)]
            colour = colour if marked in (index, None) else blend(WELL, colour, 0.62)
            fill_track(canvas, track, origin, origin if masked[index] else ends[index], colour)

    return Panel(title, draw, note, weight=1.6 if len(names) > 12 else 1)


def action_bars(
    title: str, actions: ActionList, values: np.ndarray, span: tuple[float, float], taken: int, **style: Any
) -> Panel:
    """Bars of [A] `values`. `style` is as for `bars`."""
    marks: dict[str, Any] = {"marked": actions.row_of(taken), "masked": actions.masked, "note": actions.note}
    return bars(title, actions.names, values[actions.indices], span, **marks | style)


def draw_columns(canvas: Canvas, box: Box, values: np.ndarray, span: tuple[float, float]) -> None:
    """An upright bar for each of [N] values, on an axis that holds zero. Where bars share a pixel, all show."""
    (low, high), plot = span, box.inset(left=38, top=4, bottom=14)
    shares = np.nan_to_num((np.append(0, values) - low) / (high - low)).clip(0, 1)
    zero, *ends = (plot.bottom - shares * plot.height).tolist()
    canvas.fill(plot, blend(CARD, WELL, 0.5))
    for value, y in ((low, plot.bottom), (high, plot.y)):
        canvas.text(number(value), plot.x - 6, y, 10, MUTED, RIGHT)
    pitch = plot.width / len(values)
    width = max(pitch * 0.8 if pitch > 4 else pitch, 1)
    for index in np.flatnonzero(values).tolist():
        top, bottom = sorted((zero, ends[index]))
        canvas.fill(Box(plot.x + (index + 0.5) * pitch - width / 2, top, width, max(bottom - top, 1)), BLUE)
    canvas.fill(Box(plot.x, zero, plot.width, 1), FAINT)
    for index in range(len(values)) if pitch >= 18 else (0, len(values) - 1):
        canvas.text(str(index), plot.x + (index + 0.5) * pitch, plot.bottom + 10, 10, MUTED, CENTRE)


def column_chart(title: str, values: np.ndarray, span: tuple[float, float], note: str = "") -> Panel:
    return Panel(title, lambda canvas, box: draw_columns(canvas, box, values, span), note)


def span_with_zero(values: np.ndarray) -> tuple[float, float]:
    return round_span(np.append(np.nan_to_num(values, posinf=0, neginf=0), 0))


def round_span(values: np.ndarray) -> tuple[float, float]:
    """Round limits that hold the values, so that an axis seldom moves."""
    low, high = float(values.min()), float(values.max())
    extent = max(high - low, abs(high) / 10, abs(low) / 10, 0.01 if low or high else 2)
    unit = 10.0 ** math.floor(math.log10(extent))
    if extent < 2 * unit:
        unit /= 2
    bottom = math.floor(low / unit)
    return bottom * unit, max(math.ceil(high / unit), bottom + 1) * unit


def trace(title: str, values: Sequence[float], rewards: Sequence[float], step: int, colour: Colour) -> Panel:
    """The last TRACE_STEPS of a series that ends at `step`, with a mark at each reward."""
    shown = np.nan_to_num(np.array(values)[-TRACE_STEPS:], posinf=0, neginf=0)
    marks = np.array(rewards)[-len(shown) :]
    marks[marks == np.median(marks)] = 0  # a reward that most steps bring is no event
    low, high = round_span(shown)
    first = step - len(shown) + 1
    length = next(length for length in (50, 100, TRACE_STEPS) if len(shown) <= length)

    def draw(canvas: Canvas, box: Box) -> None:
        plot = box.inset(left=44, top=4, right=6, bottom=14)
        xs = plot.x + np.arange(len(shown)) * plot.width / (length - 1)
        points = np.stack([xs, plot.bottom - (shown - low) / (high - low) * plot.height], axis=1)
        canvas.polygon(
            [(xs[0], plot.bottom), *points.tolist(), (xs[-1], plot.bottom)], blend(CARD, colour, 0.14), False
        )
        for share in (0, 0.5, 1):
            y = plot.bottom - share * plot.height
            canvas.fill(Box(plot.x, y, plot.width, 1), WELL)
            canvas.text(number(low + share * (high - low)), plot.x - 7, y, 10, MUTED, RIGHT)
        spacing = length // 5 if length <= 100 else 50
        for tick in range(math.ceil(first / spacing) * spacing, first + length, spacing):
            x = plot.x + (tick - first) * plot.width / (length - 1)
            canvas.text(str(tick), x, plot.bottom + 11, 10, MUTED, CENTRE)
        largest = np.abs(marks).max()
        for index in marks.nonzero()[0]:
            tint = GREEN if marks[index] > 0 else RED
            canvas.fill(Box(xs[index] - 0.5, plot.y, 1, plot.height), blend(CARD, tint, 0.35))
            canvas.dot((xs[index], plot.y), 2 + 2 * abs(marks[index]) / largest, tint)
        canvas.lines([points], colour, 1.4)
        canvas.dot(points[-1], 3, TEXT)

    return Panel(f"{title}  {number(values[-1])}", draw, "by step; dots mark rewards" if marks.any() else "by step")


def picture(title: str, image: np.ndarray) -> Panel:
    aspect = image.shape[1] / image.shape[0]
    return Panel(title, lambda canvas, box: canvas.picture(box.fit(aspect), image), aspect=aspect)


def draw_captioned(canvas: Canvas, box: Box, caption: str, image: np.ndarray, marked: bool = False) -> None:
    frame = box.inset(bottom=CAPTION_HEIGHT).fit(image.shape[1] / image.shape[0])
    canvas.picture(frame, image)
    if marked:
        canvas.outline(frame.inset(-3, -3, -3, -3), BLUE, radius=3)
    colour = TEXT if marked else MUTED
    canvas.text(caption, frame.centre[0], frame.bottom + 13, 11, colour, CENTRE, bold=marked, room=box.width + 6)


def gallery(title: str, images: Sequence[tuple[str, np.ndarray]], note: str = "") -> Panel:
    """Square pictures side by side, each above its caption."""

    def draw(canvas: Canvas, box: Box) -> None:
        for (caption, image), place in zip(images, box.inset(bottom=-4).columns(len(images), 8), strict=True):
            draw_captioned(canvas, place, caption, image)

    return Panel(title, draw, note, aspect=len(images) * 1.07, captioned=True)
