"""One player's motion and rewards, as in DeepMind Lab at 60 frames a second and four frames a step."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from environment.maze.world import CELL, GROWS_APPLE, HAS_APPLE, HAS_GOAL, IS_SPAWN, scramble, tile_at, tile_edge

ACTION_NAMES = ("look left", "look right", "strafe left", "strafe right", "forward", "back")
_TURNS = (-1, 1, 0, 0, 0, 0)
_RIGHTWARD = (0, 0, -1, 1, 0, 0)
_FORWARD = (0, 0, 0, 0, 1, -1)

APPLE_REWARD, GOAL_REWARD = 1, 10
FRAMES_PER_STEP = 4
TURN = math.radians(8.448)  # per step
HALF_WIDTH = 15.0  # of the player's box
_FRAME_SECONDS = 0.016
_TOP_SPEED, _ACCELERATION, _FRICTION, _STOP_SPEED = 320.0, 10.0, 6.0, 100.0
_REACH_X, _REACH_Y = 47.0, 36.0  # under half a cell, so only the player's own cell can be in reach
_CLEARANCE = 0.125  # left between the player and a wall, so that sliding along it catches on nothing


@register_jitable
def act(player: Any, action: int, walls: np.ndarray, contents: np.ndarray) -> tuple[int, int]:
    """Plays one step and returns the goals and apples taken."""
    player.heading = (player.heading + _TURNS[action] * TURN) % math.tau
    cos, sin = math.cos(player.heading), math.sin(player.heading)
    wish_x = _FORWARD[action] * cos - _RIGHTWARD[action] * sin
    wish_y = _FORWARD[action] * sin + _RIGHTWARD[action] * cos
    apples = 0
    for _ in range(FRAMES_PER_STEP):
        _accelerate(player, wish_x, wish_y)
        player.x, player.velocity_x = _slide(player.x, player.velocity_x, player.y, walls, 1)
        player.y, player.velocity_y = _slide(player.y, player.velocity_y, player.x, walls, 0)
        row, column = int(player.y / CELL), int(player.x / CELL)
        if abs(player.x - (column + 0.5) * CELL) < _REACH_X and abs(player.y - (row + 0.5) * CELL) < _REACH_Y:
            if contents[row, column] & HAS_GOAL:
                player.goal_found = True
                respawn(player, contents)
                return 1, apples
            if contents[row, column] & HAS_APPLE:
                contents[row, column] -= HAS_APPLE
                apples += 1
    return 0, apples


@register_jitable
def respawn(player: Any, contents: np.ndarray) -> None:
    """Puts the player at rest on a random spawn, facing anywhere, and brings back the apples."""
    player.random += 2
    player.heading = scramble(player.random) / 2**32 * math.tau
    player.velocity_x = player.velocity_y = 0.0
    spawns_to_skip = scramble(player.random + 1) % player.spawn_count
    for row in range(contents.shape[0]):
        for column in range(contents.shape[1]):
            if contents[row, column] & GROWS_APPLE:
                contents[row, column] |= HAS_APPLE
            if contents[row, column] & IS_SPAWN:
                if spawns_to_skip == 0:
                    player.x, player.y = (column + 0.5) * CELL, (row + 0.5) * CELL
                spawns_to_skip -= 1


@register_jitable
def _accelerate(player: Any, wish_x: float, wish_y: float) -> None:
    speed = math.sqrt(player.velocity_x * player.velocity_x + player.velocity_y * player.velocity_y)
    loss = _FRICTION * max(speed, _STOP_SPEED) * _FRAME_SECONDS
    kept = 1 - loss / speed if speed > loss else 0.0
    shortfall = _TOP_SPEED - kept * (player.velocity_x * wish_x + player.velocity_y * wish_y)
    gain = min(max(shortfall, 0.0), _ACCELERATION * _TOP_SPEED * _FRAME_SECONDS)
    player.velocity_x = kept * player.velocity_x + gain * wish_x
    player.velocity_y = kept * player.velocity_y + gain * wish_y


@register_jitable
def _slide(position: float, velocity: float, across: float, walls: np.ndarray, axis: int) -> tuple[float, float]:
    """One frame's move along an axis of `walls`. A wall takes away the velocity along that axis only."""
    direction = 1 if velocity > 0 else -1
    target = position + velocity * _FRAME_SECONDS
    for tile in range(tile_at(position), tile_at(target + direction * HALF_WIDTH) + direction, direction):
        for beside in range(tile_at(across - HALF_WIDTH), tile_at(across + HALF_WIDTH) + 1):
            if walls[beside, tile] if axis else walls[tile, beside]:
                return tile_edge(tile, direction) - direction * (HALF_WIDTH + _CLEARANCE), 0.0
    return target, velocity
