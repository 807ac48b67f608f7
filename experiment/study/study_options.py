"""The flags of study.py."""

from dataclasses import dataclass

from flags import flag


@dataclass(frozen=True)
class StudyOptions:
    """The study"""

    sweep: str = flag("", "An arm for each value: NAME=A,B,C. With several, as in 'NAME=A,B OTHER=C,D', each pairing.")
    seeds: int = flag(5, "Runs of each arm, with the seeds 0, 1 and so on. Overrides the file's.", low=1, high=1000)
    baseline: str = flag("", "The arm that the others are compared with; by default the first.")
    study_dir: str = flag("", "Where the summaries and the report go; for NAME.toml, by default NAME/ beside it.")
    jobs: int = flag(0, "Runs at a time; 0 is as many as the cores and the memory allow.", low=0, high=10_000)
    max_minutes: float = flag(0.0, "Let the runs save, and exit, after this long; 0 is no limit.", low=0)
    ray_address: str = flag("", "Train on the Ray cluster whose head is at this HOST:PORT, or `auto`.")
    dry_run: bool = flag(False, "Check the study and list its runs, but train nothing.")
    report_only: bool = flag(False, "Report on the runs that have finished, and train nothing.")
