"""What goes into a search and what comes out. B trees, A actions, options of up to L actions.

A move is a row of L int32: one action or an option's actions, then NO_ACTION.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

NO_ACTION = -1


class Prediction(NamedTuple):
    """The model's view of B states."""

    states: np.ndarray  # [B, ...] of any type; the search only hands them back
    rewards: np.ndarray  # [B]; of the whole move that led here, discounted within it; ignored at the root
    values: np.ndarray  # [B]
    policy_logits: np.ndarray  # [B, A]
    option_logits: np.ndarray | None = None  # [B, L - 1, A + 1]; for an option's 2nd to Lth action, stop last


Model = Callable[[np.ndarray, np.ndarray], Prediction]  # states [B, ...], moves [B, L] -> where they lead


@dataclass(frozen=True)
class SearchRules:
    """The defaults are the authors' rules for Atari."""

    simulations: int = 50
    gamma: float = 0.997
    q_frame: str = "parent"  # or "root"; see kernels.scaled_value
    min_value_range: float = 0.01  # with the root frame only
    unvisited: str = "sibling_mean"  # or "pessimistic"; see kernels.unvisited_value

    def __post_init__(self) -> None:
        if self.q_frame not in ("parent", "root"):
            raise ValueError(f"q_frame must be parent or root, not {self.q_frame!r}")
        if self.unvisited not in ("sibling_mean", "pessimistic"):
            raise ValueError(f"unvisited must be sibling_mean or pessimistic, not {self.unvisited!r}")
        if not (self.simulations >= 1 and 0 < self.gamma <= 1 and self.min_value_range > 0):
            raise ValueError("simulations and min_value_range must be positive, and gamma in (0, 1]")


@dataclass(frozen=True)
class Noise:
    """Dirichlet noise on the root's priors, and Beta noise on its option's."""

    rng: np.random.Generator
    share: float = 0.25
    alpha: float = 0.3


@dataclass(frozen=True)
class SearchResult:
    visits: np.ndarray  # [B, A] int32; the option's count under its first action
    action_values: np.ndarray  # [B, A]; scaled as in selection, 0 where unvisited
    options: np.ndarray  # [B, L] int32; the root's option, all NO_ACTION if it has none
    option_visits: np.ndarray  # [B] int32
    option_values: np.ndarray  # [B]; scaled likewise
    values: np.ndarray  # [B]; the mean return through the root
    depths: np.ndarray  # [B] int32; steps from the root to the deepest node

    @property
    def has_option(self) -> np.ndarray:
        return self.options[:, 0] != NO_ACTION

    @property
    def policy(self) -> np.ndarray:
        """[B, A]; the target of the policy head."""
        return self.visits / self.visits.sum(axis=1, keepdims=True)

    @property
    def primitive_visits(self) -> np.ndarray:
        """[B, A]; `visits` without those of the option."""
        starts_option = self.options[:, :1] == np.arange(self.visits.shape[1])
        return self.visits - starts_option * self.option_visits[:, None]
