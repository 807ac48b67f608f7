"""Trains every arm of a study with several seeds, and reports which arms differ from the baseline.

    python study.py studies/surprise.toml                          a study file
    python study.py --sweep entropy_beta=0.001,0.01 --seeds 3      a study from flags
    python study.py runs                                           lists and compares the runs that you have

The flags of main.py apply to every arm. Ctrl-C lets the runs save, and the same command goes on.
"""

import errors
from experiment.study.checks import age_notice, check_runs
from experiment.study.command_line import read_command_line
from experiment.study.folders import results_of_folders
from experiment.study.plan import plan_study
from experiment.study.results import Results, results_of_study
from experiment.study.schedule import describe, train


@errors.command
def main(words: list[str]) -> None:
    request = read_command_line(words, __doc__)
    if request.run_folders:
        report(results_of_folders(request.run_folders, request.options))
        return
    study = plan_study(request)
    waiting = [run for run in study.runs if run.is_waiting()]
    print(describe(study, waiting, every_run=request.options.dry_run), flush=True)
    failures: dict[str, str] = {}
    if waiting and not request.options.report_only:
        check_runs(study, waiting, request.options)
        if not request.options.dry_run:
            failures = train(study, waiting, request.options)
    if not request.options.dry_run:
        report(results_of_study(study, failures))
    if notice := age_notice(study):
        print(notice)
    if failures:
        raise errors.UserError(f"{len(failures)} of {len(study.runs)} runs failed; the same command tries them again")


def report(results: Results) -> None:
    if not results.groups:
        print("No run has finished, so there is no report yet.")
        return

    from experiment.study.report import write_report  # late: matplotlib and SciPy are slow to load

    print(write_report(results))


if __name__ == "__main__":
    main()
