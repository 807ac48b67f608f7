"""Tables as Markdown and CSV, in which users' text stays text."""

import csv
import html
import math
import re
from collections.abc import Sequence
from pathlib import Path

from experiment.statistics import Estimate
from record.files import replacing

# An underscore within a word is harmless, and flags are full of them.
MARKUP = re.compile(r"[\\`*\[\]|~$#@]|:(?! )|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])")


def as_text(text: str) -> str:
    """For the middle of a Markdown line: no emphasis, link, formula, emoji, tag or new cell."""
    return html.escape(MARKUP.sub(r"\\\g<0>", " ".join(text.split())), quote=False)


def as_number(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


def with_interval(estimate: Estimate) -> str:
    interval = "" if math.isnan(estimate.low) else f" ({as_number(estimate.low)} to {as_number(estimate.high)})"
    return as_number(estimate.mean) + interval


def markdown_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *([as_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_csv(path: Path, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    with replacing(path, "w") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *(map(_cell, row) for row in rows)])


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.7g}"
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
