"""Chooses what to play once a search has ended."""

import numpy as np

from search.records import NO_ACTION, SearchResult


def choose_moves(
    result: SearchResult, rng: np.random.Generator, temperature: float = 1.0, q_margin: float = 0.0
) -> np.ndarray:
    """[B, L] moves: those that the rule settled on, or else drawn with weight count ** (1 / temperature)."""
    choices = result.choices if result.choices is not None else _draw(move_counts(result, q_margin), rng, temperature)
    moves = np.full_like(result.options, NO_ACTION)
    moves[:, 0] = choices
    return np.where((choices == result.visits.shape[1])[:, None], result.options, moves)


def move_counts(result: SearchResult, q_margin: float = 0.0) -> np.ndarray:
    """[B, A + 1] visits of each action and, last, of the option, with no visit counted twice.

    A positive `q_margin` bars each move whose value is more than that below the most visited action's. Where it bars
    the option, the first action keeps all its visits.
    """
    counts = np.column_stack([result.primitive_visits, result.option_visits])
    if q_margin == 0:
        return counts
    visits, values = result.visits, result.action_values
    floor = np.take_along_axis(values, visits.argmax(axis=1)[:, None], axis=1) - q_margin
    option_counts = np.where(result.option_values[:, None] >= floor, counts[:, -1:], 0)
    rest_counts = np.where(option_counts > 0, counts[:, :-1], visits)
    rest_totals = visits * values - (visits - rest_counts) * result.option_values[:, None]
    return np.column_stack([np.where(rest_totals >= floor * rest_counts, rest_counts, 0), option_counts])


def _draw(counts: np.ndarray, rng: np.random.Generator, temperature: float) -> np.ndarray:
    if temperature == 0:
        return counts.argmax(axis=1)
    weights = ((counts / counts.max(axis=1, keepdims=True)) ** (1 / temperature)).cumsum(axis=1)
    return (weights <= rng.random((len(counts), 1)) * weights[:, -1:]).sum(axis=1)
