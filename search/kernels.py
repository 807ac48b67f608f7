"""Selection, expansion and backup, compiled.

A tree has primitive edges only, and an option is a shortcut from a node to one of its descendants. Statistics
sit on the nodes and are seen from the root, so every edge into a node, primitive or option, agrees by construction.

The kernels share one file because numba's cache does not notice changes in another. Their arrays:

    trees     [B] TREE
    nodes     [B, N] NODE; made at their first visit, node 0 the root
    children  [B, N, A] int32; NO_NODE until visited
    priors    [B, S + 1, A]; by evaluation, ILLEGAL for an action barred at the root
    options   [B, S + 1, L] int32; by evaluation, the first `option_length` entries count
"""

import math
from typing import Any

import numba
import numpy as np

from search.records import NO_ACTION

Array = np.ndarray
Record = Any  # one element of a structured array

NO_NODE = -1
UNEVALUATED = -1
ILLEGAL = -1.0

NODE = np.dtype(
    [
        ("mean", "f8"),  # M: the mean return through this node, from the root on
        ("reward", "f8"),  # C: the discounted reward from the root to here; known once evaluated
        ("discount", "f8"),  # gamma ** depth
        ("option_prior", "f8"),
        ("visits", "i4"),
        ("parent", "i4"),
        ("action", "i4"),
        ("depth", "i4"),
        ("evaluation", "i4"),  # the simulation that called the model here; UNEVALUATED if only jumped over
        ("option_length", "i4"),  # 0 without an option
    ]
)
TREE = np.dtype(
    [
        ("low", "f8"),  # the extremes of M over the nodes
        ("high", "f8"),
        ("gamma", "f8"),
        ("min_value_range", "f8"),
        ("size", "i4"),
        ("depth", "i4"),
        ("origin", "i4"),  # where the last move of this simulation began
        ("leaf", "i4"),  # and where it ended
        ("root_frame", "?"),
        ("pessimistic", "?"),
    ],
    align=True,
)

kernel = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)


@kernel
def scaled_value(tree: Record, origin: Record, node: Record) -> float:
    """q of the edge from `origin` to its descendant `node`.

    root frame:    (M - (low + high) / 2) / max(high - low, min_value_range) - 1/2, in [-1, 0]
    parent frame:  2 (Q - low) / (high - low) - 1 clipped to [-1, 1], with Q = (M - C(origin)) / discount(origin)
    """
    spread = tree.high - tree.low
    if tree.root_frame:
        return (node.mean - (tree.low + tree.high) / 2) / max(spread, tree.min_value_range) - 0.5
    if spread == 0:
        return 1.0
    value = (node.mean - origin.reward) / origin.discount
    return min(max(2 * (value - tree.low) / spread - 1, -1.0), 1.0)


@kernel
def unvisited_value(tree: Record, sibling_sum: float, siblings: int) -> float:
    """q of an untried action, from those of its visited siblings."""
    if tree.pessimistic:
        return (sibling_sum - 1) / (siblings + 1)
    return sibling_sum / siblings if siblings else 1.0


@kernel
def exploration(total_visits: int) -> float:
    """pUCT's bonus is this * prior / (1 + visits)."""
    return (1.25 + math.log((total_visits + 19653) / 19652)) * math.sqrt(total_visits)


@kernel
def action_scores(tree: Record, nodes: Array, at: int, children: Array, priors: Array, scores: Array) -> None:
    """The primitive stage at node `at`, whose [A] children and priors are given: fills [A] `scores`."""
    weight = exploration(nodes[at].visits - 1)  # every visit but its own evaluation went on to a child
    sibling_sum, siblings = 0.0, 0
    for action in range(len(priors)):
        if children[action] != NO_NODE:
            child = nodes[children[action]]
            value = scaled_value(tree, nodes[at], child)
            scores[action] = value + weight * priors[action] / (1 + child.visits)
            sibling_sum += value
            siblings += 1
    untried = unvisited_value(tree, sibling_sum, siblings)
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
def descendant(children: Array, at: int, actions: Array, length: int) -> int:
    """The node that the first `length` actions lead to; NO_NODE if it has had no visit."""
    for position in range(length):
        at = children[at, actions[position]]
        if at == NO_NODE:
            break
    return at


@kernel
def select(
    trees: Array, nodes: Array, children: Array, priors: Array, options: Array, origins: Array, moves: Array
) -> None:
    """Walks each tree down to an unevaluated node. Fills the last [B, L] `moves` and where they start.

    An origin is evaluation * B + b.
    """
    scores = np.empty(priors.shape[2])
    for b in range(len(trees)):
        tree, at, length, best = trees[b], 0, 0, 0
        while nodes[b, at].evaluation != UNEVALUATED:
            node = nodes[b, at]
            tree.origin = at
            prior, option = priors[b, node.evaluation], options[b, node.evaluation]
            action_scores(tree, nodes[b], at, children[b, at], prior, scores)
            best = 0
            for action in range(1, len(scores)):
                if scores[action] > scores[best] or (scores[action] == scores[best] and prior[action] > prior[best]):
                    best = action

            length = 1
            if node.option_length and option[0] == best and children[b, at, best] != NO_NODE:
                first = nodes[b, children[b, at, best]]
                end = descendant(children[b], at, option, node.option_length)
                end_visits, end_value = 0, 0.0
                if end != NO_NODE:
                    end_visits, end_value = nodes[b, end].visits, scaled_value(tree, node, nodes[b, end])
                whole, rest = option_scores(
                    first.visits, scaled_value(tree, node, first), end_visits, end_value, node.option_prior
                )
                if whole > rest:
                    length = node.option_length

            for position in range(length):
                action = option[position] if position else best
                moves[b, position] = action
                if children[b, at, action] == NO_NODE:
                    children[b, at, action] = tree.size
                    for untried in range(len(scores)):
                        children[b, tree.size, untried] = NO_NODE
                    _create(tree, nodes[b, tree.size], nodes[b, at], at, action)
                at = children[b, at, action]
        for position in range(length, moves.shape[1]):
            moves[b, position] = NO_ACTION
        tree.leaf = at
        origins[b] = nodes[b, tree.origin].evaluation * len(trees) + b


@kernel
def _create(tree: Record, node: Record, parent: Record, parent_index: int, action: int) -> None:
    node.parent, node.action = parent_index, action
    node.depth, node.discount = parent.depth + 1, parent.discount * tree.gamma
    node.visits, node.mean, node.reward = 0, 0.0, 0.0
    node.evaluation, node.option_length, node.option_prior = UNEVALUATED, 0, 0.0
    tree.size += 1
    tree.depth = max(tree.depth, node.depth)


@kernel
def expand(
    trees: Array, nodes: Array, priors: Array, options: Array, evaluation: int, policy_logits: Array, rows: Array
) -> None:
    """Gives each leaf its priors, and decodes its option: the likeliest entry of each row, until stop wins one."""
    stop = policy_logits.shape[1]
    for b in range(len(trees)):
        leaf = nodes[b, trees[b].leaf]
        leaf.evaluation = evaluation
        first, total = _likeliest(policy_logits[b]), 0.0
        for action in range(stop):
            priors[b, evaluation, action] = math.exp(policy_logits[b, action] - policy_logits[b, first])
            total += priors[b, evaluation, action]
        for action in range(stop):
            priors[b, evaluation, action] /= total

        options[b, evaluation, 0] = first
        for row in range(rows.shape[1]):
            action = _likeliest(rows[b, row])
            if action == stop:
                break
            options[b, evaluation, row + 1] = action
            leaf.option_length = row + 2
        if leaf.option_length:
            row, last, total = leaf.option_length - 2, options[b, evaluation, leaf.option_length - 1], 0.0
            for action in range(stop + 1):
                total += math.exp(rows[b, row, action] - rows[b, row, last])
            leaf.option_prior = 1 / total


@kernel
def _likeliest(logits: Array) -> int:
    best = 0
    for index in range(1, len(logits)):
        if logits[index] > logits[best]:
            best = index
    return best


@kernel
def back_up(trees: Array, nodes: Array, rewards: Array, values: Array) -> None:
    """Adds the return C(leaf) + discount(leaf) * value to every node from the leaf to the root."""
    for b in range(len(trees)):
        tree = trees[b]
        origin, leaf = nodes[b, tree.origin], nodes[b, tree.leaf]
        leaf.reward = origin.reward + origin.discount * rewards[b]
        whole_return = leaf.reward + leaf.discount * values[b]
        at = tree.leaf
        while at != NO_NODE:
            node = nodes[b, at]
            node.visits += 1
            node.mean += (whole_return - node.mean) / node.visits
            at = node.parent
        low = high = nodes[b, 0].mean
        for at in range(1, tree.size):
            low, high = min(low, nodes[b, at].mean), max(high, nodes[b, at].mean)
        tree.low, tree.high = low, high


@kernel
def root_edges(trees: Array, nodes: Array, children: Array, options: Array, visits: Array, values: Array) -> None:
    """Fills zeroed [B, A + 1] `visits` and scaled `values` of the root's actions and, last, of its option."""
    action_count = children.shape[2]
    for b in range(len(trees)):
        root = nodes[b, 0]
        for edge in range(action_count + (root.option_length > 0)):
            if edge < action_count:
                end = children[b, 0, edge]
            else:
                end = descendant(children[b], 0, options[b, 0], root.option_length)
            if end != NO_NODE:
                visits[b, edge] = nodes[b, end].visits
                values[b, edge] = scaled_value(trees[b], root, nodes[b, end])
