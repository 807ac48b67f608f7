"""Colours the rooms of a floor plan and hangs its pictures."""

import cv2
import numpy as np

from environment.maze.plan import FloorPlan
from environment.maze.textures import PICTURE_COUNT, ZONE_COUNT
from environment.maze.world import DECOR, NO_PICTURE, NOISE_SCREEN

_PICTURES_PER_WALL = 0.15  # about as many as in DeepMind Lab's levels


def decorate(plan: FloorPlan, noise_screen: bool) -> np.ndarray:
    """[R, C] DECOR. It depends on the walls alone, so a maze looks the same in every run."""
    random = np.random.RandomState(np.count_nonzero(plan.walls))
    decor = np.zeros(plan.open_cells.shape, DECOR)
    rooms = number_rooms(plan)
    decor["zone"] = np.where(rooms, 1 + (rooms - 1) % (ZONE_COUNT - 1), 0)

    sides = plan.walled_sides()
    decor["side"] = (sides * (1 + random.random_sample(sides.shape))).argmax(axis=-1)
    walled_cells = np.flatnonzero(sides.any(axis=-1))
    hung = random.permutation(walled_cells)[: round(_PICTURES_PER_WALL * np.count_nonzero(sides))]
    decor["picture"] = NO_PICTURE
    decor["picture"].flat[hung] = np.arange(len(hung)) % PICTURE_COUNT

    if noise_screen:
        decor["picture"].flat[screen_cell(plan)] = NOISE_SCREEN
    return decor


def screen_cell(plan: FloorPlan) -> int:
    """Where the noise screen hangs, as row * columns + column: as near the middle as there is a wall."""
    walled = plan.walled_sides().any(axis=-1)
    rows, columns = np.nonzero(walled)
    off_centre = (2 * rows + 1 - walled.shape[0]) ** 2 + (2 * columns + 1 - walled.shape[1]) ** 2
    return int(np.flatnonzero(walled)[off_centre.argmin()])


def number_rooms(plan: FloorPlan) -> np.ndarray:
    """[R, C]: the room that each cell is in, from 1, or 0 in a corridor."""
    # This algorithm numbers the rooms in reading order, whatever OpenCV's default may be.
    posts = cv2.connectedComponentsWithAlgorithm(plan.room_posts.astype(np.uint8), 8, cv2.CV_32S, cv2.CCL_SAUF)[1]
    return np.maximum.reduce([posts[:-1, :-1], posts[:-1, 1:], posts[1:, :-1], posts[1:, 1:]])
