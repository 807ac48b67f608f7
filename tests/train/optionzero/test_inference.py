import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from config.configuration import resolve
from environment.spec import EnvironmentSpec, Kind, Part
from tests.graphs import specs_like
from train.optionzero.inference import OptionZeroInference

PARTS = {"x": Part(Kind.VECTOR, (2,), in_unit_range=True), "mask": Part(Kind.VECTOR, (3,), in_unit_range=True)}
SPEC = EnvironmentSpec(PARTS, ("a", "b", "c"), 1.0, action_mask="mask")


def make_inference(**flags):
    config = resolve({"agent": "optionzero", "max_option_length": 3, "history": 2, "simulations": 16} | flags)
    return OptionZeroInference(config, SPEC, 0, "cpu")


def play(inference, masks):
    """One game. Returns each step's action, and whether it searched."""
    state, played = inference.initial_state(1), []
    for step, mask in enumerate(masks):
        choice = inference.choose(np.array([([step, 1], mask)], SPEC.observation_dtype), state)
        state = choice.output.state
        played.append((int(choice.output.actions[0]), len(choice.searched) == 1))
    return played, state


@pytest.mark.parametrize(
    ("committed", "masks", "expected", "remembered"),
    [
        (True, [[1, 1, 1]] * 4, [(0, True), (0, False), (1, False), (0, True)], [0, 3]),
        (False, [[1, 1, 1]] * 4, [(0, True), (0, False), (0, True), (0, False)], [2, 3]),
        (True, [[1, 1, 1], [0, 0, 1], [1, 0, 1]], [(0, True), (2, True), (0, True)], [1, 2]),
        (False, [[1, 1, 1], [1, 1, 1], [0, 1, 0]], [(0, True), (0, False), (1, False)], [1, 2]),
    ],
)
def test_an_option_ends_at_an_illegal_action_and_unless_committed_where_the_policy_disagrees(
    committed, masks, expected, remembered
):
    """The policy is sure of action 0, and the option head of 0, 0, 1."""
    inference = make_inference(commit_to_options=committed)
    biases = {"global/policy/logits/bias": [20, 0, 0], "global/option/logits/bias": 20 * np.eye(4)[:2].ravel()}
    inference.runtime.restore(inference.runtime.state() | {name: np.array(bias) for name, bias in biases.items()})

    played, state = play(inference, masks)

    assert played == expected
    assert state["history_0"][0, :, 0].tolist() == remembered


def test_a_softened_root_changes_the_search_and_not_the_networks_own_policy():
    inference = make_inference(root_temperature=3.0, max_option_length=1)
    inference.runtime.restore(inference.runtime.state() | {"global/policy/logits/bias": np.log([16, 4, 1])})
    observations = np.ones(1, SPEC.observation_dtype)
    for share, odds in ((0.0, [16, 4, 1]), (0.5, [4, 2, 1])):
        inference._planner.soften(share)
        plan = inference.choose(observations, inference.initial_state(1)).plan
        assert plan.result.policy[0] == pytest.approx(np.divide(odds, sum(odds)), abs=1e-4)
        assert np.exp(plan.root.policy_logits[0]) == pytest.approx([16, 4, 1])


def test_the_graph_gives_what_a_step_of_one_simulation_does():
    """With one simulation and no options, Gumbel search plays the network's likeliest legal action."""
    inference, rng = make_inference(simulations=1, max_option_length=1), np.random.default_rng(0)
    runtime, rewards = inference.runtime, np.zeros(20, np.float32)
    observations, ours, theirs = np.zeros(20, SPEC.observation_dtype), *(inference.initial_state(20) for _ in range(2))
    run = runtime.function(inference.build, *specs_like((SPEC.split(observations), ours, rewards)))
    runtime.restore({name: rng.normal(0, 0.2, array.shape) for name, array in runtime.state().items()})

    for _ in range(3):
        observations["x"], observations["mask"] = rng.normal(size=(20, 2)), 1 - np.eye(3)[rng.integers(3, size=20)]
        stepped, built = inference.step(observations, ours, rewards), run(SPEC.split(observations), theirs, rewards)
        ours, theirs = stepped.state, built.state
        tf.nest.map_structure(lambda *pair: np.testing.assert_allclose(*pair, atol=1e-6), stepped, built)
        assert observations["mask"][range(20), built.actions].all()
        assert not built.probabilities[observations["mask"] == 0].any()
