"""The maze or the grid from above, with the path so far."""

import math
from collections.abc import Mapping

import numpy as np

from environment.gridworld import GridOverview
from environment.maze.overview import MazeOverview, wall_segments
from viewer.beliefs import draw_beliefs, tint_floor
from viewer.canvas import RIGHT, Box, Canvas
from viewer.diagnostics import OptionZeroDiagnostics
from viewer.history import History, centre_of, goal_of
from viewer.layout import CAPTION_HEIGHT, Panel
from viewer.theme import BACKGROUND, BLUE, GOAL, HEAT, MUTED, RED, SERIES, TEXT, WELL, Colour, shade

SURPRISE_SCALE = HEAT[70:250:12]  # the darkest colours would vanish on the floor
NOISE = (94, 234, 212)
STAR = np.array([(math.sin(i * math.pi / 5), -math.cos(i * math.pi / 5)) for i in range(10)]) * ([[1], [0.45]] * 5)
ARROW = np.array([1, -0.8 + 0.75j, -0.4, -0.8 - 0.75j])
MOST_APPLES = 300  # on a map with more, each would be smaller than a pixel


def map_panel(overview: MazeOverview | GridOverview, history: History, beliefs: Mapping[str, np.ndarray]) -> Panel:
    """`beliefs` are from `map_beliefs`."""
    is_maze = isinstance(overview, MazeOverview)
    rows, columns = np.array(overview.walls.shape) // (2 if is_maze else 1)

    def draw(canvas: Canvas, box: Box) -> None:
        if beliefs:
            _draw_belief_legend(canvas, box, beliefs)
            box = box.inset(bottom=CAPTION_HEIGHT - 3)
        area = box.inset(2, 2, 2, CAPTION_HEIGHT + 2).fit(columns / rows)
        cell, corner = area.width / columns, np.array([area.x, area.y])
        if isinstance(overview, MazeOverview):
            _draw_maze(canvas, area, overview, beliefs)
        else:
            canvas.picture(area, np.array([BACKGROUND, (52, 61, 79)], np.uint8)[overview.walls.astype(int)])
        _draw_path(canvas, history, corner, cell, 2 if is_maze else min(max(cell / 6, 1), 5))
        draw_beliefs(canvas, beliefs, corner, cell)
        size = min(max(cell * 0.3, 5), 11)
        canvas.polygon(corner + np.array(goal_of(overview)) * cell + STAR * size * 1.15, GOAL)
        player = corner + np.array(centre_of(overview)) * cell
        for radius, colour in ((size * 0.8 + 2.5, BACKGROUND), (size * 0.8, TEXT)):
            if isinstance(overview, MazeOverview):
                tips = ARROW * np.exp(1j * overview.heading) * radius
                canvas.polygon(player + np.stack([tips.real, tips.imag], axis=1), colour)
            else:
                canvas.dot(player, radius, colour)
        _draw_legend(canvas, box, overview, history)

    aspect = float(np.clip(columns / rows, 1.1, 2.2))
    return Panel("Map" if is_maze else "GridWorld", draw, aspect=aspect, captioned=True)


def _draw_maze(canvas: Canvas, area: Box, maze: MazeOverview, beliefs: Mapping[str, np.ndarray]) -> None:
    cell, corner = area.width / maze.floor_colours.shape[1], np.array([area.x, area.y])
    solid = maze.walls[1::2, 1::2]
    floor = np.where(solid[..., None], WELL, BACKGROUND + maze.floor_colours * 0.03)
    canvas.picture(area, tint_floor(floor, beliefs).astype(np.uint8))
    if cell >= 4:
        canvas.lines(corner + wall_segments(maze.walls) * cell, (120, 132, 155), 2 if cell > 16 else 1, smooth=False)
    if len(maze.apples) <= MOST_APPLES:
        for apple in maze.apples:
            canvas.dot(corner + apple * cell, min(max(cell * 0.09, 1.5), 4), RED)
    if maze.noise_screen:
        x, y = corner + np.array(maze.noise_screen) * cell
        canvas.fill(Box(x - 5, y - 5, 10, 10), NOISE, radius=2)


def _draw_path(canvas: Canvas, history: History, corner: np.ndarray, cell: float, width: float) -> None:
    strides = corner + np.array(history.strides).reshape(-1, 2, 2) * cell
    if "surprise" in history.series:
        surprise = np.array(history.series["surprise"])
        colours = shade(surprise, SURPRISE_SCALE, *np.quantile(surprise, (0.05, 0.95)))
    else:
        colours = np.array(history.move_colours or [BLUE] * len(strides))
    moved = (strides[:, 0] != strides[:, 1]).any(axis=1)
    brightness = colours.astype(int) @ (2**16, 2**8, 1)
    for level in np.unique(brightness[moved]):
        alike = moved & (brightness == level)
        canvas.lines(
            strides[alike],
            tuple(colours[alike][0].tolist()),
            width,
            smooth=isinstance(history.latest.before.overview, MazeOverview),
        )
    if width > 2:  # there is room to show where each search took place
        for stride, colour, decided in zip(strides, history.move_colours, history.decided, strict=False):
            if decided:
                canvas.dot(stride[0], width * 1.6, colour)


def _draw_belief_legend(canvas: Canvas, box: Box, beliefs: Mapping[str, np.ndarray]) -> None:
    x, y = box.x, box.bottom - 4
    x += 10 + canvas.text("believed:", x, y, 11, MUTED)
    if "position_belief" in beliefs:
        canvas.fill(Box(x, y - 5, 10, 10), BLUE)
        x += 26 + canvas.text("own place", x + 15, y, 11, MUTED)
    if "goal_belief" in beliefs:
        canvas.ring((x + 5, y), 6, GOAL, 1.5)
        canvas.text("goal", x + 16, y, 11, MUTED)


def _draw_legend(canvas: Canvas, box: Box, overview: MazeOverview | GridOverview, history: History) -> None:
    x, y = box.x + 6, box.bottom - 4
    canvas.polygon((x, y) + STAR * 6, GOAL)
    x += 26 + canvas.text("goal", x + 10, y, 11, MUTED)
    marks: list[tuple[str, Colour]] = [("apple", RED)] if isinstance(overview, MazeOverview) else []
    if isinstance(overview, MazeOverview) and overview.noise_screen:
        marks.append(("noise", NOISE))
    diagnostics = history.latest.diagnostics
    has_options = isinstance(diagnostics, OptionZeroDiagnostics) and len(diagnostics.option_rows) > 1
    if has_options:
        marks.append(("primitive", BLUE))
    for name, colour in marks:
        canvas.dot((x, y), 3.5, colour)
        x += 25 + canvas.text(name, x + 9, y, 11, MUTED)
    if "surprise" in history.series or has_options:
        name, scale = ("options", np.array(SERIES, np.uint8)) if has_options else ("surprise", SURPRISE_SCALE)
        width = min(box.right - x - canvas.text_width(name, 11) - 4, 70)
        if width > 15:
            canvas.picture(Box(box.right - width, y - 3, width, 7), scale[None])
            canvas.text(name, box.right - width - 7, y, 11, MUTED, RIGHT)
