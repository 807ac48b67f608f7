"""Where a study keeps its runs and its report, so that it takes no other study's and overwrites none."""

import hashlib
import os
import re
from pathlib import Path

from config.flags import Values, spell_all
from errors import UserError
from experiment.study.tables import as_text
from record.files import replacing
from record.run_folder import RUNS

OWNER = ".study"  # in a folder of runs: the way from there to the study that trains them
PREFACE = "Typed beside the study file: "


def runs_folder(study_folder: Path) -> Path:
    """runs/NAME, after the study's folder; with a digest of its path if something else has that name."""
    plain = RUNS / study_folder.resolve().name
    way = _way(plain, study_folder)
    other = plain.with_name(f"{plain.name}-{_digest(way)}")
    if other.exists():
        return other
    owner = (plain / OWNER).read_text(encoding="utf-8") if (plain / OWNER).exists() else None
    if owner == way or not any(plain.glob("*")):
        return plain
    # The study has trained before, and no other claims these runs: it has moved, or it left no mark.
    is_unclaimed = owner is None or not (plain.resolve() / owner).exists()
    return plain if is_unclaimed and (study_folder / "summaries").exists() else other


def claim(folder: Path, study_folder: Path) -> None:
    with replacing(folder / OWNER, "w") as file:
        file.write(_way(folder, study_folder))


def refuse_another_files_folder(folder: Path) -> None:
    if (folder / "report.md").exists() and (file := Path(f"{folder.resolve()}.toml")).exists():
        raise UserError(f"{folder} holds the report of {file.name}; choose another --study_dir")


def preface(variation: Values) -> str:
    """The line of a report that names the flags which were typed beside the study file."""
    return PREFACE + as_text(spell_all(dict(sorted(variation.items())))) if variation else ""


def report_folder(study_folder: Path, variation: Values) -> Path:
    """A report that was made without these typed flags stays, and theirs gets a folder of its own."""
    name = spell_all(dict(sorted(variation.items()))).replace("--", "")
    safe = re.sub(r"[^A-Za-z0-9_=.-]+", "_", name)[:80]
    own = study_folder / "variants" / (safe if safe == name else f"{safe}-{_digest(name)}")
    report = study_folder / "report.md"
    if variation and report.exists() and preface(variation) not in report.read_text(encoding="utf-8").splitlines():
        return own
    return study_folder


def _way(folder: Path, study_folder: Path) -> str:
    return Path(os.path.relpath(study_folder.resolve(), folder.resolve())).as_posix()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
