import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from model.weights import Weights, constant
from train.runtime import Runtime

INDEX = tf.TensorSpec([], tf.int32)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("size", [3, 1024])  # a row of the second is read in place
def test_a_local_copy_follows_the_global_weight_only_when_its_worker_syncs(precision, size):
    runtime = Runtime("cpu", precision, 0, workers=3)
    read = runtime.function(lambda i: Weights(runtime.store, runtime.dtype, i).get("w", [size], constant(1)) * 2, INDEX)
    sync = runtime.function(lambda i: Weights(runtime.store, runtime.dtype, i).sync(), INDEX)
    step = runtime.function(lambda: runtime.store.variables["global/w"].assign_add(np.ones(size, np.float32)).op)
    for worker in (0, 1, 2, 1):
        sync(np.int32(worker))
        step()
    for worker, value in 2 * [(0, 1), (1, 4), (2, 3)]:
        assert (read(np.int32(worker)) == 2 * value).all()


def test_each_worker_has_a_memory_of_its_own():
    runtime = Runtime("cpu", "float32", 0, workers=2)

    def count(worker):
        memory = Weights(runtime.store, tf.float32, worker).memory("calls", [64])
        return memory.value, memory.assign(memory.value + 1)

    call = runtime.function(count, INDEX)
    assert [call(np.int32(worker))[0].mean() for worker in (0, 0, 1, 0, 1)] == [0, 1, 0, 2, 1]
