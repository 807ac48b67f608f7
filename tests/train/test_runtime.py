from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from errors import UserError
from model.weights import constant
from train.runtime import Runtime
from train.unreal.trajectory import allocator


def test_a_function_never_writes_into_its_arguments():
    spec = tf.TensorSpec([5, 32])
    triple = Runtime("cpu", "float32", 0).function(lambda x: x[1:] * 3, spec)
    array = allocator(spec)()  # aligned, so that TensorFlow reads it in place
    array[:] = 1
    assert (triple(array) == 3).all()
    assert (array == 1).all()


def test_a_state_that_lacks_a_variable_is_refused_whole():
    runtime = Runtime("cpu", "float32", 0)
    with runtime.building():
        for name in ("global/a", "global/b"):
            runtime.store.variable(name, [], constant(1))
    with pytest.raises(UserError, match="has no global/b"):
        runtime.restore({"global/a": np.float32(2)})
    assert runtime.state() == {"global/a": 1, "global/b": 1}


@pytest.mark.parametrize("on_gpu", [False, True])  # which decides only how the arguments get in
def test_threads_that_call_one_function_at_once_each_get_their_own_result(on_gpu):
    runtime = Runtime("cpu", "float32", 0)
    runtime.on_gpu = on_gpu
    product = runtime.function(lambda x, y: x @ y["right"], tf.TensorSpec([64, 64]), {"right": tf.TensorSpec([64, 1])})

    def call_often(value):
        x, y = np.full((64, 64), value, np.float32), {"right": np.ones((64, 1), np.float32)}
        return {product(x, y).mean() for _ in range(200)}

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(call_often, range(8))) == [{64 * value} for value in range(8)]


def test_on_a_cpu_a_call_does_not_go_through_session_run(monkeypatch):
    runtime = Runtime("cpu", "float32", 0)
    double = runtime.function(lambda x: 2 * x, tf.TensorSpec([]))
    monkeypatch.delattr(type(runtime.session).__base__, "run")
    assert double(np.float32(3)) == 6
