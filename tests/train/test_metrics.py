import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from environment.episodes import Episode
from record.checkpoints import TrainingState
from train.agent import Report
from train.metrics import MetricsAggregator

THREADS, REPORTS = 8, 2000


@pytest.fixture
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def test_under_threads_every_report_is_counted_once_and_every_row_is_consistent(frequent_switches):
    agent = SimpleNamespace(episode_counters=(), count_names=("updates",), metric_names=("loss",))
    metrics, taken = MetricsAggregator(agent, TrainingState()), []

    def report(thread):
        for _ in range(REPORTS):
            metrics.add(Report(3, [Episode(0, thread, 3, {})], {"loss": (2.0 * thread, 2.0)}, {"updates": 1}))

    with ThreadPoolExecutor(THREADS) as threads:
        running = [threads.submit(report, thread) for thread in range(THREADS)]
        while not all(thread.done() for thread in running):
            taken.append(metrics.take_rows())
    taken = [rows for rows in [*taken, metrics.take_rows()] if rows]
    assert [row["step"] for episodes, _ in taken for row in episodes] == list(range(3, 3 * THREADS * REPORTS + 1, 3))
    for episodes, row in taken:
        assert row["step"] == 3 * row["updates"] == 3 * row["episodes"] == episodes[-1]["step"]
        assert row["loss"] == row["score"] == sum(episode["score"] for episode in episodes) / len(episodes)
