"""Trains the waiting runs of a study in order, as many at a time as there is room for."""

import contextlib
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from errors import UserError
from experiment.study import places
from experiment.study.machines import Job, MachineLost, Machines, ThisMachine
from experiment.study.plan import Run, Study
from experiment.study.summarising import steps_done, summarise, with_evaluation
from experiment.study.trainer import OUTPUT, evaluation_path, last_output
from options import StudyOptions
from record.lock import exclusive
from record.run_folder import RunFolder
from train.requests import Requests

POLL_SECONDS = 0.2
SECONDS_BETWEEN_NEWS = 60
MOST_MACHINES_LOST = 5  # by one run; more, and it is probably what kills them


def describe(study: Study, waiting: Sequence[Run], every_run: bool) -> str:
    finished = len(study.runs) - len(waiting)
    lines = [f"{study.folder}: {finished} of {len(study.runs)} runs finished"]
    if not study.variation and (
        strays := set(study.folder.glob("summaries/*.json")) - {run.summary_path for run in study.runs}
    ):
        lines.append(f"Summaries left out, since the study no longer has their flags or seed: {len(strays)}")
    if every_run:
        lines += [f"  {run}: {run.folder}" for run in waiting]
    return "\n".join(lines)


def train(study: Study, runs: Sequence[Run], options: StudyOptions) -> dict[str, str]:
    """Leaves a summary for each run that finishes. Returns why each one that failed did so."""
    with _machines(study, options.ray_address) as machines, _locked(runs[0].folder.parent):
        (study.folder / "summaries").mkdir(parents=True, exist_ok=True)
        places.claim(runs[0].folder.parent, study.folder)
        with Requests(options.max_minutes) as requests:
            return Schedule(runs, machines, options.jobs, requests).run()


def _machines(study: Study, ray_address: str) -> contextlib.AbstractContextManager[Machines]:
    if not ray_address:
        return contextlib.nullcontext(ThisMachine(study.probe))
    try:
        from experiment.study.cluster import connect
    except ModuleNotFoundError as error:
        raise UserError(f"--ray_address needs the {error.name} package: pip install ray") from None
    return connect(ray_address)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(exclusive(folder / ".lock"))
        except UserError as error:
            raise UserError(f"{error}; if that is another study.py, --report_only shows what it has so far") from None
        yield


class Schedule:
    def __init__(self, runs: Sequence[Run], machines: Machines, jobs: int, requests: Requests) -> None:
        self._machines, self._jobs, self._requests = machines, jobs, requests
        self._waiting = deque(runs)
        self._active: dict[Job, Run] = {}
        self._failures: dict[str, str] = {}
        self._machines_lost: Counter[str] = Counter()

    def run(self) -> dict[str, str]:
        next_news = time.monotonic() + SECONDS_BETWEEN_NEWS
        while (self._waiting or self._active) and not self._requests.stop:
            while self._waiting and self._has_room():
                run = self._waiting.popleft()
                doing = "resuming" if RunFolder(run.folder).config_path.exists() else "starting"
                _tell(run, f"{'evaluating' if run.summary_path.exists() else doing} {run.folder}")
                self._active[self._machines.start(run)] = run
            self._collect()
            if time.monotonic() >= next_news:
                next_news += SECONDS_BETWEEN_NEWS
                for run in self._active.values():
                    _tell(run, last_output(run.folder) or "waiting to start")
        for job in self._active:
            job.stop()
        if self._active:
            print("Stopping: the runs are saving.", flush=True)
        while self._active:
            self._collect()
        if self._waiting:
            print(f"Stopped; the same command goes on. Runs to go: {len(self._waiting)}", flush=True)
        return self._failures

    def _has_room(self) -> bool:
        if self._jobs:
            return len(self._active) < self._jobs
        return not self._active or self._machines.has_room(self._waiting[0], self._active)

    def _collect(self) -> None:
        time.sleep(POLL_SECONDS)
        for job, run in list(self._active.items()):
            try:
                if (status := job.poll()) is None:
                    continue
                self._conclude(run, status)
            except MachineLost as error:
                self._machines_lost[str(run)] += 1
                if self._machines_lost[str(run)] < MOST_MACHINES_LOST:
                    _tell(run, f"lost its machine, and will go on from its last checkpoint ({error})")
                    self._waiting.appendleft(run)
                else:
                    self._fail(run, f"it lost {MOST_MACHINES_LOST} machines ({error})")
            except (UserError, OSError) as error:
                self._fail(run, str(error))
            del self._active[job]

    def _conclude(self, run: Run, status: int) -> None:
        steps, episodes = run.config.run.max_time_step, run.evaluation_episodes
        if status == 0 and steps_done(run.folder) >= steps:
            summary = run.summary() or summarise(run.folder, steps)
            if (evaluation := evaluation_path(run.folder, episodes)).exists():
                summary = with_evaluation(summary, episodes, evaluation.read_text(encoding="utf-8"))
            summary.write(run.summary_path)
            score = "no episode ended" if summary.final_score is None else f"final score {summary.final_score:.2f}"
            _tell(run, f"finished, {score}")
        elif self._requests.stop and status != 1:  # 1 is an error; a signal ends a trainer that has nothing to save
            self._waiting.append(run)
        elif status < 0:
            self._fail(run, f"killed by signal {-status}")
        else:
            self._fail(run, last_output(run.folder).removeprefix("error: ") if status else "stopped from outside")

    def _fail(self, run: Run, reason: str) -> None:
        self._failures[str(run)] = reason
        _tell(run, f"FAILED: {reason} (see {run.folder / OUTPUT})")


def _tell(run: Run, news: str) -> None:
    print(f"{time.strftime('%H:%M:%S')}  {run}: {news}", flush=True)
