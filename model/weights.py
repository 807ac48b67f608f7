"""The global variables of a run, and the local copies through which networks read them."""

import copy
import zlib
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow.compat.v1 as tf

Initializer = Callable[[np.random.Generator, Sequence[int]], np.ndarray]


def uniform(bound: float) -> Initializer:
    return lambda random, shape: random.uniform(-bound, bound, shape)


def constant(value: float | np.ndarray) -> Initializer:
    return lambda _, shape: np.full(shape, value)


def _variable(name: str, initial: tf.Tensor, use_resource: bool = False) -> tf.Variable:
    # Reference variables are read and updated in place without locks, as A3C's threads expect.
    with tf.control_dependencies(None), tf.name_scope(None):
        return tf.Variable(initial, name=name, use_resource=use_resource)


class Store:
    """A run's global variables. Each comes into being when first asked for."""

    def __init__(self, seed: int) -> None:
        self.variables: dict[str, tf.Variable] = {}  # all that a checkpoint holds
        self.scratch: dict[str, tf.Variable] = {}  # those that start from zeros at each launch
        self._initializers: dict[str, Initializer] = {}
        self._seed = seed

    def variable(
        self,
        name: str,
        shape: Sequence[int],
        initializer: Initializer,
        dtype: tf.DType = tf.float32,
        atomic: bool = False,
    ) -> tf.Variable:
        """An `atomic` one is never read half-updated, and no addition to it is lost."""
        if name not in self.variables:
            with tf.control_dependencies(None):
                self.variables[name] = _variable(name, tf.placeholder(dtype, shape), use_resource=atomic)
            self._initializers[name] = initializer
        return self.variables[name]

    def scratch_variable(self, name: str, shape: Sequence[int], dtype: tf.DType = tf.float32) -> tf.Variable:
        """An atomic variable that is not saved."""
        if name not in self.scratch:
            with tf.control_dependencies(None):
                self.scratch[name] = _variable(f"scratch/{name}", tf.zeros(shape, dtype), use_resource=True)
        return self.scratch[name]

    def initial_value(self, name: str) -> np.ndarray:
        """Seeded by name, so a layer starts the same whichever other layers the network has."""
        random = np.random.default_rng([self._seed, zlib.crc32(name.encode())])
        return self._initializers[name](random, self.variables[name].shape.as_list())


class Weights:
    """One network's weights in the type that it computes in.

    With a `local_scope` they are copies, which only `sync` sets. Without one the
    network reads the global variables themselves.
    """

    def __init__(self, store: Store, dtype: tf.DType, local_scope: str | None = None) -> None:
        self.store, self.dtype = store, dtype
        self._local_scope = local_scope
        self._tensors: dict[str, tf.Tensor] = {}
        self._copy_operations: list[tf.Operation] = []

    @property
    def float32(self) -> Weights:
        """The same weights, for layers that compute in float32 whatever the others do."""
        view = copy.copy(self)
        view.dtype = tf.float32
        return view

    def get(self, name: str, shape: Sequence[int], initializer: Initializer) -> tf.Tensor:
        """The trainable weight of this name."""
        name = f"global/{name}"
        if name not in self._tensors:
            master = self.store.variable(name, shape, initializer)
            with tf.control_dependencies(None):
                value = tf.cast(master.value(), self.dtype)
                if self._local_scope:
                    # A resource variable adopts an array without copying it, which is safe only after a cast.
                    is_cast = self.dtype != tf.float32
                    local = _variable(name.replace("global", self._local_scope, 1), value, use_resource=is_cast)
                    self._copy_operations.append(tf.assign(local, value).op)
                    value = local.value()
            self._tensors[name] = value
        return self._tensors[name]

    def statistic(self, name: str, shape: Sequence[int], initializer: Initializer, atomic: bool = False) -> tf.Variable:
        """A global float32 variable that is saved with the weights but gets no gradient, such as a running mean."""
        return self.store.variable(f"global/{name}", shape, initializer, atomic=atomic)

    def memory(self, name: str, shape: Sequence[int], dtype: tf.DType = tf.float32) -> tf.Variable:
        """A variable of this network alone, which starts as zeros and is not saved."""
        return self.store.scratch_variable(f"{self._local_scope or 'global'}/{name}", shape, dtype)

    def sync(self) -> tf.Operation:
        """Copies the global values of all weights asked for so far."""
        return tf.group(self._copy_operations)

    def gradients(self, loss: tf.Tensor) -> dict[str, tf.Tensor]:
        """Float32 gradients by the name of the global variable, for the weights that the loss reaches."""
        gradients = tf.gradients(loss, list(self._tensors.values()))
        return {
            name: tf.cast(tf.convert_to_tensor(gradient), tf.float32)
            for name, gradient in zip(self._tensors, gradients, strict=True)
            if gradient is not None
        }
