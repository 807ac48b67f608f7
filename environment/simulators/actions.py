"""A Gymnasium action space as a list of choices, and its masks."""

import copy
import itertools
import math
from typing import Any

import numpy as np
from gymnasium import spaces

from environment.simulators.simulator import Incompatible
from errors import UserError

MOST_COMBINATIONS = 256  # of a MultiDiscrete or MultiBinary space; each becomes one action


class Actions:
    def __init__(self, space: spaces.Space) -> None:
        self._space = space
        choices = _choices(space)
        self._sizes = [len(choice) for choice in choices]
        if isinstance(space, spaces.Discrete):
            self.values: list[Any] = list(choices[0])
        elif (count := math.prod(self._sizes)) > MOST_COMBINATIONS:
            raise UserError(
                f"it has {count:,} combinations of actions, and the limit is {MOST_COMBINATIONS}; "
                "wrap it to offer a Discrete choice of the useful ones"
            )
        else:
            self.values = [np.array(one, space.dtype).reshape(space.shape or ()) for one in itertools.product(*choices)]
        # [A, dimensions]: the entries of a mask by dimension, all of which an action needs.
        self._entries = np.array(list(np.ndindex(*self._sizes))) + np.cumsum(self._sizes) - self._sizes
        self.mask_sizes = (sum(self._sizes), len(self.values))

    def value(self, action: int) -> Any:
        """What to pass to the environment, which is free to change it."""
        return copy.copy(self.values[action])

    def legal(self, mask: Any) -> np.ndarray:
        """[A] bool, from the masks of each dimension one after another, or from a mask of every combination."""
        is_nested = isinstance(mask, tuple | list) and len(mask) > 0 and np.ndim(mask[0]) > 0
        flags = np.concatenate([self._newest(one) for one in mask]) if is_nested else self._newest(mask)
        if len(flags) not in self.mask_sizes or not ((flags == 0) | (flags == 1)).all():
            raise Incompatible(
                f"its action mask is {mask!r:.80}, but {self._space} needs {self.mask_sizes[0]} zeros and ones; "
                "--observation action_mask=omit ignores it"
            )
        return (flags[self._entries] == 1).all(axis=1) if len(flags) == self.mask_sizes[0] else flags == 1

    def _newest(self, mask: Any) -> np.ndarray:
        """Flat. A wrapper that stacks observations stacks their masks too."""
        array = np.asarray(mask)
        return array[-1] if array.ndim == 2 and array.shape[1] in self.mask_sizes else array.ravel()


def _choices(space: spaces.Space) -> list[range]:
    """The values of each dimension."""
    if isinstance(space, spaces.Discrete):
        return [range(int(space.start), int(space.start + space.n))]
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    if isinstance(space, spaces.MultiDiscrete):
        return [range(start, start + n) for start, n in zip(space.start.flat, space.nvec.flat, strict=True)]
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    is_continuous = any(isinstance(part, spaces.Box) for part in parts)
    kind = "continuous actions" if is_continuous else f"a {type(space).__name__} of actions"
    raise UserError(f"it has {kind}, and the agents need discrete ones (Discrete, MultiDiscrete, MultiBinary)")
