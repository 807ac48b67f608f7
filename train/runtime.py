"""The graph and the session that all threads of an agent share, and the way in and out of its variables."""

import ctypes
import os
import platform
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from errors import UserError
from model.weights import Store
from record.checkpoints import Arrays
from train.device import choose_device, choose_precision

_BUILDING = threading.RLock()


class Runtime:
    def __init__(self, device: str, precision: str, seed: int, workers: int = 1) -> None:
        _keep_freed_memory()
        os.environ.setdefault("TF_MKL_OPTIMIZE_PRIMITIVE_MEMUSE", "false")  # or oneDNN plans each gradient anew
        device = choose_device(device)
        self.on_gpu, self.dtype = device == "gpu", tf.as_dtype(choose_precision(precision, device))
        self.store = Store(seed, workers)
        self.graph = tf.Graph()
        self.graph.seed = seed
        self.session = tf.Session(graph=self.graph, config=session_config(self.on_gpu))
        self._initialised: set[str] = set()

    @contextmanager
    def building(self) -> Iterator[None]:
        """Add to the graph inside this. On the way out, new global variables get their first values."""
        with self.graph.as_default(), _control_flow_v1():
            yield
        self._assign({name: self.store.initial_value(name) for name in self.store.variables.keys() - self._initialised})
        if scratch := self.store.scratch.keys() - self._initialised:
            self.session.run([self.store.scratch[name].initializer for name in scratch])
            self._initialised.update(scratch)

    def function(self, build: Callable[..., Any], *inputs: Any) -> Function:
        """Each of `inputs` is a nest of tf.TensorSpec. `build` takes such nests of tensors and returns a nest."""
        with self.building():
            return Function(self.session, build, inputs, feed=self.on_gpu)

    def state(self) -> Arrays:
        return {name: np.array(value) for name, value in self.session.run(self.store.variables).items()}

    def restore(self, state: Arrays) -> None:
        """Sets every variable. Other arrays of `state`, such as those of unused heads, are ignored."""
        for name, variable in self.store.variables.items():
            if name not in state:
                raise UserError(f"the checkpoint does not fit this network: it has no {name}")
            if variable.shape != state[name].shape:
                raise UserError(
                    f"the checkpoint does not fit this network and environment: its {name} has shape "
                    f"{list(state[name].shape)} where {variable.shape.as_list()} is needed"
                )
        self._assign({name: state[name] for name in self.store.variables})

    def _assign(self, values: Arrays) -> None:
        pairs = [(self.store.variables[name], value) for name, value in values.items()]
        if pairs:
            with self.graph.as_default():
                feed = {variable.initial_value: np.array(x, variable.dtype.as_numpy_dtype) for variable, x in pairs}
            self.session.run([variable.initializer for variable, _ in pairs], feed)
            self._initialised.update(values)


class Function:
    """A part of the graph as a Python function of arrays. Any number of threads may call it at once.

    Session.run spends several times longer holding the GIL over a feed_dict than a small network needs for a step.
    A callable without feeds skips that, so the graph pulls its inputs from the thread that it runs on.
    A graph that spans devices leaves its caller's thread, so there the inputs are fed.
    """

    def __init__(self, session: tf.Session, build: Callable[..., Any], inputs: Sequence[Any], feed: bool) -> None:
        self._caller = threading.local()
        specs = tf.nest.flatten(inputs)
        tensors = tf.nest.flatten(tf.numpy_function(self._pull, [], [spec.dtype for spec in specs])) if specs else []
        for tensor, spec in zip(tensors, specs, strict=True):
            tensor.set_shape(spec.shape)
        results = build(*tf.nest.pack_sequence_as(inputs, tensors))
        # TensorFlow reads the arrays in place, and would write into a slice of one that nothing else still holds.
        with tf.control_dependencies([x for x in tf.nest.flatten(results) if x is not None]):
            hold_arguments = tf.raw_ops.Assert(condition=True, data=tensors or [0])
        self._session, self._fetches, self._feeds = session, (results, hold_arguments), tensors if feed else None
        self._run: Callable[..., Any] | None = None
        self._first_call = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        """The nests of arrays must have exactly the declared structure, types and shapes."""
        self._caller.arguments = tf.nest.flatten(arguments)
        fed = self._caller.arguments if self._feeds else ()
        if not self._run:
            # The session optimises these operations at their first call, once for each thread that is early enough.
            with self._first_call:
                if not self._run:
                    run = self._session.make_callable(self._fetches, self._feeds)
                    results, self._run = run(*fed)[0], run
                    return results
        return self._run(*fed)[0]

    def _pull(self) -> Sequence[np.ndarray]:
        return self._caller.arguments


def session_config(on_gpu: bool) -> tf.ConfigProto:
    """Each call runs on its caller's thread alone: the workers are the parallelism."""
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1, allow_soft_placement=True)
    config.device_count["GPU"] = int(on_gpu)
    config.gpu_options.allow_growth = True
    rewriting = config.graph_options.rewrite_options
    rewriting.meta_optimizer_iterations = rewriting.ONE  # a second pass only lengthens the start
    return config


@contextmanager
def _control_flow_v1() -> Iterator[None]:
    """Version 2 cannot update reference variables in a branch. The switch is the process's, so it is put back."""
    with _BUILDING:
        was_enabled = tf.control_flow_v2_enabled()
        tf.disable_control_flow_v2()
        try:
            yield
        finally:
            if was_enabled:
                tf.enable_control_flow_v2()


def _keep_freed_memory() -> None:
    """glibc returns large blocks to the kernel when they are freed, and each update would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**30)
        mallopt(top_pad, 2**26)
        mallopt(mmap_threshold, 2**25)
