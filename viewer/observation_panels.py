"""What the agent sees, in a form that a person can read: one panel for its grids, and one for its vectors."""

from collections.abc import Mapping

import numpy as np

from environment.spec import EnvironmentSpec, Kind
from viewer import charts
from viewer.canvas import Box, Canvas
from viewer.layout import Panel
from viewer.sheets import Tile, sheet
from viewer.theme import BLUE, MUTED, RED, WELL, Colour, distinct_colour, number

MOST_TILES = 48
MOST_NAMED_BARS = 12
MOST_CHARTS = 5


def observation_panels(spec: EnvironmentSpec, observation: np.ndarray, title: str) -> list[Panel]:
    """The mask is left out, since the panels of actions show it."""
    parts = {name: np.asarray(x) for name, x in spec.split(observation).items() if name != spec.action_mask}
    makers = {Kind.PICTURE: _frames, Kind.PLANES: _planes, Kind.SYMBOLS: _symbols}
    tiles, vectors = [], {}
    for name, values in parts.items():
        prefix = name if len(parts) > 1 else ""
        if make := makers.get(spec.observations[name].kind):
            tiles += [tile._replace(caption=f"{prefix} {tile.caption}".strip()) for tile in make(values)]
        else:
            vectors[prefix] = values
    panels = []
    if tiles:
        codes = {code for tile in tiles if tile.codes is not None for code in np.unique(tile.codes).tolist()}
        legend = {str(code): _colour_of(code) for code in sorted(codes)}
        note = f"{MOST_TILES} of {len(tiles)}" if len(tiles) > MOST_TILES else ""
        panels.append(sheet(title, tiles[:MOST_TILES], legend, note))
    if vectors:
        panels.append(_vectors("Numbers that it sees" if tiles else title, vectors))
    return panels


def _frames(image: np.ndarray) -> list[Tile]:
    """In colour if the channels come in threes."""
    step = 1 if image.shape[2] % 3 else 3
    frames = [x.repeat(3 // step, axis=2) for x in np.split(image, image.shape[2] // step, axis=2)]
    return [Tile(str(index) if len(frames) > 1 else "", frame) for index, frame in enumerate(frames)]


def _planes(planes: np.ndarray) -> list[Tile]:
    """Planes of flags get a colour each, and are first shown together. Others are scaled to their largest value."""
    if planes.dtype != np.uint8:
        return [_amounts(index, plane) for index, plane in enumerate(np.moveaxis(planes, 2, 0))]
    colours = [distinct_colour(index) for index in range(planes.shape[2])]
    tiles = [
        Tile(f"plane {index}", np.array([WELL, colour], np.uint8)[planes[..., index]], colour)
        for index, colour in enumerate(colours)
    ]
    # Where planes overlap, the one with the fewest cells is on top: a ball shows in front of a wall.
    together = np.full((*planes.shape[:2], 3), WELL, np.uint8)
    for index in np.argsort(-planes.sum(axis=(0, 1), dtype=int), kind="stable"):
        together[planes[..., index] == 1] = colours[index]
    return [Tile("all", together), *tiles] if len(tiles) > 1 else tiles


def _amounts(index: int, plane: np.ndarray) -> Tile:
    largest = float(np.abs(plane).max())
    strength = (np.abs(plane) / (largest or 1))[..., None]
    image = strength * np.where(plane[..., None] < 0, RED, BLUE) + (1 - strength) * WELL
    return Tile(f"{index}: max {number(largest)}", image.astype(np.uint8))


def _symbols(symbols: np.ndarray) -> list[Tile]:
    codes, places = np.unique(symbols, return_inverse=True)
    images = np.array([_colour_of(code) for code in codes.tolist()], np.uint8)[places.reshape(symbols.shape)]
    count = symbols.shape[2]
    return [Tile(f"channel {i}" * (count > 1), images[:, :, i], codes=symbols[..., i]) for i in range(count)]


def _colour_of(code: int) -> Colour:
    return distinct_colour(code - 1) if code else WELL


def _vectors(title: str, vectors: Mapping[str, np.ndarray]) -> Panel:
    """A few numbers get a named bar each. Of more, each part gets a chart with a scale of its own."""
    values = np.concatenate(list(vectors.values()))
    if len(values) <= MOST_NAMED_BARS:
        names = [f"{name} {index}".strip() for name, vector in vectors.items() for index in range(len(vector))]
        reach = charts.round_span(np.append(np.abs(values), (0, 1)))[1]
        return charts.bars(title, names, values, (-reach, reach))
    if len(vectors) > MOST_CHARTS:
        vectors = {f"{len(vectors)} parts in a row": values}

    def draw(canvas: Canvas, box: Box) -> None:
        for (name, vector), row in zip(vectors.items(), box.rows(len(vectors), 4), strict=True):
            is_one_hot = np.count_nonzero(vector) == 1 and vector.max() == 1 and len(vector) > 1
            if caption := f"{name} = {vector.argmax()}".strip(" =") if is_one_hot else name:
                canvas.text(caption if name else f"state {caption}", row.x, row.y + 6, 11, MUTED, room=row.width)
            charts.draw_columns(canvas, row.inset(top=16 * bool(caption)), vector, charts.span_with_zero(vector))

    return Panel(title, draw, weight=1.3)
