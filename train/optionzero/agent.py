"""OptionZero as the thread loop sees it. Every worker both plays and learns, on one network and one replay."""

import sys
from collections.abc import Sequence

import numpy as np

from config.configuration import Config
from config.optionzero_presets import known_to_have_frames
from environment.interface import Environments
from options import OptionZeroOptions
from train.agent import Arrays, Report
from train.optionzero.learner import Learner, update_metrics
from train.optionzero.planner import Planner
from train.optionzero.replay import Replay
from train.optionzero.self_play import SEARCH_METRICS, SelfPlay
from train.runtime import Runtime
from train.worker_environments import worker_environments


class OptionZeroWorker:
    """Each decision earns a share of an update, and the worker plays on only when it owes none."""

    def __init__(
        self,
        runtime: Runtime,
        config: Config[OptionZeroOptions],
        environments: Environments,
        replay: Replay,
        seed: int,
    ) -> None:
        options, spec, rng = config.agent, environments.spec, np.random.default_rng([seed, 1])
        self._options, self._environments, self._replay = options, environments, replay
        planner = Planner(runtime, config, spec, environments.count, rng, exploring=True)
        self.self_play = SelfPlay(
            environments, planner, replay, config.run.gamma, options.max_option_length, options.raw_rewards
        )
        self._learner = Learner(runtime, config, spec, replay, rng)
        self._owed_updates = 0.0

    def work(self, progress: float) -> Report:
        """At most one round of decisions and one update, so that a turn is as short as it can be."""
        options, decisions, steps, episodes = self._options, 0, 0, []
        if self._owed_updates < 1:
            self._round = self.self_play.play()
            decisions, steps, episodes = self._environments.count, self._round.steps, self._round.episodes
            if self._replay.added >= options.replay_start:
                self._owed_updates += decisions * options.samples_per_decision / options.batch_size
        if self._owed_updates < 1:
            return Report(steps, episodes, {}, {"decisions": decisions, "updates": 0})
        self._owed_updates -= 1
        metrics, non_finite = self._learner.update(progress)
        counts = {"decisions": decisions, "updates": int(not non_finite)}
        return Report(steps, episodes, metrics | self._round.metrics, counts, non_finite)

    def close(self) -> None:
        self._environments.close()


class OptionZeroAgent:
    """The network and the replay take their shapes from the first worker's environments."""

    count_names: Sequence[str] = ("decisions", "updates")
    episode_counters: Sequence[str] = ()

    def __init__(self, config: Config[OptionZeroOptions]) -> None:
        self._config = config
        self._runtime = Runtime(config.launch.device, config.run.precision, config.run.seed)
        self._replay: Replay | None = None
        self.metric_names: Sequence[str] = (*update_metrics(config.agent), *SEARCH_METRICS)

    def make_worker(self, index: int, seed: int) -> OptionZeroWorker:
        config = self._config
        with worker_environments(config, config.run.envs_per_worker, seed) as environments:
            expected = known_to_have_frames(config.environment.env_type, config.environment.env_name)
            if index == 0 and environments.spec.has_frames and not expected and config.run.preset != "paper":
                print(
                    f"warning: {config.environment.env_name} shows frames but has the defaults for vectors; "
                    "docs/optionzero.md lists those for frames, such as --history=4",
                    file=sys.stderr,
                )
            self._replay = self._replay or Replay(config.agent, environments.spec, config.run.gamma)
            worker = OptionZeroWorker(self._runtime, config, environments, self._replay, seed)
        self.spec = environments.spec
        self.episode_counters = worker.self_play.episode_counters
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
