"""Adds up the reports of all workers into the run's training state and the rows of its logs."""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping

import psutil

from record.checkpoints import TrainingState
from record.logs import Row
from train.agent import Agent, Report

RECENT_EPISODES = 100


class MetricsAggregator:
    """Workers add to it from their threads, and the main thread takes rows from it."""

    def __init__(self, agent: Agent, start: TrainingState) -> None:
        self.step = start.step
        self._episode_metrics = ["score", "length", *agent.episode_counters]
        self.episode_columns = ["step", "wall_time", *self._episode_metrics]
        self.progress_columns = [
            *("step", "wall_time", "steps_per_second", "cpu_time", "memory_mb", "episodes", "dropped_updates"),
            *agent.count_names,
            *self._episode_metrics,
            *agent.metric_names,
        ]
        self._lock = threading.Lock()
        self._wall_origin = time.monotonic() - start.wall_time
        self._cpu_origin = time.process_time() - start.cpu_time
        self._counts = Counter(start.counts)
        self._recent_scores = deque(start.recent_scores, RECENT_EPISODES)
        self._last_row = start
        self._last_report_time = start.wall_time
        self._episodes: list[Row] = []
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._weights: defaultdict[str, float] = defaultdict(float)

    def add(self, report: Report) -> None:
        with self._lock:
            self.step += report.steps
            self._last_report_time = now = time.monotonic() - self._wall_origin
            self._counts.update(report.counts, episodes=len(report.episodes), dropped_updates=bool(report.non_finite))
            for episode in report.episodes:
                metrics = {"score": episode.score, "length": episode.length, **episode.counters}
                self._episodes.append({"step": self.step, "wall_time": now, **metrics})
                self._recent_scores.append(episode.score)
                self._add_metrics(metrics)
            if not report.non_finite:
                self._add_metrics(report.metrics)

    def training_state(self) -> TrainingState:
        with self._lock:
            return self._training_state()

    def take_rows(self) -> tuple[list[Row], Row] | None:
        """The episodes and the progress since the last call, or None if no step was made."""
        with self._lock:
            now, before = self._training_state(), self._last_row
            if now.step == before.step:
                return None
            means = {name: self._sums[name] / weight for name, weight in self._weights.items() if weight}
            episodes, self._episodes, self._last_row = self._episodes, [], now
            self._sums.clear()
            self._weights.clear()
        return episodes, {
            "step": now.step,
            "wall_time": now.wall_time,
            "steps_per_second": (now.step - before.step) / (now.wall_time - before.wall_time),
            "cpu_time": now.cpu_time,
            "memory_mb": psutil.Process().memory_info().rss // 10**6,
            **now.counts,
            **means,
        }

    def _add_metrics(self, metrics: Mapping[str, float | tuple[float, float]]) -> None:
        for name, metric in metrics.items():
            value, weight = metric if isinstance(metric, tuple) else (metric, 1)
            self._sums[name] += float(value)
            self._weights[name] += float(weight)

    def _training_state(self) -> TrainingState:
        cpu_time = time.process_time() - self._cpu_origin
        counts = {name: int(count) for name, count in self._counts.items()}
        return TrainingState(self.step, self._last_report_time, cpu_time, counts, tuple(self._recent_scores))
