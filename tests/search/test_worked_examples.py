"""Small cases whose numbers can be checked with a pencil."""

import numpy as np
import pytest

from search import NO_ACTION, Forest, Noise, Prediction, SearchResult, SearchRules, choose_moves, puct, search
from search.moves import move_counts
from search.trees import NODE
from tests.search.table_model import TableModel, option_logits


def scale_record(**fields):
    tree = np.zeros(1, puct.SCALE)[0]
    for name, value in fields.items():
        tree[name] = value
    return tree


@pytest.mark.parametrize(("pessimistic", "untried"), [(False, 0.603683), (True, 0.187016)])
def test_primitive_stage(pessimistic, untried):
    nodes, scores = np.zeros(3, NODE), np.empty(3)
    nodes["visits"], nodes["mean"], nodes["discount"] = (9, 6, 2), (0, 3, 2), 1
    tree = scale_record(low=0, high=4, pessimistic=pessimistic)

    puct.action_scores(tree, nodes, 0, np.array([1, 2, -1], np.int32), np.array([0.7, 0.2, 0.1]), scores)

    assert scores == pytest.approx([0.853683, 0.235789, untried], abs=1e-6)


@pytest.mark.parametrize(
    ("option_visits", "option_value", "scores"),
    [(4, 0.6, (1.090038, 0.504182)), (0, 0.0, (2.735902, 0.587507)), (6, 0.5, (0.850027, 0.898261))],
)
def test_option_stage(option_visits, option_value, scores):
    assert puct.option_scores(6, 0.5, option_visits, option_value, 0.8) == pytest.approx(scores, abs=1e-6)


@pytest.mark.parametrize(("mean", "min_range", "scaled"), [(-7, 2, -0.75), (-4, 2, 0), (-4, 8, -0.25)])
def test_the_root_frame_ignores_the_parent(mean, min_range, scaled):
    parent, node = np.zeros(2, NODE)
    parent["reward"], parent["discount"], node["mean"] = -3, 0.5, mean
    tree = scale_record(low=-8, high=-4, root_frame=True, min_value_range=min_range)
    assert puct.scaled_value(tree, parent, node) == pytest.approx(scaled)


def test_backup_along_a_chain_with_an_option():
    """One action, so the routes are s0-s1, the option s0-s3 over s2, and s0-s1-s2."""
    nodes = [{"path": [0] * depth, "priors": [1.0], "value": value} for depth, value in enumerate((2, 2, 3, 4))]
    nodes[0] |= {"option": [0, 0, 0], "option_prior": 0.9}
    moves = [([], [0], 1), ([], [0, 0, 0], 2.5), ([0], [0], 0.5)]
    model = TableModel(nodes, [dict(zip(("from", "move", "reward"), move, strict=True)) for move in moves], 3)
    forest = Forest(model.at(()), SearchRules(simulations=3, gamma=0.9))

    for route_prior, visits, means in [
        (-9, [2, 1], [2.4, 2.8]),
        (9, [3, 2, 1, 1], [3.405333, 4.108, 5.416, 5.416]),
        (-9, [4, 3, 2, 1], [3.524, 4.032, 4.648, 5.416]),
    ]:
        forest._trees.nodes["option_prior"][0, 0] = route_prior  # far enough out of range to force the route
        forest.expand(model(*forest.select()))
        assert forest.nodes(0)["visits"].tolist() == visits
        assert forest.nodes(0)["mean"] == pytest.approx(means, abs=1e-6)
    assert forest.nodes(0)["reward"] == pytest.approx([0, 1, 1.45, 2.5])
    assert forest.option_ends(0).tolist() == [3, -1, -1, -1]


def finished(copies=1, option_value=0.6):
    parts = ([6, 2, 0], [0.5, 0, 0], [0, 1, NO_ACTION], 4, option_value, 0.0, 0, [0.75, 0.25, 0])
    return SearchResult(*(np.array([part] * copies) for part in parts))


def test_no_visit_counts_twice():
    assert move_counts(finished()).tolist() == [[2, 2, 0, 4]]


@pytest.mark.parametrize(("option_value", "counts"), [(0.6, [0, 0, 0, 4]), (0.52, [2, 0, 0, 4]), (0.3, [6, 0, 0, 0])])
def test_the_margin_bars_worse_moves(option_value, counts):
    assert move_counts(finished(option_value=option_value), q_margin=0.1).tolist() == [counts]


@pytest.mark.parametrize(
    ("temperature", "shares"),
    [(1, [1 / 4, 1 / 4, 1 / 2]), (0.5, [1 / 6, 1 / 6, 2 / 3]), (1e-9, [0, 0, 1]), (0, [0, 0, 1])],
)
def test_moves_are_sampled_by_their_counts(temperature, shares):
    moves = choose_moves(finished(20_000), np.random.default_rng(0), temperature)
    found = [(moves == move).all(axis=1).mean() for move in ([0, -1, -1], [1, -1, -1], [0, 1, -1])]
    assert found == pytest.approx(shares, abs=0.01)
    assert sum(found) == pytest.approx(1)


def root_of(rows, priors=(0.5, 0.3, 0.2), copies=1):
    zeros = np.zeros(copies)
    return Prediction(zeros, zeros, zeros, np.log([priors] * copies), np.array([rows] * copies))


def test_the_option_ends_at_the_first_row_that_stop_wins():
    rows = np.log([[0.1, 0.7, 0.1, 0.1], [0.1, 0.1, 0.45, 0.35], [0.3, 0.1, 0.1, 0.5], [0.9, 0.05, 0.03, 0.02]])
    forest = Forest(root_of(rows), SearchRules())
    assert forest.result().options.tolist() == [[0, 1, 2, -1, -1]]
    assert forest.nodes(0)["option_prior"] == pytest.approx([0.45])


@pytest.mark.parametrize(
    ("legal", "option", "prior"),
    [([1, 1, 0], [0, 1, -1], 0.8), ([1, 0, 1], [-1, -1, -1], 0), ([0, 1, 1], [1, 1, 2], 0.6)],
)
def test_illegal_actions_cut_the_root_option(legal, option, prior):
    root = root_of(np.log([[0.05, 0.8, 0.05, 0.1], [0.1, 0.1, 0.6, 0.2]]))
    forest = Forest(root, SearchRules(), legal=np.array([legal], bool))
    assert forest.result().options.tolist() == [option]
    assert forest.nodes(0)["option_prior"] == pytest.approx([prior])


def test_an_illegal_action_is_never_tried_even_with_noise():
    root, legal = root_of(option_logits([0, 1], 0.9, 3, 2), copies=50), np.array([[False, True, True]] * 50)
    result = search(root, lambda *_: root, SearchRules(), Noise(np.random.default_rng(0)), legal)
    assert (result.visits[:, 0] == 0).all()
    assert (result.visits[:, 1:] > 0).all()


def test_noise_is_mixed_in_after_the_option_is_decoded():
    root = root_of(option_logits([0, 1], 0.8, 3, 2), copies=5000)
    forest = Forest(root, SearchRules(simulations=1), Noise(np.random.default_rng(0), share=0.25, alpha=0.3))
    priors, option_priors = forest._trees.priors[:, 0], forest._trees.nodes["option_prior"][:, 0]

    assert (forest.result().options == [0, 1]).all()
    assert priors.sum(axis=1) == pytest.approx(1)
    assert priors.mean(axis=0) == pytest.approx(0.75 * np.array([0.5, 0.3, 0.2]) + 0.25 / 3, abs=0.005)
    assert priors.var(axis=0) == pytest.approx(0.25**2 * (2 / 9) / (3 * 0.3 + 1), rel=0.1)
    assert option_priors.mean() == pytest.approx(0.75 * 0.8 + 0.25 / 2, abs=0.005)
    assert option_priors.var() == pytest.approx(0.25**2 / 4 / (2 * 0.3 + 1), rel=0.1)
