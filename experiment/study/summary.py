"""A run boiled down to a few kilobytes: all that a report needs, small enough to commit."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from config import configuration
from config.configuration import Config
from config.flags import Values, read_text
from errors import UserError
from record.files import replacing
from record.logs import read_rows
from record.run_folder import RunFolder

FORMAT_VERSION = 1
BINS = 100
FINAL_BINS = 10
SMOOTHING = 0.996  # per episode, as in the Surprise Pursuit paper's Figure 2
DIAGNOSTICS = ("entropy", "surprise_r2", "prediction_vs_copy", "feature_spread", "move_length")


@dataclass(frozen=True)
class Summary:
    """Each curve has a value for each of BINS equal stretches of the steps, NaN where nothing was logged.

    episodes        how many ended in the stretch
    score           their mean score
    smoothed_score  the exponential average of all scores until its end
    cpu_time        the seconds spent until its end
    The others are the means of columns of progress.csv.
    """

    flags: Values
    steps: int
    curves: Mapping[str, np.ndarray]

    @property
    def bin_ends(self) -> np.ndarray:
        return np.arange(1, BINS + 1) * self.steps / BINS

    @property
    def episodes(self) -> int:
        return int(self.curves["episodes"].sum())

    @property
    def cpu_time(self) -> float:
        return float(self.curves["cpu_time"][-1])

    @property
    def final_score(self) -> float | None:
        """Over the episodes of the last tenth of the steps; if none ended there, over the last that did."""
        played = np.flatnonzero(self.curves["episodes"])
        if not len(played):
            return None
        last = played[played >= min(BINS - FINAL_BINS, played[-1])]
        return float(np.average(self.curves["score"][last], weights=self.curves["episodes"][last]))

    @property
    def area_under_curve(self) -> float | None:
        """Divided by the steps, so it is a score. Every stretch counts alike, however short its episodes."""
        played = np.flatnonzero(self.curves["episodes"])
        return float(np.interp(np.arange(BINS), played, self.curves["score"][played]).mean()) if len(played) else None

    def write(self, path: Path) -> None:
        """JSON with a line for each key. The two scores are there for people; `read` works them out again."""
        document = {
            "format_version": FORMAT_VERSION,
            "steps": self.steps,
            "final_score": self.final_score,
            "area_under_curve": self.area_under_curve,
            "flags": self.flags,
            **{name: [None if np.isnan(x) else x for x in curve.tolist()] for name, curve in self.curves.items()},
        }
        lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in document.items()]
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, "w") as file:
            file.write("{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def read(cls, path: Path) -> "Summary":
        try:
            document = json.loads(read_text(path))
            if (version := document["format_version"]) != FORMAT_VERSION:
                raise UserError(f"{path} has format version {version} and this release reads {FORMAT_VERSION}")
            lists = [name for name, value in document.items() if isinstance(value, list)]
            names = dict.fromkeys(["episodes", "score", "smoothed_score", "cpu_time", *lists])
            curves = {name: np.array(document[name], float).reshape(BINS) for name in names}
            flags = configuration.from_values(document["flags"]).values()
            # A task that is newer than the run was off in it, whatever its default is now.
            flags |= {name: False for name in flags.keys() - document["flags"].keys() if name.startswith("use_")}
            return cls(flags, int(document["steps"]), curves)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is not a run's summary ({error!r}); restore or delete it") from None


def summary_flags(config: Config) -> Values:
    """A level's text may be large, so its digest stands in for it."""
    text = config.environment.level_text
    return config.values() | {"level_text": text and f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}


def steps_done(folder: Path) -> int:
    log = folder / "progress.csv"
    return int(_columns(log, ["step"])["step"].max(initial=0)) if log.exists() else 0


def summarise(folder: Path, steps: int) -> Summary:
    """Of the run's first `steps` steps."""
    config = RunFolder(folder).config()
    episodes = _columns(folder / "episodes.csv", ["step", "score"])
    progress = _columns(folder / "progress.csv", ["step", "cpu_time"])
    ends = np.arange(1, BINS + 1) * steps / BINS
    counts, scores = _binned(episodes["step"], episodes["score"], ends)
    curves = {
        "episodes": counts,
        "score": scores,
        "smoothed_score": _smoothed(episodes["score"])[np.searchsorted(episodes["step"], ends, "right")],
        "cpu_time": np.interp(ends, [0, *progress["step"]], [0, *progress["cpu_time"]]),
    }
    row_steps = progress["step"].copy()
    row_steps[np.searchsorted(row_steps, steps) :][:1] = steps  # a row tells of the steps before it
    for name, values in progress.items():
        if name.endswith("_loss") or name in DIAGNOSTICS:
            curves[name] = _rounded(_binned(row_steps, values, ends)[1], digits=4)
    return Summary(summary_flags(config), steps, {name: _rounded(curve, digits=6) for name, curve in curves.items()})


def _columns(path: Path, required: Sequence[str]) -> dict[str, np.ndarray]:
    try:
        rows = read_rows(path)
        names = dict.fromkeys([*required, *(rows[0] if rows else ())])
        return {name: np.array([row[name] or "nan" for row in rows], float) for name in names}
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is not a run's log ({error!r})") from None


def _binned(steps: np.ndarray, values: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many values each stretch has, and their mean."""
    kept = np.isfinite(values) & (steps <= ends[-1])
    bins = np.searchsorted(ends, steps[kept])
    counts = np.bincount(bins, minlength=BINS)
    return counts, np.bincount(bins, values[kept], BINS) / np.where(counts, counts, np.nan)


def _smoothed(scores: np.ndarray) -> np.ndarray:
    """Entry n follows n episodes. As in TensorBoard, the average is not drawn towards 0 at its start."""
    total, weight, averages = 0.0, 0.0, [np.nan]
    for score in scores.tolist():
        total, weight = SMOOTHING * total + score, SMOOTHING * weight + 1
        averages.append(total / weight)
    return np.array(averages)


def _rounded(curve: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in curve])
