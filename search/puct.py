"""The authors' rule: pUCT picks an action, and a second contest sets the option against that action alone."""

import math
from dataclasses import dataclass

import numpy as np

from search.records import Noise, SearchResult, check_common
from search.trees import NO_NODE, UNEVALUATED, Array, Record, Trees, descendant, kernel

ILLEGAL = -math.inf  # in place of a prior, at the root

SCALE = np.dtype(
    [
        ("low", "f8"),  # the extremes of M over a tree's nodes
        ("high", "f8"),
        ("min_value_range", "f8"),
        ("root_frame", "?"),
        ("pessimistic", "?"),
    ],
    align=True,
)


@dataclass(frozen=True)
class SearchRules:
    """The defaults are the authors' rules for Atari."""

    simulations: int = 50
    gamma: float = 0.997
    q_frame: str = "parent"  # or "root"; see scaled_value
    min_value_range: float = 0.01  # with the root frame only
    unvisited: str = "sibling_mean"  # or "pessimistic"; see unvisited_value
    depth_trust: float = 1.0  # see trees.back_up

    def __post_init__(self) -> None:
        if self.q_frame not in ("parent", "root"):
            raise ValueError(f"q_frame must be parent or root, not {self.q_frame!r}")
        if self.unvisited not in ("sibling_mean", "pessimistic"):
            raise ValueError(f"unvisited must be sibling_mean or pessimistic, not {self.unvisited!r}")
        check_common(self)

    def selector(self, trees: Trees, root_logits: Array, noise: Noise | None) -> PuctSelector:
        return PuctSelector(self, trees, root_logits != -np.inf, noise)


class PuctSelector:
    def __init__(self, rules: SearchRules, trees: Trees, legal: Array, noise: Noise | None) -> None:
        self._trees, self._scales = trees, np.empty(len(legal), SCALE)
        self._scales[:] = (0, 0, rules.min_value_range, rules.q_frame == "root", rules.unvisited == "pessimistic")
        priors, option_priors = trees.priors[:, 0], trees.nodes["option_prior"][:, 0]
        if noise is not None:
            draws = (noise.rng.standard_gamma(noise.alpha, priors.shape) + np.finfo(float).tiny) * legal
            priors += noise.share * (draws / draws.sum(axis=1, keepdims=True) - priors)
            option_priors += noise.share * (noise.rng.beta(noise.alpha, noise.alpha, len(priors)) - option_priors)
        priors[~legal] = ILLEGAL

    def select(self) -> None:
        select(*self._trees, self._scales)

    def result(self) -> SearchResult:
        trees = self._trees
        count, _, action_count = trees.children.shape
        visits, values = np.zeros((count, action_count + 1), np.int32), np.zeros((count, action_count + 1))
        root_edges(trees.walks, trees.nodes, trees.children, trees.options, self._scales, visits, values)
        return SearchResult(
            visits=visits[:, :-1],
            action_values=values[:, :-1],
            options=trees.root_options(),
            option_visits=visits[:, -1],
            option_values=values[:, -1],
            values=trees.nodes["mean"][:, 0].copy(),
            depths=trees.walks["depth"].copy(),
            policy=visits[:, :-1] / visits[:, :-1].sum(axis=1, keepdims=True).clip(1),
        )


@kernel
def scaled_value(scale: Record, origin: Record, node: Record) -> float:
    """q of the edge from `origin` to its descendant `node`.

    root frame:    (M - (low + high) / 2) / max(high - low, min_value_range) - 1/2, in [-1, 0]
    parent frame:  2 (Q - low) / (high - low) - 1 clipped to [-1, 1], with Q = (M - C(origin)) / discount(origin)
    """
    spread = scale.high - scale.low
    if scale.root_frame:
        return (node.mean - (scale.low + scale.high) / 2) / max(spread, scale.min_value_range) - 0.5
    if spread == 0:
        return 1.0
    value = (node.mean - origin.reward) / origin.discount
    return min(max(2 * (value - scale.low) / spread - 1, -1.0), 1.0)


@kernel
def unvisited_value(scale: Record, sibling_sum: float, siblings: int) -> float:
    """q of an untried action, from those of its visited siblings."""
    if scale.pessimistic:
        return (sibling_sum - 1) / (siblings + 1)
    return sibling_sum / siblings if siblings else 1.0


@kernel
def exploration(total_visits: int) -> float:
    """pUCT's bonus is this * prior / (1 + visits)."""
    return (1.25 + math.log((total_visits + 19653) / 19652)) * math.sqrt(total_visits)


@kernel
def action_scores(scale: Record, nodes: Array, at: int, children: Array, priors: Array, scores: Array) -> None:
    """The primitive stage at node `at`, whose [A] children and priors are given: fills [A] `scores`."""
    weight = exploration(nodes[at].visits - 1)  # every visit but its own evaluation went on to a child
    sibling_sum, siblings = 0.0, 0
    for action in range(len(priors)):
        if children[action] != NO_NODE:
            child = nodes[children[action]]
            value = scaled_value(scale, nodes[at], child)
            scores[action] = value + weight * priors[action] / (1 + child.visits)
            sibling_sum += value
            siblings += 1
    untried = unvisited_value(scale, sibling_sum, siblings)
    for action in range(len(priors)):
        if children[action] == NO_NODE:
            scores[action] = -math.inf if priors[action] == ILLEGAL else untried + weight * priors[action]


@kernel
def option_scores(
    visits: int, value: float, option_visits: int, option_value: float, option_prior: float
) -> tuple[float, float]:
    """The option stage: scores of the option, and of its first action (`visits`, `value`) without it."""
    rest_visits = visits - option_visits
    untried = (visits * value - 1) / (visits + 1)
    rest_value = (visits * value - option_visits * option_value) / rest_visits if rest_visits else untried
    weight = exploration(visits)
    return (
        (option_value if option_visits else untried) + weight * option_prior / (1 + option_visits),
        rest_value + weight * (1 - option_prior) / (1 + rest_visits),
    )


@kernel
def measure(scale: Record, nodes: Array, size: int) -> None:
    low = high = nodes[0].mean
    for at in range(1, size):
        low, high = min(low, nodes[at].mean), max(high, nodes[at].mean)
    scale.low, scale.high = low, high


@kernel
def select(walks: Array, nodes: Array, children: Array, priors: Array, options: Array, scales: Array) -> None:
    """Walks each tree down until a move leads to an unevaluated node."""
    scores = np.empty(priors.shape[2])
    for b in range(len(walks)):
        walk, scale, at = walks[b], scales[b], 0
        measure(scale, nodes[b], walk.size)
        while at != NO_NODE and nodes[b, at].evaluation != UNEVALUATED:
            node = nodes[b, at]
            prior, option = priors[b, node.evaluation], options[b, node.evaluation]
            action_scores(scale, nodes[b], at, children[b, at], prior, scores)
            best = 0
            for action in range(1, len(scores)):
                if scores[action] > scores[best] or (scores[action] == scores[best] and prior[action] > prior[best]):
                    best = action
            walk.origin, walk.action, walk.length = at, best, 1
            at = children[b, at, best]

            if node.option_length and option[0] == best and at != NO_NODE:
                first, end = nodes[b, at], descendant(children[b], walk.origin, option, node.option_length)
                end_visits, end_value = 0, 0.0
                if end != NO_NODE:
                    end_visits, end_value = nodes[b, end].visits, scaled_value(scale, node, nodes[b, end])
                whole, rest = option_scores(
                    first.visits, scaled_value(scale, node, first), end_visits, end_value, node.option_prior
                )
                if whole > rest:
                    at, walk.length = end, node.option_length


@kernel
def root_edges(
    walks: Array, nodes: Array, children: Array, options: Array, scales: Array, visits: Array, values: Array
) -> None:
    """Fills zeroed [B, A + 1] `visits` and scaled `values` of the root's actions and, last, of its option."""
    action_count = children.shape[2]
    for b in range(len(walks)):
        root = nodes[b, 0]
        measure(scales[b], nodes[b], walks[b].size)
        for edge in range(action_count + (root.option_length > 0)):
            if edge < action_count:
                end = children[b, 0, edge]
            else:
                end = descendant(children[b], 0, options[b, 0], root.option_length)
            if end != NO_NODE:
                visits[b, edge] = nodes[b, end].visits
                values[b, edge] = scaled_value(scales[b], root, nodes[b, end])
