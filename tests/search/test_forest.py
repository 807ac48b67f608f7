"""Invariants of the trees, under seeded random models."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Forest, GumbelRules, Prediction, SearchRules, search
from tests.search.random_world import RandomWorld

common = {"simulations": st.integers(1, 25), "gamma": st.sampled_from([0.8, 0.997, 1.0])}
all_rules = st.builds(
    SearchRules,
    **common,
    q_frame=st.sampled_from(["parent", "root"]),
    unvisited=st.sampled_from(["sibling_mean", "pessimistic"]),
) | st.builds(GumbelRules, **common, considered_actions=st.sampled_from([1, 3, 16]))
both_rules = pytest.mark.parametrize("rule", [SearchRules, GumbelRules])
any_search = given(st.integers(0, 2**31), st.sampled_from([1, 2, 4, 18]), st.sampled_from([1, 2, 3, 9]), all_rules)


@any_search
@settings(max_examples=60)
def test_every_node_averages_the_returns_of_the_evaluations_below_it(seed, actions, length, rules):
    world = RandomWorld(seed, actions, length, rules.gamma)
    forest = Forest(world.roots([0]), rules)
    for _ in range(rules.simulations):
        forest.expand(world(*forest.select()))
    nodes, result = forest.nodes(0), forest.result()
    paths = [()]
    for node in nodes[1:]:
        paths.append((*paths[node["parent"]], int(node["action"])))
    returns = {
        path: world.earned(0, path) + rules.gamma ** len(path) * world.facts(0, path)[1] for _, path in world.states
    }

    assert len(returns) == rules.simulations + 1, "a node was evaluated twice"
    assert len(set(paths)) == len(paths) <= 1 + rules.simulations * length
    for index, (path, node) in enumerate(zip(paths, nodes, strict=True)):
        below = [value for leaf, value in returns.items() if leaf[: len(path)] == path]
        assert node["visits"] == len(below) == (path in returns) + nodes["visits"][nodes["parent"] == index].sum()
        assert node["mean"] == pytest.approx(np.mean(below))
        assert (node["evaluation"] >= 0) == (path in returns)
    assert result.visits.sum() == result.primitive_visits.sum() + result.option_visits[0] == rules.simulations
    assert result.primitive_visits.min() >= 0
    assert result.depths[0] == max(map(len, paths))
    if isinstance(rules, SearchRules):
        assert result.values[0] == pytest.approx(np.mean(list(returns.values())))
        assert result.policy * rules.simulations == pytest.approx(result.visits)


@any_search
@settings(max_examples=15)
def test_a_tree_grows_the_same_alone_as_in_a_batch(seed, actions, length, rules):
    world = RandomWorld(seed, actions, length, rules.gamma)
    together, alone = search(world.roots([0, 1, 2]), world, rules), search(world.roots([1]), world, rules)
    for name, value in vars(alone).items():
        if value is not None:
            np.testing.assert_array_equal(getattr(together, name)[1], value[0], err_msg=name)


@both_rules
def test_options_that_always_stop_leave_plain_muzero(rule):
    world, rules = RandomWorld(0, 4, 1, 0.997), rule()

    def stopping(prediction):
        return prediction._replace(option_logits=np.tile(np.eye(5)[-1], (3, 5, 1)))

    plain = search(world.roots([0, 1, 2]), world, rules)
    stopped = search(stopping(world.roots([0, 1, 2])), lambda *question: stopping(world(*question)), rules)
    assert plain.visits.tolist() == stopped.visits.tolist()
    assert plain.values.tolist() == stopped.values.tolist()


@both_rules
def test_a_model_that_returns_nan_still_gives_a_whole_tree(rule):
    root = Prediction(*(np.full(shape, np.nan) for shape in [2, 2, 2, (2, 4), (2, 2, 5)]))
    result = search(root, lambda *_: root, rule(simulations=10))
    assert result.visits.sum(axis=1).tolist() == [10, 10]


def test_misuse_is_refused_before_it_reaches_compiled_code():
    world = RandomWorld(0, 4, 3, 1.0)
    root, rules = world.roots([0, 1]), SearchRules(simulations=1)
    with pytest.raises(ValueError, match="shape"):
        search(root, lambda *_: root._replace(policy_logits=np.zeros((2, 5))), rules)
    with pytest.raises(ValueError, match="option_logits"):
        search(root, lambda *_: root._replace(option_logits=None), rules)
    with pytest.raises(ValueError, match="legal"):
        search(root, world, rules, legal=np.zeros((2, 4), bool))
    with pytest.raises(ValueError, match="q_frame"):
        SearchRules(q_frame="leaf")
    forest = Forest(root, rules)
    forest.expand(world(*forest.select()))
    with pytest.raises(RuntimeError):
        forest.select()
    with pytest.raises(RuntimeError):
        forest.expand(root)


def test_the_example_in_the_docs_prints_what_they_say(capsys):
    page = (Path(__file__).parents[2] / "docs" / "search.md").read_text(encoding="utf-8")
    code, output = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == output
