"""The syntax of --env_kwargs and --env_wrappers. Values are literals; nothing that the user types is run as code."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from errors import UserError

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|.""", re.DOTALL)  # a quoted string, or one character
_KEYWORD = re.compile(r"(\w+)\s*=(.*)", re.DOTALL)
_CALL = re.compile(r"(\w+(?:[.:]\w+)+)\s*(?:\((.*)\))?", re.DOTALL)


class WrapperCall(NamedTuple):
    path: str  # module.Name
    args: list[Any]
    kwargs: dict[str, Any]


def parse_kwargs(text: str) -> dict[str, Any]:
    """From 'size=8, map_name=8x8' or '{"size": 8}'."""
    args, kwargs = _arguments(text, "--env_kwargs")
    if len(args) == 1 and isinstance(args[0], dict) and all(isinstance(key, str) for key in args[0]):
        return args[0] | kwargs
    if args:
        raise UserError(f"--env_kwargs: {args[0]!r} has no name; write 'size=8, walls=True' or a JSON object")
    return kwargs


def parse_wrappers(text: str) -> list[WrapperCall]:
    """From 'my_module.Mine, gymnasium.wrappers.FrameStackObservation(4)'."""
    calls = []
    for item in _items(text, "--env_wrappers"):
        if not (call := _CALL.fullmatch(item)):
            raise UserError(
                f"--env_wrappers: {item!r} is no dotted path; write my_module.Mine, or "
                "gymnasium.wrappers.FrameStackObservation(stack_size=4)"
            )
        calls.append(WrapperCall(call[1].replace(":", "."), *_arguments(call[2] or "", "--env_wrappers")))
    return calls


def _arguments(text: str, flag: str) -> tuple[list[Any], dict[str, Any]]:
    args, kwargs = [], {}
    for item in _items(text, flag):
        if not (keyword := _KEYWORD.fullmatch(item)):
            args.append(_value(item, flag))
        elif keyword[1] in kwargs:
            raise UserError(f"{flag} gives {keyword[1]} twice")
        else:
            kwargs[keyword[1]] = _value(keyword[2].strip(), flag)
    return args, kwargs


def _value(text: str, flag: str) -> Any:
    """A literal of JSON or Python, or else a word without its quotes."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return parse(text)
    if not text or re.search(r"""[][(){}'"=]""", text):
        raise UserError(f"{flag}: cannot read the value {text!r}; put commas between arguments, and quotes round text")
    return text


def _items(text: str, flag: str) -> Iterator[str]:
    """Splits at the commas that are outside brackets and quotes."""
    depth, item = 0, ""
    for token in [*_TOKEN.findall(text), ","]:
        depth += (token in "([{") - (token in ")]}")
        if token != "," or depth:
            item += token
        else:
            if item.strip():
                yield item.strip()
            item = ""
    if depth:
        raise UserError(f"{flag}: the brackets of {text!r} do not match")
