"""Gumbel search against a slow transcription of the paper and against mctx, and its invariants with options."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax

from search import NO_ACTION, Forest, GumbelRules, Noise, Prediction, choose_moves, search
from tests.search.random_world import RandomWorld
from tests.search.table_model import option_logits

SHAPES = [(2, 16, 16), (4, 16, 1), (4, 3, 16), (5, 50, 3), (18, 32, 16)]  # actions, simulations, considered


def given_noise(draws):
    return Noise(SimpleNamespace(gumbel=lambda size: np.asarray(draws, float)))


def some_legal(count, actions):
    legal = np.random.default_rng(0).random((count, actions)) < 0.7
    legal[:, -1] = legal[: count // 2] = True
    return legal


def slow_search(world, tree, rules, gumbel, legal):
    """With a list of returns on each edge, and halving as a shrinking list of actions."""
    returns = {}

    def visits(path):
        return np.array([len(returns.get((*path, action), [])) for action in range(world.actions)])

    def improved(path):
        _, value, logits, _ = world.facts(tree, path)
        logits, counts = logits if path else np.where(legal, logits, -np.inf), visits(path)
        q = np.array([np.mean(returns.get((*path, action), [0])) for action in range(world.actions)])
        if counts.any():
            value = (value + counts.sum() * np.average(q, weights=softmax(logits) * (counts > 0))) / (1 + counts.sum())
        q = np.where(counts > 0, q, value)
        return logits + (50 + counts.max()) * 0.1 * (q - q.min()) / max(np.ptp(q), rules.min_value_range), q

    def visit(path):
        reward, value, _, _ = world.facts(tree, path)
        if path in returns:
            lag = softmax(improved(path)[0]) - visits(path) / (1 + visits(path).sum())
            value += rules.depth_trust * (visit((*path, int(lag.argmax()))) - value)
        returns.setdefault(path, []).append(reward + rules.gamma * value)
        return returns[path][-1]

    def best(actions):
        return int(max(actions, key=lambda action: gumbel[action] + improved(())[0][action]))

    left = np.flatnonzero(legal).tolist()
    width = min(rules.considered_actions, len(left))
    phases = max(1, math.ceil(math.log2(width)))
    while visits(()).sum() < rules.simulations:
        for _ in range(max(1, rules.simulations // (phases * width))):
            waiting, left = left, []
            while len(left) < width and visits(()).sum() < rules.simulations:
                left.append(best(set(waiting) - set(left)))
                visit((left[-1],))
        width = min(width, max(2, width // 2))
    logits, q = improved(())
    return visits(()), softmax(logits), softmax(logits) @ q, best(np.flatnonzero(visits(()) == visits(()).max()))


@pytest.mark.parametrize(("min_value_range", "depth_trust"), [(1e-8, 1.0), (5.0, 0.25)])
@pytest.mark.parametrize(("actions", "simulations", "considered"), SHAPES)
def test_it_matches_a_slow_transcription(actions, simulations, considered, min_value_range, depth_trust):
    world, rules = (
        RandomWorld(0, actions, 1, 0.9),
        GumbelRules(simulations, 0.9, min_value_range, considered, depth_trust=depth_trust),
    )
    gumbel, legal = np.random.default_rng(1).gumbel(size=(4, actions)), some_legal(4, actions)

    result = search(world.roots(range(4)), world, rules, given_noise(gumbel), legal)

    for tree in range(4):
        visits, policy, value, action = slow_search(world, tree, rules, gumbel[tree], legal[tree])
        assert result.visits[tree].tolist() == visits.tolist()
        assert result.policy[tree] == pytest.approx(policy)
        assert result.values[tree] == pytest.approx(value)
        assert result.choices[tree] == action


@pytest.mark.parametrize(("actions", "simulations", "considered"), SHAPES)
def test_it_matches_mctx_on_the_same_noise(actions, simulations, considered):
    mctx, jax = pytest.importorskip("mctx"), pytest.importorskip("jax")
    rng, count, size = np.random.default_rng(0), 64, 997
    tables = (rng.integers(size, size=(size, actions)), *rng.normal(size=(2, size)), rng.normal(size=(size, actions)))
    successors, rewards, values, logits = tables
    starts, legal = np.arange(count), some_legal(count, actions)

    def at(states):
        return Prediction(states, rewards[states], values[states], logits[states])

    def recurrent(arrays, _, chosen, states):
        states = arrays[0][states, chosen]
        reward, value, prior_logits = (array[states] for array in arrays[1:])
        discount = jax.numpy.full(count, 0.9)
        return mctx.RecurrentFnOutput(reward=reward, discount=discount, prior_logits=prior_logits, value=value), states

    with jax.enable_x64():
        theirs = mctx.gumbel_muzero_policy(
            jax.device_put(tables),
            jax.random.key(0),
            jax.device_put(mctx.RootFnOutput(prior_logits=logits[starts], value=values[starts], embedding=starts)),
            recurrent,
            simulations,
            invalid_actions=jax.device_put(~legal),
            max_num_considered_actions=considered,
        )
    tree = jax.device_get(theirs.search_tree)
    forest = Forest(
        at(starts), GumbelRules(simulations, 0.9, 1e-8, considered), given_noise(tree.extra_data.root_gumbel), legal
    )
    for _ in range(simulations):
        states, moves = forest.select()
        forest.expand(at(successors[states, moves[:, 0]]))

    for field, expected in (
        ("parent", tree.parents),
        ("action", tree.action_from_parent),
        ("visits", tree.node_visits),
    ):
        np.testing.assert_array_equal([forest.nodes(index)[field] for index in starts], expected)
    np.testing.assert_array_equal(forest.result().choices, theirs.action)
    np.testing.assert_allclose(forest.result().policy, theirs.action_weights, atol=1e-6)


@pytest.mark.parametrize(("actions", "simulations", "considered"), SHAPES)
def test_options_leave_the_halving_as_it_is_and_are_played_only_if_tried_and_legal(actions, simulations, considered):
    rules, legal = GumbelRules(simulations, considered_actions=considered), some_legal(30, actions)
    noise = given_noise(np.random.default_rng(1).gumbel(size=legal.shape))
    plain, result = (
        search(world.roots(range(30)), world, rules, noise, legal)
        for world in (RandomWorld(0, actions, length, rules.gamma) for length in (1, 4))
    )
    moves = choose_moves(result, None)

    assert np.sort(result.visits).tolist() == np.sort(plain.visits).tolist()
    assert ((result.visits > 0) == (plain.visits > 0)).all()
    assert (result.visits[range(30), moves[:, 0]] == result.visits.max(axis=1)).all()
    assert (result.option_visits[moves[:, 1] != NO_ACTION] > 0).all()
    assert (np.take_along_axis(legal, moves, axis=1) | (moves == NO_ACTION)).all()
    assert not result.policy[~legal].any()
    assert result.policy.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("prior", "value", "move"), [(0.9, 0.0, [0, 1]), (0.9, -1.0, [0, -1]), (0.55, 1.0, [0, 1])])
def test_the_option_is_played_unless_its_value_outweighs_its_prior(prior, value, move):
    """Only the option ends in `value`: the policy always prefers action 0, and only the root has an option."""

    def model(states, moves, rows=None):
        reached = np.where(moves[:, 1] == 1, 1, states)
        rows = option_logits(rows, prior, 2, 2)[None]
        return Prediction(reached, np.zeros(1), reached * value, np.array([[0.0, -30.0]]), rows)

    root = model(np.zeros(1, int), np.zeros((1, 2)), [0, 1])
    result = search(root, model, GumbelRules(8, gamma=1.0))
    assert choose_moves(result, None).tolist() == [move]


def test_with_equal_values_the_noise_samples_the_policy_and_the_target_is_the_policy():
    zeros, priors = np.zeros(20_000), [0.6, 0.3, 0.1]
    root = Prediction(zeros, zeros, zeros, np.log([priors] * len(zeros)))
    result = search(root, lambda *_: root, GumbelRules(2), Noise(np.random.default_rng(0)))
    assert np.bincount(result.choices) / len(zeros) == pytest.approx(priors, abs=0.01)
    assert result.policy[0] == pytest.approx(priors)
