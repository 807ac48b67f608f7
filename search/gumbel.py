"""Gumbel MuZero's rule (Danihelka et al. 2022), extended to options.

Actions are chosen exactly as without options: by sequential halving at the root, and below it by following the
improved policy. Once an action has had a visit, the option that starts with it competes against "that action, but not
the whole option", by the rule for below the root. So an option changes how deep a visit goes, never who gets it.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from search.records import Noise, SearchResult, check_common
from search.trees import NO_NODE, UNEVALUATED, Array, Record, Trees, descendant, kernel

SMALLEST_PRIOR = 1e-38  # keeps a prior-weighted mean defined where the priors have underflowed

Sigma = tuple[float, float, float]  # visit_offset, value_weight, min_value_range


@dataclass(frozen=True)
class GumbelRules:
    """sigma(q) = (visit_offset + the largest visit count) * value_weight * q, with q scaled to [0, 1] at each node."""

    simulations: int = 16
    gamma: float = 0.997
    min_value_range: float = 0.01  # values spread over less are not stretched to [0, 1]; mctx has 1e-8
    considered_actions: int = 16
    value_weight: float = 0.1
    visit_offset: float = 50.0
    depth_trust: float = 1.0  # see trees.back_up

    def __post_init__(self) -> None:
        check_common(self)
        if not (self.considered_actions >= 1 and self.value_weight > 0 and self.visit_offset >= 0):
            raise ValueError("considered_actions and value_weight must be positive, and visit_offset at least 0")

    def selector(self, trees: Trees, root_logits: Array, noise: Noise | None) -> GumbelSelector:
        return GumbelSelector(self, trees, root_logits, noise)


class GumbelSelector:
    def __init__(self, rules: GumbelRules, trees: Trees, root_logits: Array, noise: Noise | None) -> None:
        self._trees = trees
        self._sigma = (float(rules.visit_offset), float(rules.value_weight), float(rules.min_value_range))
        self._ranks = root_logits + (0.0 if noise is None else noise.rng.gumbel(size=root_logits.shape))
        considered = (root_logits != -np.inf).sum(axis=1).clip(1, rules.considered_actions)
        self._schedules = halving_schedules(min(rules.considered_actions, root_logits.shape[1]), rules.simulations)[
            considered - 1
        ]

    def select(self) -> None:
        select(*self._trees, self._ranks, self._schedules, self._sigma)

    def result(self) -> SearchResult:
        trees, (count, action_count) = self._trees, self._ranks.shape
        visits, scaled = np.zeros((count, action_count + 1), np.int32), np.zeros((count, action_count + 1))
        policy, values, choices = np.empty((count, action_count)), np.empty(count), np.empty(count, np.intp)
        conclude(*trees[1:], self._ranks, self._sigma, visits, scaled, policy, values, choices)
        return SearchResult(
            visits=visits[:, :-1],
            action_values=scaled[:, :-1],
            options=trees.root_options(),
            option_visits=visits[:, -1],
            option_values=scaled[:, -1],
            values=values,
            depths=trees.walks["depth"].copy(),
            policy=policy,
            choices=choices,
        )


@functools.cache
def halving_schedules(most: int, simulations: int) -> Array:
    """[most, S]. Row m - 1 is for m actions: each simulation goes to the best action that has this many visits."""
    rows = []
    for considered in range(1, most + 1):
        row: list[int] = []
        left, visits, phases = considered, 0, max(1, math.ceil(math.log2(considered)))
        while len(row) < simulations:
            for _ in range(max(1, simulations // (phases * left))):
                row += [visits] * left
                visits += 1
            left = max(2, left // 2)
        rows.append(row[:simulations])
    return np.array(rows, np.int32)


@kernel
def edge_value(origin: Record, node: Record) -> float:
    """Q of the edge from `origin` to its descendant `node`."""
    return (node.mean - origin.reward) / origin.discount


@kernel
def complete(nodes: Array, at: int, children: Array, priors: Array, sigma: Sigma, q: Array) -> tuple[float, ...]:
    """Fills [A] `q` with the completed Q-values at node `at`, whose [A] children and priors are given.

    An untried action gets (v + N * the prior-weighted mean Q of the tried ones) / (1 + N).
    Returns the lowest and highest q, the range by which q is scaled, and the slope of sigma in Q.
    """
    node, weighted, mass, most, untried = nodes[at], 0.0, 0.0, 0, False
    low, high = math.inf, -math.inf
    for action in range(len(q)):
        if children[action] == NO_NODE:
            untried = True
            continue
        child, prior = nodes[children[action]], max(priors[action], SMALLEST_PRIOR)
        value = q[action] = edge_value(node, child)
        weighted, mass, most = weighted + prior * value, mass + prior, max(most, child.visits)
        low, high = min(low, value), max(high, value)
    if untried:
        mixed = (node.value + (node.visits - 1) * weighted / mass) / node.visits if most else node.value
        low, high = min(low, mixed), max(high, mixed)
        for action in range(len(q)):
            if children[action] == NO_NODE:
                q[action] = mixed
    visit_offset, value_weight, min_value_range = sigma
    spread = max(high - low, min_value_range)
    return low, high, spread, (visit_offset + most) * value_weight / spread


@kernel
def improve(priors: Array, q: Array, high: float, slope: float, policy: Array) -> None:
    """Fills [A] `policy` with softmax(logits + sigma(q))."""
    total, previous, factor = 0.0, high, 1.0
    for action in range(len(q)):
        if q[action] != previous:  # the untried actions, which are most, share one exponential
            previous, factor = q[action], max(math.exp(slope * (q[action] - high)), SMALLEST_PRIOR)
        policy[action] = priors[action] * factor
        total += policy[action]
    for action in range(len(q)):
        policy[action] *= 1 / total


@kernel
def best_at_root(nodes: Array, children: Array, ranks: Array, q: Array, slope: float, visits: int) -> int:
    """The highest noise + logit + sigma(q) among the legal actions that have this many visits."""
    best, best_score = -1, 0.0
    for action in range(len(q)):
        own = 0 if children[action] == NO_NODE else nodes[children[action]].visits
        score = ranks[action] + slope * q[action]
        if own == visits and ranks[action] != -math.inf and (best < 0 or score > best_score):
            best, best_score = action, score
    return max(best, 0)


@kernel
def best_below_root(nodes: Array, at: int, children: Array, policy: Array) -> int:
    """The action whose share of the visits lags furthest behind the improved policy."""
    best, best_score, each = 0, -math.inf, 1 / nodes[at].visits
    for action in range(len(policy)):
        score = policy[action] - (0.0 if children[action] == NO_NODE else nodes[children[action]].visits * each)
        if score > best_score:
            best, best_score = action, score
    return best


@kernel
def option_share(nodes: Array, at: int, first: int, end: int, slope: float) -> float:
    """The improved probability of the option, given its first action. Until both sides have a visit, its prior."""
    prior = nodes[at].option_prior
    if end == NO_NODE or nodes[end].visits == nodes[first].visits:
        return prior
    visits, option_visits = nodes[first].visits, nodes[end].visits
    lead = (nodes[end].mean - nodes[first].mean) / nodes[at].discount * visits / (visits - option_visits)
    return prior / (prior + (1 - prior) * math.exp(min(-slope * lead, 700.0)))


@kernel
def select(
    walks: Array,
    nodes: Array,
    children: Array,
    priors: Array,
    options: Array,
    ranks: Array,
    schedules: Array,
    sigma: Sigma,
) -> None:
    """Walks each tree down until a move leads to an unevaluated node."""
    q, policy = np.empty(priors.shape[2]), np.empty(priors.shape[2])
    for b in range(len(walks)):
        walk, at = walks[b], 0
        while at != NO_NODE and nodes[b, at].evaluation != UNEVALUATED:
            node = nodes[b, at]
            prior, option = priors[b, node.evaluation], options[b, node.evaluation]
            if at and node.visits == 1:  # nothing has been tried, so the improved policy is the prior
                walk.origin, walk.action, walk.length = at, option[0], 1
                break
            _, high, _, slope = complete(nodes[b], at, children[b, at], prior, sigma, q)
            if at:
                improve(prior, q, high, slope, policy)
                best = best_below_root(nodes[b], at, children[b, at], policy)
            else:
                best = best_at_root(nodes[b], children[b, 0], ranks[b], q, slope, schedules[b, node.visits - 1])
            walk.origin, walk.action, walk.length = at, best, 1
            at = children[b, at, best]

            if node.option_length and option[0] == best and at != NO_NODE:
                end = descendant(children[b], walk.origin, option, node.option_length)
                visits, option_visits = nodes[b, at].visits, 0 if end == NO_NODE else nodes[b, end].visits
                share = option_share(nodes[b], walk.origin, at, end, slope)
                if share - option_visits / (1 + visits) > 1 - share - (visits - option_visits) / (1 + visits):
                    at, walk.length = end, node.option_length


@kernel
def conclude(
    nodes: Array,
    children: Array,
    priors: Array,
    options: Array,
    ranks: Array,
    sigma: Sigma,
    visits: Array,
    scaled: Array,
    policy: Array,
    values: Array,
    choices: Array,
) -> None:
    """Fills zeroed [B, A + 1] `visits` and `scaled` values, the option's last, and the other fields of a result."""
    action_count = ranks.shape[1]
    q = np.empty(action_count)
    for b in range(len(nodes)):
        root = nodes[b, 0]
        low, high, spread, slope = complete(nodes[b], 0, children[b, 0], priors[b, 0], sigma, q)
        improve(priors[b, 0], q, high, slope, policy[b])
        values[b], most = 0.0, 0
        for action in range(action_count):
            child = children[b, 0, action]
            visits[b, action] = 0 if child == NO_NODE else nodes[b, child].visits
            scaled[b, action] = (q[action] - low) / spread
            values[b], most = values[b] + policy[b, action] * q[action], max(most, visits[b, action])
        best = choices[b] = best_at_root(nodes[b], children[b, 0], ranks[b], q, slope, most)
        end = descendant(children[b], 0, options[b, 0], root.option_length) if root.option_length else NO_NODE
        if end != NO_NODE:
            visits[b, -1], scaled[b, -1] = nodes[b, end].visits, (edge_value(root, nodes[b, end]) - low) / spread
            if options[b, 0, 0] == best and option_share(nodes[b], 0, children[b, 0, best], end, slope) > 0.5:
                choices[b] = action_count
