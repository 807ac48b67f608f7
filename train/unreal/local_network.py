"""A worker's own copy of the global network."""

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.unreal.network import Network
from model.weights import Weights
from options import UnrealOptions
from train.runtime import Runtime


class LocalNetwork:
    """Its actor and its learner both read it, and only `sync` changes it."""

    def __init__(self, runtime: Runtime, config: Config[UnrealOptions], spec: EnvironmentSpec, name: str) -> None:
        self.runtime = runtime
        self.network = Network(Weights(runtime.store, runtime.dtype, name), config.agent, config.network, spec)
        self.version = 0  # how often it has been synced

    def finish(self) -> None:
        """Call it once the actor and the learner are built, since they are what asks for the weights."""
        self._sync = self.runtime.function(self.network.weights.sync)

    def sync(self) -> None:
        self._sync()
        self.version += 1
