"""Refuses a study before it trains: arms that would prove nothing, and runs that would not be alike."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from config.configuration import acts_alike
from config.flags import DERIVED, spell
from errors import UserError
from experiment.study.plan import Run, Study, effective_flags
from experiment.study.provenance import Launches, launches_of, listed, values_of
from experiment.study.summarising import steps_done
from options import StudyOptions
from record.provenance import code_digest, environment_digest
from record.run_folder import RunFolder
from train.memory import check_memory

FRESH_START = "--study_dir, with a new folder, trains the whole study afresh"


def check_runs(study: Study, waiting: Sequence[Run], options: StudyOptions) -> None:
    """What the flags of one run do not show."""
    if any(not run.summary_path.exists() for run in waiting):
        _refuse_idle_flags(study)
        if change := next(_changed_defaults(study), None):
            raise UserError(f"{change}; set the old value, or else {FRESH_START}")
        if not options.mix_code and (change := next(_changed_code(study), None)):
            raise UserError(f"{change}. {FRESH_START}; --mix_code goes on, and the report says so")
    for run in waiting:
        RunFolder(run.folder).check(run.config)
        if (source := run.config.run.init_from) and not (run.home / Path(source).expanduser()).exists():
            raise UserError(f"arm {run.arm!r}: --init_from: {run.home / source} does not exist")
    for run in {run.arm: run for run in waiting}.values():
        if options.ray_address and run.config.environment.env_type in ("lab", "gym"):
            continue  # only the nodes play
        try:
            with contextlib.chdir(run.home):
                spec = study.probe.spec(run.config.environment, run.config.launch.env_timeout)
            if not options.ray_address:
                check_memory(run.config, spec)
        except UserError as error:
            raise UserError(f"arm {run.arm!r}: {error}") from None


def age_notice(study: Study) -> str:
    """Says so if the report is not about what the same command would train today."""
    change = next(_changed_code(study), None) or next(_changed_defaults(study), None)
    return f"Note: {change}. The report is of the runs as they were; {FRESH_START}." if change else ""


def _refuse_idle_flags(study: Study) -> None:
    """A flag that all arms share need only matter to one of them."""
    configs = {name: arm.configs[0] for name, arm in study.arms.items()}
    specs = {name: study.probe.known_spec(config.environment) for name, config in configs.items()}
    idle = {name: config.idle_flags(specs[name]) for name, config in configs.items()}
    in_effect = {flag for name, config in configs.items() for flag in config.chosen() if flag not in idle[name]}
    owners: dict[str, str] = {}
    for name, arm in study.arms.items():
        for flag in idle[name]:
            if flag in arm.own_flags or flag not in in_effect:
                raise UserError(f"arm {name!r}: --{flag} has no effect with its other flags")
        for config in arm.configs:
            identity = repr([effective_flags(config.values(), specs[name]), config.launch.parallel_size])
            if (owner := owners.setdefault(identity, name)) != name:
                raise UserError(f"the arms {owner!r} and {name!r} differ only in flags that have no effect there")


def _changed_defaults(study: Study) -> Iterator[str]:
    for run in study.runs:
        if summary := run.summary():
            place, stored = run.summary_path, summary.flags
        elif steps_done(run.folder):
            place, stored = run.folder, RunFolder(run.folder).config().values()
        else:
            continue
        values, spec = run.config.values(), study.probe.known_spec(run.config.environment)
        for name, value in values.items():
            if name not in DERIVED and not acts_alike(name, stored.get(name), values, spec):
                yield f"{place} was trained with {spell(name, stored.get(name))}, and the study now has {value}"


def _changed_code(study: Study) -> Iterator[str]:
    code, module_digest = code_digest(), functools.cache(environment_digest)
    for run in study.runs:
        if (launches := _launches(run)) is None:
            continue
        if values_of("code_digest", [launches]) != [code]:
            yield f"the code that learns has changed since it trained {run} (version {listed('version', [launches])})"
        # Where the module is missing, as on the head of a cluster, there is nothing to compare.
        module = module_digest(run.config.environment, run.home)
        if module and values_of("environment_digest", [launches]) != [module]:
            yield f"the module of {run.config.environment.env_name} has changed since {run} was trained"


def _launches(run: Run) -> Launches | None:
    """None if it has not trained yet."""
    if summary := run.summary():
        return summary.launches
    return launches_of(run.folder, steps) if (steps := steps_done(run.folder)) else None
