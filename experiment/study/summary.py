"""A run boiled down to a few kilobytes: all that a report needs, small enough to commit."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from config import configuration
from config.flags import Values, read_text
from errors import UserError
from record.files import replacing

FORMAT_VERSION = 2  # 1 had the curves at the top level, and nothing but flags and steps beside them
BINS = 100
FINAL_BINS = 10
SMOOTHING = 0.996  # per episode, as in the Surprise Pursuit paper's Figure 2
DERIVED_CURVES = ("episodes", "score", "smoothed_score", "cpu_time")


@dataclass(frozen=True)
class Summary:
    """Each curve has a value for each of BINS equal stretches of the steps, NaN where nothing was logged.

    episodes        how many ended in the stretch
    score           their mean score
    smoothed_score  the exponential average of all scores until its end
    cpu_time        the seconds spent until its end
    The others are the means of the other columns of episodes.csv and progress.csv.
    """

    flags: Values
    steps: int
    curves: Mapping[str, np.ndarray]
    episode_metrics: Sequence[str] = ("score",)  # the curves that are means over episodes
    score_range: Sequence[float] = ()  # the lowest and the highest of any episode
    lost_episodes: int = 0
    launches: Sequence[Mapping[str, Any]] = ()  # see provenance.py
    evaluations: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by their number of episodes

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
        return self.final("score")

    def final(self, metric: str) -> float | None:
        """The mean over the last tenth of the steps; if nothing was logged there, over the last stretch that has it."""
        known = np.flatnonzero(np.isfinite(self.curves.get(metric, [])))
        if not len(known):
            return None
        last = known[known >= min(BINS - FINAL_BINS, known[-1])]
        weights = self.curves["episodes"][last] if metric in self.episode_metrics else None
        return float(np.average(self.curves[metric][last], weights=weights))

    @property
    def area_under_curve(self) -> float | None:
        """Divided by the steps, so it is a score. Every stretch counts alike, however short its episodes."""
        played = np.flatnonzero(self.curves["episodes"])
        return float(np.interp(np.arange(BINS), played, self.curves["score"][played]).mean()) if len(played) else None

    def evaluation(self, episodes: int) -> Mapping[str, float]:
        return self.evaluations.get(str(episodes), {})

    def write(self, path: Path) -> None:
        """JSON with a line for each key and curve. The two scores are there for people; `read` works them out again."""

        def lines(document: Mapping[str, Any]) -> str:
            return ",\n".join(
                f"{json.dumps(key)}: {json.dumps(x, separators=(',', ':'))}" for key, x in document.items()
            )

        head = {"format_version": FORMAT_VERSION, "final_score": self.final_score}
        head |= {"area_under_curve": self.area_under_curve} | vars(self)
        curves = {name: [None if np.isnan(x) else x for x in curve.tolist()] for name, curve in self.curves.items()}
        del head["curves"]
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, "w") as file:
            file.write(f'{{\n{lines(head)},\n"curves": {{\n{lines(curves)}\n}}}}\n')

    @classmethod
    def read(cls, path: Path) -> Summary:
        try:
            document = json.loads(read_text(path))
            if (version := document.pop("format_version")) not in (1, FORMAT_VERSION):
                raise UserError(f"{path} has format version {version} and this release reads {FORMAT_VERSION}; upgrade")
            if version == 1:
                document = _from_format_1(document)
            stored = document["curves"]
            curves = {name: np.array(stored[name], float).reshape(BINS) for name in (*DERIVED_CURVES, *stored)}
            flags = configuration.from_values(document["flags"]).values()
            rest = {name: document[name] for name in document.keys() & cls.__dataclass_fields__.keys()}
            rest.update(flags=flags, steps=int(document["steps"]), curves=curves)
            return cls(**rest)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is not a run's summary ({error!r}); restore or delete it") from None


def _from_format_1(document: Mapping[str, Any]) -> dict[str, Any]:
    scores = [score for score in document["score"] if score is not None]
    return {
        "flags": document["flags"],
        "steps": document["steps"],
        "curves": {name: value for name, value in document.items() if isinstance(value, list)},
        "score_range": [min(scores), max(scores)] if scores else [],  # of the stretches, which is all that it kept
    }


def summary_flags(flags: Values) -> Values:
    """A level's text may be large, so its digest stands in for it."""
    text = flags["level_text"]
    return flags | {"level_text": text and f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"}
