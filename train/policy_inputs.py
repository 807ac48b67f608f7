"""Checks what a caller hands to a policy, and copies it into the arrays that a network takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from config.flags import Flag
from environment.spec import EnvironmentSpec, Kind, Part
from errors import UserError

_RAW = "policy.wrap(env) gives a Gymnasium environment's observations in this form"


def checked_count(count: Any) -> int:
    try:
        return int(Flag(1, "", low=1, high=2**20).check(count))
    except ValueError as error:
        raise UserError(f"count={count!r:.40}: {error}") from None


def checked_observations(spec: EnvironmentSpec, observations: Any) -> np.ndarray:
    """[B, ...], as the project's environments return them."""
    parts = {name: _checked_part(spec, name, value) for name, value in _by_part(spec, observations).items()}
    counts = {name: len(part) for name, part in parts.items()}
    if len(set(counts.values())) > 1:
        raise UserError(f"the parts of the observations have batches of different sizes: {counts}")
    batch = np.empty((max(counts.values()), *spec.observation_shape), spec.observation_dtype)
    for name, view in spec.split(batch).items():
        view[:] = parts[name]
    if (legal := spec.legal_actions(batch)) is not None and not legal.any(axis=1).all():
        raise UserError(f"observations[{spec.action_mask!r}] allows no action in row {legal.any(axis=1).argmin()}")
    return batch


def checked_state(state: Any, initial: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`initial` is the state that starts an episode, for as many environments as there are observations."""
    if not isinstance(state, Mapping) or state.keys() != initial.keys():
        given = (
            f"one of {', '.join(map(str, state)) or 'nothing'}" if isinstance(state, Mapping) else type(state).__name__
        )
        raise UserError(
            f"state must be a dict of {', '.join(initial)}, not {given}; "
            "pass policy.initial_state(count) at first, and then the .state of the last step"
        )
    return {name: checked_like(f"state[{name!r}]", state[name], like) for name, like in initial.items()}


def checked_like(name: str, value: Any, like: np.ndarray) -> np.ndarray:
    """With the shape and type of `like`, whose first axis is the batch."""
    array = _numbers(name, value)
    if array.shape != like.shape:
        raise UserError(
            f"{name} has the shape {list(array.shape)}, but {len(like)} observations need {list(like.shape)}"
        )
    return _cast(name, array, like.dtype)


def _by_part(spec: EnvironmentSpec, observations: Any) -> dict[str, Any]:
    """From an array, an array of records, a dict of arrays, or a list of single observations."""
    if isinstance(observations, list | tuple) and observations and all(map(_fields, observations)):
        singles = [_by_part(spec, single) for single in observations]
        return {name: [single[name] for single in singles] for name in spec.observations}
    fields = _fields(observations)
    if not fields and len(spec.observations) == 1:
        return dict.fromkeys(spec.observations, observations)
    if set(fields) != spec.observations.keys():
        given = f"have the parts {', '.join(map(str, fields))}" if fields else "have no named parts"
        wanted = ", ".join(f"{name} ({part.summary()})" for name, part in spec.observations.items())
        raise UserError(f"the observations {given}, but this agent takes {wanted}; {_RAW}")
    return {name: observations[name] for name in spec.observations}


def _fields(observation: Any) -> list[Any]:
    if isinstance(observation, Mapping):
        return list(observation)
    return list(observation.dtype.names or ()) if isinstance(observation, np.ndarray | np.void) else []


def _checked_part(spec: EnvironmentSpec, key: str, value: Any) -> np.ndarray:
    part, name = spec.observations[key], f"observations[{key!r}]" if len(spec.observations) > 1 else "observations"
    array = _numbers(name, value)
    if array.shape[1:] != part.shape or not len(array):
        cure = "for one observation, pass [observation]" if array.shape == part.shape else _RAW
        raise UserError(
            f"{name} has the shape {list(array.shape)}, but this agent takes [B, {', '.join(map(str, part.shape))}]: "
            f"{part.summary()} for each of B environments" + f"; {cure}" * bool(array.size)
        )
    if part.kind == Kind.PICTURE and array.dtype.kind not in "iu":  # floats from 0 to 1 would arrive black
        raise UserError(f"{name} is {array.dtype}, but this agent takes pictures as uint8, from 0 to 255; {_RAW}")
    if (most := _largest_code(part)) is not None and not 0 <= array.min() <= array.max() <= most:
        raise UserError(f"{name} runs from {array.min():g} to {array.max():g}, but this agent takes 0 to {most}")
    return _cast(name, array, np.dtype(part.dtype))


def _largest_code(part: Part) -> int | None:
    if part.kind == Kind.SYMBOLS:
        return part.symbol_count - 1
    return None if part.dtype != "uint8" else 1 if part.in_unit_range else 255


def _numbers(name: str, value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"{name} is not one array of numbers ({error})") from None
    if array.dtype.kind not in "biuf":
        raise UserError(f"{name} must hold numbers, not {value!r:.60}")
    return array


def _cast(name: str, array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """A copy. Floats may lose precision, and nothing else may change."""
    with np.errstate(all="ignore"):
        cast = array.astype(dtype, order="C")
    is_wrong = ~np.isfinite(cast) if dtype.kind == "f" else cast != array
    if is_wrong.any():
        raise UserError(f"{name} holds {array[is_wrong][0]}, which is no {'finite ' * (dtype.kind == 'f')}{dtype}")
    return cast
