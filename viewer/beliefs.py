"""Where the agent believes that it is, and that the goal is, drawn over the maze's map."""

from collections.abc import Mapping

import numpy as np

from viewer.canvas import Canvas
from viewer.theme import BACKGROUND, BLUE, GOAL, blend

PLACES = ("position_belief", "goal_belief")
FAINTEST = 0.02  # a smaller probability is not drawn


def map_beliefs(views: Mapping[str, np.ndarray], shape: tuple[int, int]) -> dict[str, np.ndarray]:
    """The views that fit a map of [rows, columns] cells. Those of places come in that shape."""
    beliefs = {
        name: views[name].reshape(shape) for name in PLACES if np.shape(views.get(name, ())) == (np.prod(shape),)
    }
    if "position_belief" in beliefs and np.ndim(views.get("heading_belief", 0)) == 1:
        beliefs["heading_belief"] = views["heading_belief"]
    return {name: np.nan_to_num(belief) for name, belief in beliefs.items()}


def tint_floor(floor: np.ndarray, beliefs: Mapping[str, np.ndarray]) -> np.ndarray:
    """[rows, columns, 3] colours, the bluer the likelier the agent holds it that it stands there."""
    share = 0.8 * np.sqrt(beliefs.get("position_belief", np.zeros(floor.shape[:2])))[..., None]
    return floor + share * (np.array(BLUE) - floor)


def draw_beliefs(canvas: Canvas, beliefs: Mapping[str, np.ndarray], corner: np.ndarray, cell: float) -> None:
    """A ring for each likely goal, whose area is its probability, and a fan of headings in the likeliest cell."""
    goal = beliefs.get("goal_belief", np.zeros((0, 0)))
    for row, column in np.argwhere(goal >= FAINTEST).tolist():
        strength = float(np.sqrt(goal[row, column]))
        centre = corner + (np.array([column, row]) + 0.5) * cell
        canvas.ring(centre, max(cell * 0.45, 4) * strength, blend(BACKGROUND, GOAL, 0.5 + strength / 2), 1.5)
    if "heading_belief" in beliefs:
        position, headings = beliefs["position_belief"], beliefs["heading_belief"]
        row, column = divmod(int(position.argmax()), position.shape[1])
        centre = corner + (np.array([column, row]) + 0.5) * cell
        for index in np.flatnonzero(headings >= FAINTEST):  # from east towards south
            angles = 2 * np.pi * (index + np.linspace(0, 1, 4)) / len(headings)
            arc = np.stack([np.cos(angles), np.sin(angles)], axis=1) * cell * 0.6 * np.sqrt(headings[index])
            canvas.polygon([centre, *(centre + arc)], blend(BLUE, (255, 255, 255), 0.6))
