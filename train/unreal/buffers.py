"""Arrays that TensorFlow reads in place."""

import math

import numpy as np

from model.unreal.batches import Layout

ALIGNMENT = 64  # it copies any array that does not start on such a boundary


def allocate(layout: Layout) -> np.ndarray:
    dtype, shape = layout
    size = np.dtype(dtype).itemsize * math.prod(shape)
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    return memory[start : start + size].view(dtype).reshape(shape)
