"""Recognises the command that started a run of format 1, whose name left out the defaults of its day."""

import itertools
import re
from collections.abc import Iterator

from config import configuration, flags
from config.configuration import LONGEST_NAME, Config, Probe
from config.flags import Values
from config.migration import FLAGS_OF_FORMAT_1
from options import LaunchOptions
from record.run_folder import RunFolder

MOST_NAMES_TRIED = 2**14


def was_started_by(folder: RunFolder, typed: Values, asked: Config, probe: Probe) -> bool:
    """Whether the run began with all the typed values, and is named after some of them and nothing else."""
    began, values = folder.config().values(), asked.values()
    for change in reversed(folder.changes()):
        began |= {name: pair["from"] for name, pair in change["flags"].items()}
    given = {name: values[name] for name in FLAGS_OF_FORMAT_1 if name in typed}
    has_newer_flag = typed.keys() - {"agent", *given, *flags.declared(LaunchOptions)}
    if has_newer_flag or any(began.get(name) != value for name, value in given.items()):
        return False
    level, text = asked.environment, began["level_text"]
    if folder.path.name not in _possible_names(folder.path.name, given, asked, text):
        return False
    return (text and probe.canonical_map(text, level.env_name, level.env_type)) == level.level_text


def _possible_names(actual: str, given: Values, asked: Config, level_text: str) -> Iterator[str]:
    """A long name ends in a digest, which hides the last flags. The likeliest are those that differ from a default."""
    spelt = {name for name in given if re.search(rf"-(no)?{name}(=|-|$)", actual)}
    hidden = [name for name in given if name not in spelt] if len(actual) > LONGEST_NAME else []
    likeliest = spelt | (asked.chosen().keys() & hidden)
    surprises = (some for count in range(len(hidden) + 1) for some in itertools.combinations(hidden, count))
    for some in itertools.islice(surprises, MOST_NAMES_TRIED):
        listed = likeliest.symmetric_difference(some)
        yield configuration.folder_name(
            asked.run.agent, {name: given[name] for name in given if name in listed}, level_text
        )
