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

    def __init__(self, seed: int, workers: int = 1) -> None:
        self.workers = workers
        self.variables: dict[str, tf.Variable] = {}  # all that a checkpoint holds
        self.scratch: dict[str, tf.Variable] = {}  # those that start from zeros at each launch
        self.copies: dict[str, tf.Variable] = {}  # [workers, ...] local weights, by the name of the global variable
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

    def scratch_variable(
        self, name: str, shape: Sequence[int], dtype: tf.DType = tf.float32, atomic: bool = False
    ) -> tf.Variable:
        """A variable that is not saved."""
        if name not in self.scratch:
            with tf.control_dependencies(None):
                self.scratch[name] = _variable(f"scratch/{name}", tf.zeros(shape, dtype), use_resource=atomic)
        return self.scratch[name]

    def initial_value(self, name: str) -> np.ndarray:
        """Seeded by name, so a layer starts the same whichever other layers the network has."""
        random = np.random.default_rng([self._seed, zlib.crc32(name.encode())])
        return self._initializers[name](random, self.variables[name].shape.as_list())


class Memory:
    """What one worker keeps from a call to the next."""

    def __init__(self, rows: tf.Variable, worker: tf.Tensor | int) -> None:
        self._rows, self._worker = rows, worker
        self.value = tf.gather(rows, worker)  # a copy, as it was before this call

    def assign(self, value: tf.Tensor) -> tf.Operation:
        with tf.control_dependencies([self.value]):
            return _set_row(self._rows, self._worker, value)


class Weights:
    """One network's weights in the type that it computes in.

    Given a `worker`'s index, they are that worker's copies, which only `sync` sets. The index can be a tensor, so that
    the same operations serve every worker. Without one the network reads the global variables themselves.
    """

    def __init__(self, store: Store, dtype: tf.DType, worker: tf.Tensor | int | None = None) -> None:
        self.store, self.dtype = store, dtype
        self._worker = worker
        self._tensors: dict[str, tf.Tensor] = {}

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
                if self._worker is None:
                    self._tensors[name] = tf.cast(master.value(), self.dtype)
                else:
                    rows = self.store.copies[name] = self._rows(f"local/{name}", shape, self.dtype)
                    self._tensors[name] = rows.value()[self._worker]  # a view, not another copy
        return self._tensors[name]

    def statistic(self, name: str, shape: Sequence[int], initializer: Initializer, atomic: bool = False) -> tf.Variable:
        """A global float32 variable that is saved with the weights but gets no gradient, such as a running mean."""
        return self.store.variable(f"global/{name}", shape, initializer, atomic=atomic)

    def memory(self, name: str, shape: Sequence[int], dtype: tf.DType = tf.float32) -> Memory:
        """It is this network's alone, starts as zeros and is not saved."""
        return Memory(self._rows(f"memory/{name}", shape, dtype), 0 if self._worker is None else self._worker)

    def sync(self) -> tf.Operation:
        """Copies the global values of all weights that any local network has asked for so far."""
        masters, copies = self.store.variables, self.store.copies.items()
        return tf.group([_set_row(rows, self._worker, masters[name].value()) for name, rows in copies])

    def gradients(self, loss: tf.Tensor) -> dict[str, tf.Tensor]:
        """Float32 gradients by the name of the global variable, for the weights that the loss reaches."""
        gradients = tf.gradients(loss, list(self._tensors.values()))
        return {
            name: tf.cast(tf.convert_to_tensor(gradient), tf.float32)
            for name, gradient in zip(self._tensors, gradients, strict=True)
            if gradient is not None
        }

    def _rows(self, name: str, shape: Sequence[int], dtype: tf.DType) -> tf.Variable:
        return self.store.scratch_variable(name, [self.store.workers, *shape], dtype)


def _set_row(rows: tf.Variable, index: tf.Tensor | int, value: tf.Tensor) -> tf.Operation:
    return tf.scatter_update(rows, index, tf.cast(value, rows.dtype.base_dtype), use_locking=False).op
