"""Carries what exists only in the trainer's interpreter to a host: a lambda, a notebook's class, a registration."""

import functools
import pickle
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cloudpickle

from environment.simulators.protocol import Blueprint
from errors import UserError


def packed(blueprint: Blueprint) -> Blueprint:
    """The same blueprint, in a form that any pickle can send."""
    options = blueprint.options
    registry = getattr(sys.modules.get("gymnasium"), "registry", {})
    registrations = {name: one for name, one in registry.items() if options.env_function or name == options.env_name}
    if options.env_function:
        options = replace(options, env_function=snapshot(options.env_function))
    return replace(blueprint, options=options, registrations=_by_value(registrations))


def snapshot(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with the values that it refers to at this moment, whatever becomes of them later."""
    return functools.partial(_call, _by_value(function))


def _call(function: bytes, /, **kwargs: Any) -> Any:
    """Unpacks afresh each time, so that the environments of one host share nothing that the function holds."""
    return pickle.loads(function)(**kwargs)


def _by_value(thing: object) -> bytes:
    try:
        return cloudpickle.dumps(thing)
    except (TypeError, pickle.PicklingError) as error:
        raise UserError(
            f"environments run in other processes, and what makes this one cannot be sent there ({error}); "
            "let it create all that it needs itself"
        ) from None
