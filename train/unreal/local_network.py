"""Each worker's own copy of the global network."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.unreal.batches import Sequences
from model.unreal.network import Network
from model.weights import Weights
from options import UnrealOptions
from train.runtime import Function, Runtime


class LocalNetworks:
    """The workers differ in their weights and share their operations, so sixteen start as soon as one."""

    def __init__(self, runtime: Runtime, config: Config[UnrealOptions], spec: EnvironmentSpec) -> None:
        self._runtime, self.config, self.spec = runtime, config, spec
        self.state_size = self._network(None).state_size

    def sequence_specs(self, count: int) -> Sequences:
        return Sequences.specs(self.spec, self.state_size, self.config.agent.local_t_max, count)

    def function(self, build: Callable[..., Any], *inputs: Any) -> Function:
        """As Runtime.function, but a call starts with a worker's index, and `build` with that worker's network."""
        return self._runtime.function(
            lambda worker, *tensors: build(self._network(worker), *tensors), tf.TensorSpec([], tf.int32), *inputs
        )

    def finish(self) -> None:
        """Call it once acting and learning are built, since they are what asks for the weights."""
        self.sync = self.function(lambda network: network.weights.sync())

    def _network(self, worker: tf.Tensor | None) -> Network:
        weights = Weights(self._runtime.store, self._runtime.dtype, worker)
        return Network(weights, self.config.agent, self.config.network, self.spec)


class LocalNetwork:
    """Its actor and its learner both read it, and only `sync` changes it."""

    def __init__(self, networks: LocalNetworks, index: int) -> None:
        self._networks, self.index = networks, np.array(index, np.int32)
        self.version = 0  # how often it has been synced

    def sync(self) -> None:
        self._networks.sync(self.index)
        self.version += 1
