"""The code and the machines that trained a study's runs, and whether they were alike."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from record.run_folder import RunFolder

Launches = Sequence[Mapping[str, Any]]  # of one run: the fields of record.provenance.Launch

CONDITIONS = {
    "workers": "workers",
    "device": "device",
    "precision": "precision",
    "processor": "processor",
    "version": "version",
    "code_digest": "code that learns",
    "environment_digest": "environment's module",
}
UNKNOWN = "not recorded"
MOST_LISTED = 4


def launches_of(folder: Path, end: int) -> Launches:
    """Those that trained any step before `end`."""
    launches = [dataclasses.asdict(launch) for launch in RunFolder(folder).launches()]
    if launches and launches[0]["step"]:  # the run began in a release that recorded none
        launches.insert(0, {"step": 0})
    return list({launch["step"]: launch for launch in launches if launch["step"] < end}.values())


def values_of(condition: str, runs: Sequence[Launches]) -> list[str]:
    """The different ones, in the order of their first use."""
    return list(dict.fromkeys(str(launch.get(condition, UNKNOWN)) for launches in runs for launch in launches or [{}]))


def listed(condition: str, runs: Sequence[Launches]) -> str:
    values = [value or "none" for value in values_of(condition, runs)]
    more = [f"{len(values) - MOST_LISTED} more"] if len(values) > MOST_LISTED else []
    return ", ".join(values[:MOST_LISTED] + more)


def code_of(launches: Launches) -> list[list[str]]:
    return [values_of("code_digest", [launches]), values_of("environment_digest", [launches])]


def differing_conditions(runs: Sequence[Launches]) -> list[str]:
    """Each with its values. A run that was resumed may differ from itself."""
    known = [[launch for launch in launches if "version" in launch] for launches in runs]
    known = [launches for launches in known if launches]
    return [
        f"the {words} ({listed(name, runs)})"
        for name, words in CONDITIONS.items()
        if len(values_of(name, runs if name == "version" else known)) > 1
    ]


def conditions_table(runs: Sequence[Launches]) -> list[tuple[str, ...]]:
    """A row for the runs that are alike but for their version, which changes with every commit; then their number."""
    alike: dict[tuple[str, ...], list[Launches]] = {}
    for launches in runs:
        alike.setdefault(tuple(listed(name, [launches]) for name in CONDITIONS if name != "version"), []).append(
            launches
        )
    return [(*(listed(name, group) for name in CONDITIONS), str(len(group))) for group in alike.values()]
