"""The graph and the session that all threads of an agent share, and the way in and out of its variables."""

import ctypes
import functools
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import llvmlite.binding
import numpy as np
import tensorflow.compat.v1 as tf

from errors import UserError
from model.weights import Store
from record.checkpoints import Arrays


class Runtime:
    def __init__(self, device: str, precision: str, seed: int) -> None:
        tf.disable_control_flow_v2()  # version 2 cannot update reference variables in a branch
        _keep_freed_memory()
        os.environ.setdefault("TF_MKL_OPTIMIZE_PRIMITIVE_MEMUSE", "false")  # or oneDNN plans each gradient anew
        on_gpu = device != "cpu" and bool(tf.config.list_physical_devices("GPU"))
        if device == "gpu" and not on_gpu:
            raise UserError("--device=gpu, but TensorFlow sees no GPU")
        if precision == "auto":
            precision = "bfloat16" if has_native_bfloat16() and not on_gpu else "float32"
        self.dtype = tf.as_dtype(precision)
        self.store = Store(seed)
        self.graph = tf.Graph()
        self.graph.seed = seed
        self.session = tf.Session(graph=self.graph, config=session_config(on_gpu))
        self._initialised: set[str] = set()

    @contextmanager
    def building(self) -> Iterator[None]:
        """Add to the graph inside this. On the way out, new global variables get their first values."""
        with self.graph.as_default():
            yield
        self.restore({name: self.store.initial_value(name) for name in self.store.variables.keys() - self._initialised})

    def function(self, build: Callable[..., Any], inputs: Sequence[tuple[Any, Sequence[int | None]]]) -> "Function":
        """`build` takes one tensor for each (dtype, shape) of `inputs` and returns a nest of tensors."""
        with self.building():
            return Function(self.session, build, inputs)

    def state(self) -> Arrays:
        return {name: np.array(value) for name, value in self.session.run(self.store.variables).items()}

    def restore(self, state: Arrays) -> None:
        """Sets the variables that `state` names. Its other arrays, such as those of unused heads, are ignored."""
        variables = {name: variable for name, variable in self.store.variables.items() if name in state}
        for name, variable in variables.items():
            if variable.shape != state[name].shape:
                raise UserError(
                    f"the checkpoint does not fit this network and environment: its {name} has shape "
                    f"{list(state[name].shape)} where {variable.shape.as_list()} is needed"
                )
        if variables:
            feed = {variable.initial_value: np.array(state[name], np.float32) for name, variable in variables.items()}
            self.session.run([variable.initializer for variable in variables.values()], feed)
            self._initialised.update(variables)


class Function:
    """A part of the graph as a Python function of arrays, for one thread at a time.

    Session.run spends several times longer holding the GIL over a feed_dict than a small network
    needs for a step. A callable without feeds skips that, so the graph pulls its inputs instead.
    """

    def __init__(
        self, session: tf.Session, build: Callable[..., Any], inputs: Sequence[tuple[Any, Sequence[int | None]]]
    ) -> None:
        self._arguments: Sequence[np.ndarray] = ()
        tensors = tf.numpy_function(self._pull, [], [dtype for dtype, _ in inputs]) if inputs else []
        tensors = tensors if isinstance(tensors, list) else [tensors]
        for tensor, (_, shape) in zip(tensors, inputs, strict=True):
            tensor.set_shape(shape)
        self._session, self._fetches = session, build(*tensors)

    def __call__(self, *arguments: np.ndarray) -> Any:
        """The arrays must have exactly the declared types and shapes."""
        self._arguments = arguments
        return self._run()

    @functools.cached_property
    def _run(self) -> Callable[[], Any]:
        """Made on first use, since the session reads the whole graph again whenever it has grown."""
        return self._session.make_callable(self._fetches)

    def _pull(self) -> Sequence[np.ndarray]:
        return self._arguments


def session_config(on_gpu: bool) -> tf.ConfigProto:
    """Each call runs on its caller's thread alone: the workers are the parallelism."""
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1, allow_soft_placement=True)
    config.device_count["GPU"] = int(on_gpu)
    config.gpu_options.allow_growth = True
    return config


def has_native_bfloat16() -> bool:
    """Only oneDNN's kernels use the instructions, and only on Linux are they on by default."""
    if platform.system() != "Linux" or os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0":
        return False
    return bool(llvmlite.binding.get_host_cpu_features().get("avx512bf16"))


def _keep_freed_memory() -> None:
    """glibc returns large blocks to the kernel when they are freed, and each update would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**30)
        mallopt(top_pad, 2**26)
        mallopt(mmap_threshold, 2**25)
