"""What an actor hands to a learner."""

import math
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


def allocate(specs: Any) -> Any:
    """A nest of unset arrays that TensorFlow reads in place, for a nest of tf.TensorSpec."""

    def array(spec: tf.TensorSpec) -> np.ndarray:
        shape = spec.shape.as_list()
        size = spec.dtype.size * math.prod(shape)
        memory = np.empty(size + ALIGNMENT, np.uint8)
        start = -memory.ctypes.data % ALIGNMENT
        return memory[start : start + size].view(spec.dtype.as_numpy_dtype).reshape(shape)

    return tf.nest.map_structure(array, specs)
