"""UNREAL's global network, and the workers that train it."""

from collections.abc import Sequence

from config.configuration import Config
from config.sharing import share_of_an_update
from environment.spec import EnvironmentSpec
from errors import UserError
from options import UnrealOptions
from record.checkpoints import Arrays
from train.runtime import Runtime
from train.unreal.worker import UnrealWorker
from train.worker_environments import worker_environments


def require_frames(spec: EnvironmentSpec) -> None:
    if not spec.has_frames:
        raise UserError("UNREAL needs images, and this environment's observations have none; try --agent=optionzero")


class UnrealAgent:
    def __init__(self, config: Config[UnrealOptions]) -> None:
        self._config = config
        self._runtime = Runtime(config.launch.device, config.run.precision, config.run.seed)
        self.metric_names: Sequence[str] = ()
        self.count_names: Sequence[str] = ()
        self.episode_counters: Sequence[str] = ()

    def make_worker(self, index: int, seed: int) -> UnrealWorker:
        config = self._config
        share = share_of_an_update(
            config.launch.parallel_size, config.run.envs_per_worker, config.agent.updates_in_flight
        )
        with worker_environments(config, share.environments, seed) as environments:
            require_frames(environments.spec)
            worker = UnrealWorker(self._runtime, config, environments, index, seed, share.pool_size)
        self.spec = environments.spec
        self.metric_names, self.episode_counters = worker.metric_names, environments.spec.counters
        return worker

    def state(self) -> Arrays:
        return self._runtime.state()

    def restore(self, state: Arrays) -> None:
        self._runtime.restore(state)

    def replay_state(self) -> Arrays:
        return {}  # it refills within seconds, and would be ten times the rest of the checkpoint

    def restore_replay(self, state: Arrays) -> None:
        pass
