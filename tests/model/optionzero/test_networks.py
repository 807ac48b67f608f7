import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from environment.spec import EnvironmentSpec, Kind, Part
from errors import UserError
from model.optionzero.graph_search import GraphSearch
from model.optionzero.residual import move_planes
from search import Prediction, SearchRules, search
from tests.train.optionzero.replay_games import make_config
from train.optionzero.history import blank_history, history_inputs
from train.optionzero.planner import make_network
from train.runtime import Runtime

PICTURE, PLANES = Part(Kind.PICTURE, (32, 32, 3), "uint8"), Part(Kind.PLANES, (10, 20, 5))
SYMBOLS, VECTOR = Part(Kind.SYMBOLS, (3, 3, 2), "uint8", 4), Part(Kind.VECTOR, (4,))


def spec_of(*parts):
    return EnvironmentSpec({f"part{index}": part for index, part in enumerate(parts)}, ("a", "b", "c", "d"), 1.0)


@pytest.mark.parametrize(
    ("network", "precision", "parts", "state_shape"),
    [
        ("small", "float32", [PICTURE, SYMBOLS, VECTOR], (8,)),
        ("small", "bfloat16", [PLANES], (8,)),
        ("gated", "bfloat16", [PICTURE, VECTOR], (8,)),
        ("residual", "float32", [VECTOR, PICTURE, SYMBOLS], (2, 2, 8)),
        ("residual", "float32", [PLANES], (10, 20, 8)),
        ("residual", "bfloat16", [VECTOR], (6, 6, 8)),
    ],
)
def test_a_new_network_sees_every_part_is_undecided_and_has_no_options(network, precision, parts, state_shape):
    config = make_config(True, network=network, state_size=8, history=2, max_option_length=3)
    runtime, spec = Runtime("cpu", precision, 0), spec_of(*parts)
    model = make_network(runtime, config, spec, training=False)

    def build(history):
        states = model.initial_inference(history).states
        return states, model.recurrent_inference(states[:2], tf.constant([[1, -1, -1], [1, 2, -1]]))

    history = blank_history(spec, 2 + len(parts), 2)
    for row, array in enumerate(history.observations.values(), 2):
        array[row, 0] = 255 if array.shape[2] == 32 else 1
    roots, prediction = runtime.function(build, history_inputs(spec, None, 2))(history)

    assert not any(np.allclose(roots[0], root) for root in roots[2:])
    states = prediction.states.reshape(2, -1)
    assert prediction.states.shape == (2, *state_shape)
    assert not np.allclose(*states), "the move's second action made no difference"
    if network == "gated":
        np.testing.assert_allclose((states**2).mean(axis=1), 1, atol=1e-3)
    else:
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
    training, playing = (make_network(runtime, make_config(), spec_of(VECTOR), training=t) for t in (True, False))
    inputs = tf.TensorSpec([500, 3])
    train = runtime.function(lambda x: (training.batch_norm("n", x), training.update_running_averages()), inputs)
    play = runtime.function(lambda x: playing.batch_norm("n", x), inputs)
    x = np.random.default_rng(0).normal(5, 3, (500, 3)).astype(np.float32)

    np.testing.assert_allclose(play(x), x, rtol=1e-3)
    for _ in range(100):
        normalised, _ = train(x)
    np.testing.assert_allclose(play(x), normalised, atol=0.01)


def test_the_search_in_the_graph_equals_the_one_in_python():
    config, spec, rng = make_config(max_option_length=3), spec_of(VECTOR), np.random.default_rng(0)
    runtime, rules = Runtime("cpu", "float32", 0), SearchRules(simulations=20)
    network, looped = make_network(runtime, config, spec, training=False), GraphSearch(rules)
    run = runtime.function(
        lambda history: looped.build(network.initial_inference(history), network.recurrent_inference),
        history_inputs(spec, None, 1),
    )
    model = runtime.function(network.recurrent_inference, tf.TensorSpec([None, 64]), tf.TensorSpec([None, 3], tf.int32))
    runtime.restore({name: rng.normal(0, 0.2, array.shape) for name, array in runtime.state().items()})
    history = blank_history(spec, 5, 1)
    history.observations["part0"][:] = rng.random((5, 1, 4))

    run(history)

    expected = search(Prediction(*looped.root), model, rules)
    assert expected.option_visits.any()
    for name, value in vars(looped.forest.result()).items():
        if value is not None:
            np.testing.assert_allclose(value, getattr(expected, name), atol=1e-5, err_msg=name)
