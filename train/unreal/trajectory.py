"""What an actor hands to a learner."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import Sequences

ALIGNMENT = 64  # TensorFlow copies any array that does not start on such a boundary


class Trajectory(NamedTuple):
    """A plain nest of arrays, which nothing overwrites."""

    sequences: Sequences  # its `rewards` are zeros, until a learner computes them
    core_states: np.ndarray  # [T + 1, B, S]; before each observation
    values: np.ndarray  # [T + 1, B]; the actor's
    version: int  # of the local network that acted
    activations: tuple[np.ndarray, ...] = ()  # [T + 1, B, ...] each; the encoder's, which spare that version a pass


def allocator(specs: Any) -> Callable[[], Any]:
    """For a nest of tf.TensorSpec, a function that returns a new nest of unset arrays."""
    layouts = [(spec.shape.as_list(), np.dtype(spec.dtype.as_numpy_dtype)) for spec in tf.nest.flatten(specs)]
    return lambda: tf.nest.pack_sequence_as(specs, [aligned_array(*layout) for layout in layouts])


def aligned_array(shape: Sequence[int], dtype: np.dtype) -> np.ndarray:
    """An unset array that TensorFlow reads in place."""
    memory = np.empty(dtype.itemsize * math.prod(shape) + ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % ALIGNMENT)
