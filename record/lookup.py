"""Which run a command starts or resumes, and with which configuration. Nothing is written."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from config import configuration, flags
from config.configuration import Config, Probe
from config.flags import DERIVED, Values
from errors import UserError
from record.format_1 import was_started_by
from record.run_folder import RUNS, RunFolder


def find_run(values: Mapping[str, Any], probe: Probe) -> tuple[RunFolder, Config]:
    """`values` are the flags that were typed, or their like from Python."""
    typed = configuration.checked(values)
    asked = None
    if typed.get("checkpoint_dir"):
        folder = RunFolder(typed["checkpoint_dir"])
    elif typed.get("change_flags"):
        raise UserError("--change_flags needs --checkpoint_dir, to say which run is to change")
    else:
        asked = configuration.resolve(typed, probe=probe)
        folder = _folder_of(typed, asked, probe)
    if folder.config_path.exists():
        if asked:
            _check_found_by_name(folder, asked, typed, probe)
        config = configuration.resolve(_with_present_end(folder, typed), folder.config(), probe)
    elif typed.get("extend_to"):
        raise UserError(f"--extend_to: there is no run in {folder.path}; for a new one, give --max_time_step")
    else:
        config = asked or configuration.resolve(typed, probe=probe)
    folder.check(config)
    return folder, config


def _folder_of(typed: Values, asked: Config, probe: Probe) -> RunFolder:
    """The folder that is named after these flags, perhaps as an earlier release spelt the name."""
    for path in sorted(RUNS.glob(f"{asked.run.agent}*/config.json")):
        folder = RunFolder(path.parent)
        with suppress(UserError):  # another run's damage is no concern of this one
            if folder.began_in_earlier_format() and was_started_by(folder, typed, asked, probe):
                return folder
    return RunFolder(RUNS / asked.name())


def _conflicts(folder: RunFolder, asked: Config, probe: Probe) -> Values:
    """The stored flags that make this another run than the one asked for. Having been extended does not."""
    stored, level = folder.config(), asked.environment
    values = stored.values()
    names = {name for name in configuration.differences(stored, asked) if configuration.has_effect(name, values)}
    if asked.run.max_time_step in _earlier_ends(folder):
        names.discard("max_time_step")
    if names == {"level_text"} and values["level_text"]:
        stored_map = probe.canonical_map(values["level_text"], level.env_name, level.env_type)
        names = set() if stored_map == level.level_text else names
    return {name: values[name] for name in sorted(names)}


def _check_found_by_name(folder: RunFolder, asked: Config, typed: Values, probe: Probe) -> None:
    """A run of an earlier release keeps the defaults of its day. Any other conflict is refused."""
    if not (conflicts := _conflicts(folder, asked, probe)):
        return
    deliberate = {*typed, *DERIVED, *(name for change in folder.changes() for name in change["flags"])}
    if not folder.began_in_earlier_format() or conflicts.keys() & deliberate:
        folder.check(asked)
    print(
        f"{folder.path} began under an earlier release, and keeps {flags.spell_all(conflicts)}. "
        "For the present defaults, start a run in another --checkpoint_dir.",
        file=sys.stderr,
    )


def _with_present_end(folder: RunFolder, typed: Values) -> Values:
    """Applies --extend_to. The commands from before an extension go on to the new end."""
    typed, end, earlier_ends = dict(typed), folder.config().run.max_time_step, _earlier_ends(folder)
    if typed.get("max_time_step") in earlier_ends and not typed.get("change_flags"):
        del typed["max_time_step"]
    if (wanted := typed.get("extend_to", 0)) >= end:
        typed["max_time_step"] = wanted
    elif wanted and wanted not in earlier_ends:
        raise UserError(f"--extend_to={wanted}, but {folder.path} already goes on to step {end:,}")
    return typed


def _earlier_ends(folder: RunFolder) -> set[int]:
    """Those past which the run has been extended."""
    ends = [change["flags"]["max_time_step"] for change in folder.changes() if "max_time_step" in change["flags"]]
    return {end["from"] for end in ends if end["from"] < folder.config().run.max_time_step}
