"""The numeric entries of Gymnasium's `info`, as labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from environment.simulators.simulator import Incompatible
from environment.spec import Label


def offered_labels(env: Env, infos: Sequence[Mapping[str, Any]]) -> dict[str, Label]:
    """The entries of the first `infos`, and those that the environment declares in an attribute `label_spaces`."""
    offered = {}
    for info in infos:
        for name, value in info.items():
            if isinstance(value, int | float | np.generic | np.ndarray | tuple | list) and _is_numeric(value):
                offered[str(name)] = Label(np.shape(value), 2 if np.asarray(value).dtype == bool else 0)
    declared = env.get_wrapper_attr("label_spaces") if env.has_wrapper_attr("label_spaces") else {}
    for name, space in declared.items():
        offered[name] = Label(space.shape, int(space.start + space.n) if isinstance(space, spaces.Discrete) else 0)
    return offered


def label_value(name: str, label: Label, value: Any) -> np.ndarray:
    fits = _is_numeric(value) and np.shape(value) == label.shape and np.isfinite(value).all()
    if not fits or (label.classes and not np.isin(value, np.arange(label.classes)).all()):
        kind = f"classes below {label.classes}" if label.classes else "finite numbers"
        raise Incompatible(f"info[{name!r}] is {value!r:.60}, but the label holds {kind} of the shape {label.shape}")
    return np.array(value, label.dtype)


def _is_numeric(value: Any) -> bool:
    try:
        return np.asarray(value).dtype.kind in "biuf"
    except ValueError:  # a ragged list
        return False
