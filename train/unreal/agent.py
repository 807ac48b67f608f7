"""UNREAL's global network, and the A3C threads that train it."""

from collections.abc import Sequence

import numpy as np

from config.configuration import Config
from config.sharing import Share, share_of_an_update
from environment.interface import Environments
from environment.spec import EnvironmentSpec
from errors import UserError
from model.unreal import tasks
from options import UnrealOptions
from record.checkpoints import Arrays
from train.agent import Report
from train.runtime import Runtime
from train.unreal.acting import Acting
from train.unreal.actor import Actor
from train.unreal.learner import Learner
from train.unreal.learning import Learning
from train.unreal.local_network import LocalNetwork, LocalNetworks
from train.worker_environments import worker_environments


class Operations:
    """All that the workers run."""

    def __init__(self, runtime: Runtime, config: Config[UnrealOptions], spec: EnvironmentSpec, share: Share) -> None:
        self.networks = LocalNetworks(runtime, config, spec)
        # They serve only the first update, and a GPU computes them again sooner than it fetches them back.
        keep_activations = config.agent.epochs * config.agent.minibatches == 1 and not runtime.on_gpu
        self.acting = Acting(self.networks, share.environments, keep_activations)
        self.learning = Learning(self.networks, share, self.acting.activation_specs)
        self.networks.finish()


class UnrealWorker:
    """One thread: copy the global weights, roll out, and apply gradients to the global network."""

    def __init__(self, operations: Operations, environments: Environments, index: int, seed: int) -> None:
        self._environments, random = environments, np.random.default_rng(seed)
        self.local = LocalNetwork(operations.networks, index)
        self.actor = Actor(operations.acting, self.local, environments, random)
        self.learner = Learner(operations.learning, self.local, random)

    def work(self, progress: float) -> Report:
        lost_before = self.actor.tracker.lost
        self.local.sync()
        trajectory, episodes = self.actor.roll_out()
        metrics, non_finite = self.learner.learn(trajectory, progress)
        counts = {"lost_episodes": self.actor.tracker.lost - lost_before}
        return Report(trajectory.sequences.actions.size, episodes, metrics, counts, non_finite)

    def close(self) -> None:
        self._environments.close()


class UnrealAgent:
    count_names: Sequence[str] = ("lost_episodes",)

    def __init__(self, config: Config[UnrealOptions]) -> None:
        self._config = config
        self._runtime = Runtime(
            config.launch.device, config.run.precision, config.run.seed, config.launch.parallel_size
        )
        self._operations: Operations | None = None  # built with the first worker, whose environments give the spec
        self.metric_names: Sequence[str] = ()
        self.episode_counters: Sequence[str] = ()

    def make_worker(self, index: int, seed: int) -> UnrealWorker:
        config, options = self._config, self._config.agent
        if index not in range(config.launch.parallel_size):
            raise UserError(f"there is no worker {index} with --parallel_size={config.launch.parallel_size}")
        share = share_of_an_update(
            config.launch.parallel_size, config.run.envs_per_worker, options.updates_in_flight, options.minibatches
        )
        with worker_environments(config, share.environments, seed, tasks.needed_labels(options)) as environments:
            if options.favoured_action not in ("", *(names := environments.spec.action_names)):
                raise UserError(f"--favoured_action={options.favoured_action}: the actions are {', '.join(names)}")
            self._operations = self._operations or Operations(self._runtime, config, environments.spec, share)
            worker = UnrealWorker(self._operations, environments, index, seed)
        self.spec, self.episode_counters = environments.spec, environments.spec.counters
        self.metric_names = [*self._operations.learning.update_metrics, *self._operations.learning.reward_metrics]
        return worker

    def state(self) -> Arrays:
        return self._runtime.state()

    def restore(self, state: Arrays) -> None:
        self._runtime.restore(state)

    def replay_state(self) -> Arrays:
        return {}  # it refills within seconds, and would be ten times the rest of the checkpoint

    def restore_replay(self, state: Arrays) -> None:
        pass
