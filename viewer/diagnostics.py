"""Plain records of what an agent thought during one step: players write them, the viewer draws them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class UnrealDiagnostics:
    """`views` holds what the run's auxiliary tasks offer, and nothing of those that it lacks.

    pixel_change, pixel_q   [M, M]        what the action changed, and its Q-value
    reward_prediction       [3]           probabilities of a zero, positive and negative reward
    predictions             [A, H, W, C]  the next frame, change, thumbnail or features after each action, in [0, 1]
    prediction_truth        [H, W, C]     what came, likewise
    surprise                []            the summed squared error of the taken action's prediction
    surprise_q              [A]
    NAME_bonus              []            an intrinsic reward, with its weight
    NAME_belief             any           a label's predicted numbers, or the probability of each of its classes

    Any other view is drawn by its shape: [] as a trace, [N] as bars, [H, W] as a heat map and
    [H, W, C] as a picture.
    """

    policy: np.ndarray  # [A]
    value: float
    views: Mapping[str, np.ndarray]


@dataclass(frozen=True)
class TreeView:
    """The N visited nodes of a finished search. Node 0 is the root; parents precede children."""

    parents: np.ndarray  # [N] int; -1 for the root
    actions: np.ndarray  # [N] int; the edge from the parent
    visits: np.ndarray  # [N] int
    evaluated: np.ndarray  # [N] bool; false where options only jumped over the node
    option_ends: np.ndarray  # [N] int; where the node's option edge leads, -1 if nowhere visited


@dataclass(frozen=True)
class OptionZeroDiagnostics:
    """The decision to which this step belongs."""

    move: tuple[int, ...]  # one action, or an option
    position: int  # this step's place in the move, from 0
    option: tuple[int, ...]  # the root's option, played or not; empty if it had none
    option_rows: np.ndarray  # [L, A + 1]; the policy, then the option head's rows; stop is last
    primitive_visits: np.ndarray  # [A]; without those of the option
    option_visits: int
    value: float  # of the search
    tree: TreeView


Diagnostics = UnrealDiagnostics | OptionZeroDiagnostics


def read_diagnostics(fields: Mapping[str, Any]) -> Diagnostics:
    """From what Player.diagnostics returns."""
    if "tree" in fields:
        return OptionZeroDiagnostics(**{**fields, "tree": TreeView(**fields["tree"])})
    return UnrealDiagnostics(**fields)
