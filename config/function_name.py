"""Names a function that makes an environment, so that two that differ never share a run folder."""

import dis
import functools
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_BOOKKEEPING = {"__doc__", "__firstlineno__", "__annotations__", "__annotate_func__", "__slotnames__", "_abc_impl"}


def function_name(function: Any) -> str:
    """DIGEST.NAME, which is the same in every process that defines the function alike.

    The digest covers its code and all that this refers to, as far as a script or a notebook defines it.
    What can be imported counts by its name alone, like an environment's ID.
    """
    digest = hashlib.sha256("\0".join(_describe(function, {})).encode(errors="replace")).hexdigest()[:8]
    inner = function.func if isinstance(function, functools.partial) else function
    return f"{digest}.{getattr(inner, '__name__', type(inner).__name__).strip('<>')}"


def _describe(thing: Any, met: dict[int, tuple[int, Any]]) -> Iterator[str]:
    """`met` numbers the things that have been described, by their id, and keeps them alive so that no id recurs."""
    if id(thing) in met:
        yield f"as {met[id(thing)][0]}"
        return
    yield type(thing).__name__
    if isinstance(thing, str | bytes | int | float | complex | np.generic | np.dtype | range | types.NoneType):
        yield repr(thing)
    elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield from (str(thing.shape), str(thing.dtype), hashlib.sha256(thing.tobytes()).hexdigest())
    elif isinstance(thing, set | frozenset):
        yield from sorted("\0".join(_describe(member, dict(met))) for member in thing)
    elif isinstance(thing, types.ModuleType):
        yield thing.__name__
    elif _can_be_imported(thing):
        yield f"{thing.__module__}.{thing.__qualname__}"
    else:
        if not isinstance(thing, tuple):  # whether two equal tuples are one object is up to the compiler
            met[id(thing)] = len(met), thing
        for member in _members(thing):
            yield from _describe(member, met)
        yield "end"


def _can_be_imported(thing: Any) -> bool:
    module, name = getattr(thing, "__module__", None), getattr(thing, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)) or module == "__main__":
        return False
    found: Any = sys.modules.get(module)
    for word in name.split("."):
        found = getattr(found, word, None)
    return found is thing


def _members(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, Mapping):
        return list(thing.items())
    if isinstance(thing, types.CodeType):  # without its file and lines, which differ between two starts of a notebook
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, types.FunctionType):
        used = {name: thing.__globals__[name] for name in _globals_read(thing.__code__) if name in thing.__globals__}
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, thing.__closure__, used]
    if isinstance(thing, type):
        return [thing.__bases__, {name: value for name, value in vars(thing).items() if name not in _BOOKKEEPING}]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, types.MethodType):
        return [thing.__func__, thing.__self__]
    try:
        return [thing.cell_contents] if isinstance(thing, types.CellType) else _as_pickled(thing)
    except Exception:  # an empty cell, or what cannot be sent to a simulator's process either
        return []


def _as_pickled(thing: Any) -> list[Any]:
    reduced = thing.__reduce_ex__(4)
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _globals_read(code: types.CodeType) -> list[str]:
    """Not co_names, which also has the names of attributes."""
    own = [one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return own + [name for constant in inner for name in _globals_read(constant)]
