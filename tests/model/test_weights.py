import numpy as np
import pytest

from model.weights import Weights, constant
from train.runtime import Runtime


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_local_copy_follows_the_global_weight_only_when_synced(precision):
    runtime = Runtime("cpu", precision, 0)
    weights = Weights(runtime.store, runtime.dtype, "local")
    with runtime.building():
        local, sync = weights.get("w", [1000], constant(1)), weights.sync()
        step = runtime.store.variables["global/w"].assign_add(np.ones(1000, np.float32)).op
    for value in (1, 2, 3):
        runtime.session.run(sync)
        runtime.session.run(step)
        assert (runtime.session.run(local) == value).all()
