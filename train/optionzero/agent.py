"""OptionZero as the thread loop sees it. Every worker both plays and learns, on one network and one replay."""

from collections.abc import Sequence

import numpy as np

from config.configuration import Config
from environment.episodes import Episode
from environment.interface import Environments
from options import OptionZeroOptions
from train.agent import Arrays, Report
from train.optionzero.actor import SEARCH_METRICS, Actor
from train.optionzero.learner import Learner, update_metrics
from train.optionzero.planner import Planner
from train.optionzero.replay import Replay
from train.runtime import Runtime
from train.worker_environments import worker_environments


class OptionZeroWorker:
    """An actor and a learner. The actor plays on only when the learner owes no update."""

    def __init__(
        self,
        runtime: Runtime,
        config: Config[OptionZeroOptions],
        environments: Environments,
        replay: Replay,
        seed: int,
    ) -> None:
        self._environments, rng = environments, np.random.default_rng([seed, 1])
        self._anneals = config.optimizer.anneal_learning_rate
        planner = self._planner = Planner(runtime, config, environments.spec, rng, exploring=True)
        self.actor = Actor(environments, planner, config.agent, config.run.gamma, rng)
        self._learner = Learner(runtime, config, environments.spec, replay, planner, rng)

    def work(self, progress: float) -> Report:
        """At most one round of decisions and one update, so that a turn is as short as it can be."""
        episodes: Sequence[Episode] = ()
        steps, counts = 0, dict.fromkeys(OptionZeroAgent.count_names, 0)
        self._planner.soften(max(1 - progress, 0) if self._anneals else 1)
        if not self._learner.owes_update:
            trajectory, steps, episodes, counts["lost_episodes"], self._search_metrics = self.actor.play(progress)
            counts["decisions"] = self._environments.count
            self._learner.remember(trajectory)
        if not self._learner.owes_update:
            return Report(steps, episodes, {}, counts)
        metrics, non_finite = self._learner.update(progress)
        counts["updates"] = int(not non_finite)
        return Report(steps, episodes, metrics | self._search_metrics, counts, non_finite)

    def close(self) -> None:
        self._environments.close()


class OptionZeroAgent:
    """The network and the replay take their shapes from the first worker's environments."""

    count_names: Sequence[str] = ("decisions", "updates", "lost_episodes")
    episode_counters: Sequence[str] = ()

    def __init__(self, config: Config[OptionZeroOptions]) -> None:
        self._config = config
        self._runtime = Runtime(config.launch.device, config.run.precision, config.run.seed)
        self._replay: Replay | None = None
        self.metric_names: Sequence[str] = (*update_metrics(config.agent), *SEARCH_METRICS)

    def make_worker(self, index: int, seed: int) -> OptionZeroWorker:
        config = self._config
        with worker_environments(config, config.run.envs_per_worker, seed) as environments:
            self._replay = self._replay or Replay(config.agent, environments.spec, config.run.gamma)
            worker = OptionZeroWorker(self._runtime, config, environments, self._replay, seed)
        self.spec = environments.spec
        self.episode_counters = worker.actor.episode_counters
        return worker

    def state(self) -> Arrays:
        return self._runtime.state()

    def restore(self, state: Arrays) -> None:
        self._runtime.restore(state)

    def replay_state(self) -> Arrays:
        return self._replay.state() if self._replay and self._replay.added else {}

    def restore_replay(self, state: Arrays) -> None:
        assert self._replay, "make a worker first"
        self._replay.restore(state)
