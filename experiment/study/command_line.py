"""Sorts the words of study.py's command line into paths, the study's flags and the trainers' flags."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from config import flags
from config.configuration import TRAINING_GROUPS
from config.flags import Values
from errors import UserError
from options import StudyOptions

WAYS_OF_RUNNING = ("study_dir", "jobs", "max_minutes", "ray_address", "dry_run", "report_only", "mix_code")
FOR_RUN_FOLDERS = {"baseline", "study_dir", "report_only", "metrics", "evaluation_episodes"}


@dataclass(frozen=True)
class Request:
    study_file: Path | None
    run_folders: list[Path]
    options: StudyOptions
    overrides: Values  # what was typed for every arm: training flags, `seeds`, and a list for each swept flag
    typed: Values

    @property
    def variation(self) -> Values:
        """The typed flags that change what the report says."""
        return {name: value for name, value in self.typed.items() if name not in WAYS_OF_RUNNING}


def read_command_line(words: list[str], usage: str) -> Request:
    if not words or "--help" in words or "-h" in words:
        flags.parse(["--help"], [StudyOptions], usage)
    leading = list(itertools.takewhile(lambda word: not word.startswith("-"), words))
    rest = words[len(leading) :]
    late_files = [word for word in rest if _is_study_file(word) and not word.startswith("-")]
    paths = [Path(word).expanduser() for word in leading + late_files]
    if sum(word.partition("=")[0] == "--sweep" for word in rest) > 1:
        raise UserError("give --sweep once, with every swept flag in it: --sweep 'NAME=A,B OTHER=C,D'")

    typed = flags.parse([word for word in rest if word not in late_files], (*TRAINING_GROUPS, StudyOptions))
    options = flags.fill(StudyOptions, typed)
    for_the_study = flags.declared(StudyOptions).keys() - {"seeds"}
    overrides = {name: value for name, value in typed.items() if name not in for_the_study}
    overrides |= _swept(options.sweep, overrides)

    if not any(_is_study_file(path.name) for path in paths):
        if paths and (unused := typed.keys() - FOR_RUN_FOLDERS):
            raise UserError(f"--{min(unused)} has no use in a report on run folders; a study file ends in .toml")
        return Request(None, paths, options, overrides, typed)
    if len(paths) > 1:
        raise UserError("name one study file, or any number of run folders")
    return Request(paths[0], [], options, overrides, typed)


def metric_names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _is_study_file(word: str) -> bool:
    return word.lower().endswith(".toml")


def _swept(text: str, fixed: Values) -> Values:
    swept: Values = {}
    for part in ",".join(piece.strip() for piece in text.split(",")).split():
        name, _, values = part.removeprefix("--").partition("=")
        if not all(values.split(",")):
            raise UserError(f"--sweep: {part!r} does not look like NAME=A,B,C")
        if name in swept or name in fixed:
            raise UserError(f"--sweep: {name} is given twice")
        swept[name] = values.split(",")
    return swept
