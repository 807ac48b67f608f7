"""The last few decisions of each game, as the encoder sees them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec
from model.optionzero.batch import ObservationHistory
from search import NO_ACTION


def move_codes(moves: np.ndarray, action_count: int) -> np.ndarray:
    """[..., L] moves to [...] codes: action / A, 1 for any option, and 0 for no move."""
    is_option = (moves[..., 1:2] != NO_ACTION).any(axis=-1)
    return np.where(is_option, 1, moves[..., 0].clip(0) / action_count).astype(np.float32)


def blank_history(spec: EnvironmentSpec, count: int, length: int) -> ObservationHistory:
    """Before an episode's first decision."""
    parts = {name: np.zeros((count, length, *part.shape), part.dtype) for name, part in spec.observations.items()}
    return ObservationHistory(parts, np.zeros((count, length), np.float32))


def history_inputs(spec: EnvironmentSpec, count: int | None, length: int) -> ObservationHistory:
    parts = {name: tf.TensorSpec([count, length, *part.shape], part.dtype) for name, part in spec.observations.items()}
    return ObservationHistory(parts, tf.TensorSpec([count, length], tf.float32))


def pushed(
    history: ObservationHistory, newest: ObservationHistory, concatenate: Callable[..., Any] = np.concatenate
) -> ObservationHistory:
    """Drops the oldest decision for `newest`, which has no history axis. In a graph, pass tf.concat."""
    return tf.nest.map_structure(lambda old, new: concatenate([old[:, 1:], new[:, None]], 1), history, newest)


def rows_of(history: ObservationHistory, games: np.ndarray) -> ObservationHistory:
    return tf.nest.map_structure(lambda array: array[games], history)
