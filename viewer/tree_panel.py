"""The search tree: depth runs to the right, and option edges arch over the steps that they skip."""

import numpy as np

from viewer.canvas import CENTRE, Box, Canvas
from viewer.diagnostics import TreeView
from viewer.layout import Panel
from viewer.theme import AMBER, BLUE, CARD, FAINT, MUTED, TEXT, WELL, blend

ALONG = np.linspace(0, 1, 17)[:, None]


def place(tree: TreeView) -> tuple[np.ndarray, np.ndarray]:
    """Each node's depth and lane. The most visited child keeps its parent's lane, so the main line is straight."""
    count = len(tree.parents)
    depths, lanes = np.zeros(count, int), np.zeros(count, int)
    children: list[list[int]] = [[] for _ in range(count)]
    for node in np.argsort(tree.visits[1:], kind="stable") + 1:
        children[tree.parents[node]].append(node)
    lane, waiting = 0, [0]
    while waiting:
        node = waiting.pop()
        lanes[node] = lane
        depths[children[node]] = depths[node] + 1
        waiting += children[node]
        lane += not children[node]
    return depths, lanes


def played_nodes(tree: TreeView, move: tuple[int, ...]) -> list[int]:
    """The root and the nodes that the move leads through."""
    nodes = [0]
    for action in move:
        following = ((tree.parents == nodes[-1]) & (tree.actions == action)).nonzero()[0]
        if not len(following):
            break
        nodes.append(int(following[0]))
    return nodes


def tree_panel(tree: TreeView, move: tuple[int, ...]) -> Panel:
    depths, lanes = place(tree)
    played = played_nodes(tree, move)
    option_starts = (tree.option_ends >= 0).nonzero()[0]

    def draw(canvas: Canvas, box: Box) -> None:
        headroom = max(box.height - 48 - 24 * lanes.max(), 22) if len(option_starts) else 8
        rise = min(headroom - 4, 70)  # of the tallest arch
        plot = box.inset(8, rise + 4, 8, 42)
        across, down = plot.width / max(depths.max(), 3), min(plot.height / max(lanes.max(), 1), 30)
        top = plot.y + (plot.height - down * lanes.max()) / 2
        points = np.stack([plot.x + depths * across, top + lanes * down], axis=1)
        radius = float(np.clip(min(across, down) * 0.32, 1.6, 4))

        for depth in range(0, depths.max() + 1, 1 + depths.max() // 16):
            canvas.fill(Box(plot.x + depth * across, box.y, 1, plot.bottom + 6 - box.y), blend(CARD, WELL, 0.7))
            canvas.text(str(depth), plot.x + depth * across, plot.bottom + 15, 10, MUTED, CENTRE)
        edges = _curves(points[tree.parents], points)
        widths = np.ceil(3 * tree.visits / tree.visits[0])
        for width in np.unique(widths[1:]):
            canvas.lines(edges[1:][widths[1:] == width], blend(FAINT, BLUE, width / 3), min(width, 2))
        for start in option_starts[::-1]:
            chosen = start == 0 and len(move) > 1
            arch = _arch(points[start], points[tree.option_ends[start]], rise)
            canvas.lines([arch], AMBER if start == 0 else blend(CARD, AMBER, 0.7), 2 if chosen else 1)
        for node, point in enumerate(points):
            _node(canvas, point, radius + (node in played), TEXT if node in played else BLUE, tree.evaluated[node])
        _legend(canvas, box.x + 4, box.bottom - 4, with_options=len(option_starts) > 0)

    return Panel("Search tree", draw, f"{tree.evaluated.sum() - 1} simulations, depth {depths.max()}", weight=2.1)


def _curves(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[N, P, 2] curves that leave and arrive level."""
    progress = np.hstack([ALONG, ALONG**2 * (3 - 2 * ALONG)])
    return starts[:, None] + (ends - starts)[:, None] * progress


def _arch(start: np.ndarray, end: np.ndarray, highest: float) -> np.ndarray:
    rise = min((end[0] - start[0]) / 5 + 4, highest)
    return start + (end - start) * ALONG - 4 * ALONG * (1 - ALONG) * (0, rise)


def _node(canvas: Canvas, point: np.ndarray, radius: float, colour: tuple[int, int, int], solid: bool) -> None:
    canvas.dot(point, radius, colour)
    if not solid:
        canvas.dot(point, max(radius - 1.6, 0.8), CARD)


def _legend(canvas: Canvas, x: float, y: float, with_options: bool) -> None:
    nodes = [("played", TEXT, True), ("evaluated", BLUE, True)] + [("jumped over", BLUE, False)] * with_options
    for name, colour, solid in nodes:
        _node(canvas, np.array([x, y]), 3.5, colour, solid)
        x += 28 + canvas.text(name, x + 9, y, 11, MUTED)
    if with_options:
        canvas.lines([_arch(np.array([x - 4, y + 4]), np.array([x + 14, y + 4]), 8)], AMBER)
        canvas.text("option edge", x + 21, y, 11, MUTED)
