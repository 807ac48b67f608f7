"""What goes into a search and what comes out. B trees, A actions, options of up to L actions.

A move is a row of L int32: one action or an option's actions, then NO_ACTION.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

NO_ACTION = -1  # an unused slot of a move


class Prediction(NamedTuple):
    """The model's view of B states."""

    states: np.ndarray  # [B, ...] of any type; the search only hands them back
    rewards: np.ndarray  # [B]; of the whole move that led here, discounted within it; ignored at the root
    values: np.ndarray  # [B]
    policy_logits: np.ndarray  # [B, A]
    option_logits: np.ndarray | None = None  # [B, L - 1, A + 1]; for an option's 2nd to Lth action, stop last


Model = Callable[[np.ndarray, np.ndarray], Prediction]  # states [B, ...], moves [B, L] -> where they lead


def check_common(rules: Any) -> None:
    if not (rules.simulations >= 1 and rules.min_value_range > 0 and 0 < rules.gamma <= 1):
        raise ValueError("simulations and min_value_range must be positive, and gamma in (0, 1]")
    if not 0 <= rules.depth_trust <= 1:
        raise ValueError("depth_trust must be in [0, 1]")


@dataclass(frozen=True)
class Noise:
    """Exploration at the root. Gumbel search needs only `rng`; pUCT mixes Dirichlet and Beta noise into its priors."""

    rng: np.random.Generator
    share: float = 0.25
    alpha: float = 0.3


@dataclass(frozen=True)
class SearchResult:
    visits: np.ndarray  # [B, A] int32; the option's count under its first action
    action_values: np.ndarray  # [B, A]; scaled as in selection, 0 or completed where unvisited
    options: np.ndarray  # [B, L] int32; the root's option, all NO_ACTION if it has none
    option_visits: np.ndarray  # [B] int32
    option_values: np.ndarray  # [B]; scaled likewise
    values: np.ndarray  # [B]; the search's estimate of the root's value
    depths: np.ndarray  # [B] int32; steps from the root to the deepest node
    policy: np.ndarray  # [B, A]; the target of the policy head
    choices: np.ndarray | None = None  # [B]; an action, or A for the option, if the rule itself settles the move

    @property
    def has_option(self) -> np.ndarray:
        return self.options[:, 0] != NO_ACTION

    @property
    def primitive_visits(self) -> np.ndarray:
        """[B, A]; `visits` without those of the option."""
        starts_option = self.options[:, :1] == np.arange(self.visits.shape[1])
        return self.visits - starts_option * self.option_visits[:, None]
