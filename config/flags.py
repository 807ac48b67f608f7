"""Turns dataclass fields into command-line flags, and typed words back into values."""

import dataclasses
import difflib
import inspect
import json
import math
import os
import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from absl import flags as absl_flags

from errors import UserError

Values = dict[str, Any]
DERIVED = ("level_text", "env_profile", "env_function")  # kept among the flags, but never typed


@dataclasses.dataclass(frozen=True)
class Flag:
    """One flag's default, help and range, and the parser of its values."""

    default: Any
    help: str
    low: float = -math.inf
    high: float = math.inf
    above: float = -math.inf
    choices: tuple[str, ...] = ()
    when: Callable[[Any], Any] | None = None  # whether it has an effect, given an object with every flag of the run
    meaning: Callable[[Any], Any] | None = None  # from that object, where several of its values may act alike
    before: Any = None  # its value in older runs, if not the default; or a function of their stored values
    also_takes: type | None = None  # dict or list, for a text that Python and study files may give as one

    def check(self, value: object) -> Any:
        """A Python value, held to the same rules as a typed word."""
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        elif self.also_takes is dict and isinstance(value, Mapping):
            try:
                value = json.dumps(dict(value), sort_keys=True) if value else ""
            except TypeError:
                raise ValueError("is stored with the run, so it holds only numbers, text, lists and dicts") from None
        elif self.also_takes is list and isinstance(value, list | tuple) and all(isinstance(x, str) for x in value):
            value = ",".join(value)
        if isinstance(self.default, str) and not isinstance(value, str):
            raise ValueError(f"must be text, not {type(value).__name__}")
        return self.parse(str(value))

    def parse(self, text: str) -> Any:
        if isinstance(self.default, bool):
            if text.lower() not in ("true", "t", "1", "false", "f", "0"):
                raise ValueError("must be true or false")
            return text.lower() in ("true", "t", "1")
        if isinstance(self.default, str):
            if self.choices and text not in self.choices:
                raise ValueError(f"must be one of {', '.join(self.choices)}")
            return text
        return self._parse_number(text)

    def _parse_number(self, text: str) -> float:
        try:
            number = Decimal(text)  # exact, so that 2e7 is a whole number and a long seed survives
        except InvalidOperation:
            raise ValueError("must be a number") from None
        if not number.is_finite() or not math.isfinite(number):
            raise ValueError("must be a finite number")
        if isinstance(self.default, int) and number != int(number):
            raise ValueError("must be a whole number")
        value: float = type(self.default)(number)
        if value <= self.above:
            raise ValueError(f"must be above {self.above}")
        if value < self.low:
            raise ValueError(f"must be at least {self.low}")
        if value > self.high:
            raise ValueError(f"must be at most {self.high}")
        return value


def flag[T](default: T, help: str, **details: Any) -> T:
    """A dataclass field that is also a flag. `details` are Flag's other fields."""
    return dataclasses.field(default=default, metadata={"flag": Flag(default, help, **details)})


def declared(*groups: Any) -> dict[str, Flag]:
    return {f.name: f.metadata["flag"] for group in groups for f in dataclasses.fields(group) if "flag" in f.metadata}


def fill[T](group: type[T], values: Mapping[str, Any]) -> T:
    """Builds the record from those of `values` that belong to it."""
    return group(**{name: values[name] for name in inspect.signature(group).parameters if name in values})


def spell(name: str, value: object) -> str:
    """The word that sets this flag to this value."""
    return f"--{name}={str(value).lower() if isinstance(value, bool) else value}"


def spell_all(values: Mapping[str, object]) -> str:
    """For people to read, so without the text of a level."""
    return " ".join(spell(name, value) for name, value in values.items() if name not in DERIVED)


def check(values: Mapping[str, Any], groups: Sequence[Any]) -> Values:
    """The values as their flags' types. Every value passes through here, from a command, a study file or Python."""
    known, checked = declared(*groups), {}
    for name, value in values.items():
        if name not in known:
            raise _unknown(str(name), known)
        try:
            checked[name] = known[name].check(value)
        except ValueError as error:
            raise UserError(f"{spell(name, value)}: {error}") from None
    return checked


def _unknown(name: str, known: Mapping[str, Flag]) -> UserError:
    close = difflib.get_close_matches(name, known, n=1)
    return UserError(f"unknown flag --{name}; " + (f"did you mean --{close[0]}?" if close else "see --help"))


def parse(words: Sequence[str], groups: Sequence[Any], usage: str = "") -> Values:
    """Returns the flags that were typed, and only those. Answers --help and exits."""
    if "--help" in words or "-h" in words:
        print(help_text(groups, usage))
        sys.exit(0)
    known = declared(*groups)
    registry = absl_flags.FlagValues()
    for name, declaration in known.items():
        if isinstance(declaration.default, bool):
            absl_flags.DEFINE_boolean(name, None, declaration.help, registry)
        else:
            absl_flags.DEFINE_string(name, None, declaration.help, registry)
    try:
        _, *strays = registry(["", *_expand(words, known)])
    except absl_flags.UnrecognizedFlagError as error:
        raise _unknown(error.flagname, known) from None
    except absl_flags.Error as error:
        raise UserError(str(error)) from None
    if strays:
        raise UserError(f"unexpected word {strays[0]!r}; flags look like --name=value, see --help")
    typed = {name: str(registry[name].value) for name in known if registry[name].present}
    for name, word in typed.items():
        if word.startswith("--"):
            raise UserError(f"--{name} has no value: the next word is the flag {word}")
    return check(typed, groups)


def _expand(words: Sequence[str], known: Mapping[str, Flag], open_files: tuple[Path, ...] = ()) -> list[str]:
    """Reads flag files, which absl takes only as one bare --name=value a line, and joins `--switch false`."""
    expanded: list[str] = []
    remaining = iter(words)
    for word in remaining:
        name, _, value = word.partition("=")
        if name == "--flagfile":
            path = Path(value or next(remaining, "")).expanduser().resolve()
            if path in open_files:
                raise UserError(f"the flag file {path} includes itself")
            expanded += _expand(_words_of(path), known, (*open_files, path))
        elif word.lower() in ("true", "false") and expanded and expanded[-1].removeprefix("--") in known:
            expanded[-1] += f"={word}"
        else:
            expanded.append(word)
    return expanded


def _words_of(path: Path) -> list[str]:
    """As in a shell, a comment begins at a # that starts a word outside quotes."""
    text = re.sub(r"""("[^"]*"|'[^']*')|(?<!\S)#.*""", lambda match: match[1] or "", read_text(path))
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = ""  # a backslash is part of a Windows path, or a line's end copied from a shell
    try:
        return [word for word in lexer if word != "\\"]
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def read_text(path: Path, limit: int = 2**20) -> str:
    """The text of a file that a flag names."""
    if path.stat().st_size > limit:
        raise UserError(f"{path} is larger than the limit of {limit // 2**20} MiB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def help_text(groups: Sequence[Any], usage: str) -> str:
    width = min(shutil.get_terminal_size().columns, 110)
    lines = [
        usage.strip(),
        "",
        "Switches also take --noNAME and --NAME=false. --flagfile=FILE reads flags from a file.",
    ]
    for group in groups:
        lines += ["", group.__doc__.splitlines()[0].rstrip(".") + ":"]
        for name, declaration in declared(group).items():
            choices = f" One of: {', '.join(declaration.choices)}." if declaration.choices else ""
            lines.append("  " + spell(name, declaration.default))
            lines += textwrap.wrap(declaration.help + choices, width, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)
