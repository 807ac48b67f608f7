"""A Markdown page, built up together with a shorter plain-text version for the terminal: its gist."""

from collections.abc import Sequence
from pathlib import Path

from experiment.study.tables import as_text, markdown_table
from record.files import replacing


class Page:
    """`add` takes Markdown. The other methods take text, which stays text."""

    def __init__(self, title: str) -> None:
        self._blocks = [f"# {as_text(title)}"]
        self._gist: list[str] = []

    def add(self, *paragraphs: str) -> None:
        self._blocks += filter(None, paragraphs)

    def heading(self, depth: int, text: str, in_gist: bool = False, is_major: bool = False) -> None:
        self.add(f"{'#' * depth} {as_text(text)}")
        if in_gist:
            self._gist += ["", f"== {text} ==" if is_major else f"{text}:"]

    def notice(self, text: str) -> None:
        self.add(f"**Note:** {as_text(text)}")
        self._gist.append(f"Note: {text}")

    def table(self, heading: Sequence[str], rows: Sequence[Sequence[str]], in_gist: int = 0) -> None:
        """The gist gets the first `in_gist` columns, but for those that are empty."""
        self.add(markdown_table(heading, rows))
        columns = [column for column in list(zip(heading, *rows, strict=True))[:in_gist] if any(column[1:])]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        self._gist += [f"  {'   '.join(line)}".rstrip() for line in zip(*padded, strict=True)]

    def write(self, path: Path) -> str:
        """Returns the gist."""
        with replacing(path, "w") as file:
            file.write("\n\n".join(self._blocks) + "\n")
        return "\n".join([*self._gist, "", f"Report: {path}"])
