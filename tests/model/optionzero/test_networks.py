import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec, Kind, Part
from errors import UserError
from model.optionzero.batch import Seen
from model.optionzero.graph_search import GraphSearch
from model.optionzero.residual import move_planes
from options import OptionZeroOptions
from search import Prediction, SearchRules, search
from train.optionzero.planner import make_network, seen_inputs
from train.runtime import Runtime, positional


def spec_of(shape, dtype=np.float32):
    return EnvironmentSpec(
        {"x": Part(Kind.PICTURE if dtype == np.uint8 else Kind.VECTOR, shape, np.dtype(dtype).name)},
        ("a", "b", "c", "d"),
        1.0,
    )


@pytest.mark.parametrize(
    ("network", "precision", "spec", "state_shape"),
    [
        ("small", "float32", spec_of((16, 16, 3), np.uint8), (8,)),
        ("small", "bfloat16", spec_of((10, 20, 5)), (8,)),
        ("residual", "float32", spec_of((96, 96, 3), np.uint8), (6, 6, 8)),
        ("residual", "float32", spec_of((10, 20, 5)), (10, 20, 8)),
        ("residual", "bfloat16", spec_of((4,)), (6, 6, 8)),
    ],
)
def test_a_new_network_is_undecided_and_has_no_options(network, precision, spec, state_shape):
    options = OptionZeroOptions(network=network, state_size=8, history=2, max_option_length=3)
    runtime = Runtime("cpu", precision, 0)
    model = make_network(runtime, options, spec, training=False)

    def build(*seen):
        return model.after(model.at_root(Seen(*seen)).states, tf.constant([[1, -1, -1], [1, 2, -1]]))

    observations = np.ones((2, 2, *spec.observation_shape), spec.observation_dtype)
    prediction = runtime.function(build, *positional(seen_inputs(options, spec, 2)))(
        observations, np.zeros((2, 2), np.float32)
    )

    states = prediction.states.reshape(2, -1)
    assert prediction.states.shape == (2, *state_shape)
    assert not np.allclose(*states), "the move's second action made no difference"
    np.testing.assert_allclose([states.min(axis=1), states.max(axis=1)], [[0, 0], [1, 1]], atol=1e-3)
    np.testing.assert_allclose([prediction.rewards, prediction.values], 0, atol=1e-5)
    assert not prediction.policy_logits.any()
    assert prediction.option_logits.tolist() == [[[0, 0, 0, 0, 10]] * 2] * 2


def test_each_action_lights_its_own_cells():
    with tf.Graph().as_default(), tf.Session() as session:
        planes = session.run(move_planes(tf.constant([[17, 3, -1]]), 18, 6, 6))
        with pytest.raises(UserError, match="too small for 18 actions"):
            move_planes(tf.constant([[0]]), 18, 3, 3)
    assert [np.flatnonzero(planes[0, ..., slot]).tolist() for slot in range(3)] == [[34, 35], [6, 7], []]


def test_running_averages_come_to_match_the_training_batch():
    runtime = Runtime("cpu", "float32", 0)
    training, playing = (make_network(runtime, OptionZeroOptions(), spec_of((3,)), training=t) for t in (True, False))
    inputs = [(tf.float32, [500, 3])]
    train = runtime.function(
        lambda x: (training.batch_norm("n", x), training.update_running_averages()), *positional(inputs)
    )
    play = runtime.function(lambda x: playing.batch_norm("n", x), *positional(inputs))
    x = np.random.default_rng(0).normal(5, 3, (500, 3)).astype(np.float32)

    np.testing.assert_allclose(play(x), x, rtol=1e-3)
    for _ in range(100):
        normalised, _ = train(x)
    np.testing.assert_allclose(play(x), normalised, atol=0.01)


def test_the_search_in_the_graph_equals_the_one_in_python():
    options, spec, rng = OptionZeroOptions(max_option_length=3), spec_of((6,)), np.random.default_rng(0)
    runtime, rules = Runtime("cpu", "float32", 0), SearchRules(simulations=20)
    network, looped = make_network(runtime, options, spec, training=False), GraphSearch(rules)
    inputs = seen_inputs(options, spec, None)
    run = runtime.function(lambda *seen: looped.build(network.at_root(Seen(*seen)), network.after), *positional(inputs))
    after = runtime.function(network.after, *positional([(tf.float32, [None, 64]), (tf.int32, [None, 3])]))
    runtime.restore({name: rng.normal(0, 0.2, array.shape) for name, array in runtime.state().items()})

    run(rng.random((5, 1, 6), np.float32), np.zeros((5, 1), np.float32))

    expected = search(Prediction(*looped.root), after, rules)
    assert expected.option_visits.any()
    for name, value in vars(looped.forest.result()).items():
        np.testing.assert_allclose(value, getattr(expected, name), atol=1e-5, err_msg=name)
