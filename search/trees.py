"""The trees that every rule of search grows, and their compiled expansion and backup.

A tree has primitive edges only, and an option is a shortcut from a node to one of its descendants. Statistics
sit on the nodes and are seen from the root, so every edge into a node, primitive or option, agrees by construction.

numba's cache does not notice changes in another file: after a change to `descendant`, delete search/__pycache__.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from jit import njit
from search.records import NO_ACTION

Array = np.ndarray
Record = Any  # one element of a structured array

NO_NODE = -1
UNEVALUATED = -1

NODE = np.dtype(
    [
        ("mean", "f8"),  # M: the mean return through this node, from the root on
        ("reward", "f8"),  # C: the discounted reward from the root to here; known once evaluated
        ("value", "f8"),  # the model's own; likewise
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
WALK = np.dtype(
    [
        ("origin", "i4"),  # the node at which the last move of this simulation begins,
        ("action", "i4"),  # its first action,
        ("length", "i4"),  # and 1, or the length of the origin's option. A rule writes these three
        ("leaf", "i4"),  # where that move ends
        ("size", "i4"),  # of the tree
        ("depth", "i4"),
    ]
)


class Trees(NamedTuple):
    """B trees of up to N nodes, for S simulations."""

    walks: Array  # [B] WALK
    nodes: Array  # [B, N] NODE; made at their first visit, node 0 the root
    children: Array  # [B, N, A] int32; NO_NODE until visited
    priors: Array  # [B, S + 1, A]; by evaluation
    options: Array  # [B, S + 1, L] int32; by evaluation, the first `option_length` entries count

    @classmethod
    def plant(cls, count: int, simulations: int, action_count: int, length: int) -> Trees:
        """Each has a root, which awaits its evaluation."""
        capacity = simulations * length + 1
        trees = cls(
            np.zeros(count, WALK),
            np.empty((count, capacity), NODE),
            np.empty((count, capacity, action_count), np.int32),
            np.empty((count, simulations + 1, action_count)),
            np.empty((count, simulations + 1, length), np.int32),
        )
        trees.walks["size"] = 1
        trees.nodes[:, 0] = (0, 0, 0, 1, 0, 0, NO_NODE, NO_ACTION, 0, UNEVALUATED, 0)
        trees.children[:, 0] = NO_NODE
        return trees

    def root_options(self) -> Array:
        """[B, L] moves; all NO_ACTION where the root has no option."""
        in_option = np.arange(self.options.shape[2]) < self.nodes["option_length"][:, :1]
        return np.where(in_option, self.options[:, 0], NO_ACTION)


kernel = njit(nogil=True, error_model="numpy", forceinline=True)


@kernel
def descendant(children: Array, at: int, actions: Array, length: int) -> int:
    """The node that the first `length` actions lead to; NO_NODE if it has had no visit."""
    for position in range(length):
        at = children[at, actions[position]]
        if at == NO_NODE:
            break
    return at


@kernel
def grow(
    walks: Array, nodes: Array, children: Array, options: Array, gamma: float, origins: Array, moves: Array
) -> None:
    """Makes the nodes that each walk's last move lacks. Fills those [B, L] `moves`, and where they start.

    An origin is evaluation * B + b.
    """
    for b in range(len(walks)):
        walk = walks[b]
        at, evaluation = walk.origin, nodes[b, walk.origin].evaluation
        for position in range(walk.length):
            action = moves[b, position] = options[b, evaluation, position] if position else walk.action
            if children[b, at, action] == NO_NODE:
                children[b, at, action] = walk.size
                for untried in range(children.shape[2]):
                    children[b, walk.size, untried] = NO_NODE
                parent, node = nodes[b, at], nodes[b, walk.size]
                node.parent, node.action = at, action
                node.depth, node.discount = parent.depth + 1, parent.discount * gamma
                node.visits, node.mean, node.reward, node.value = 0, 0.0, 0.0, 0.0
                node.evaluation, node.option_length, node.option_prior = UNEVALUATED, 0, 0.0
                walk.size += 1
                walk.depth = max(walk.depth, node.depth)
            at = children[b, at, action]
        for position in range(walk.length, moves.shape[1]):
            moves[b, position] = NO_ACTION
        walk.leaf, origins[b] = at, evaluation * len(walks) + b


@kernel
def expand(
    walks: Array, nodes: Array, priors: Array, options: Array, evaluation: int, policy_logits: Array, rows: Array
) -> None:
    """Gives each leaf its priors, and decodes its option: the likeliest entry of each row, until stop wins one."""
    stop = policy_logits.shape[1]
    for b in range(len(walks)):
        leaf = nodes[b, walks[b].leaf]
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
def _likeliest(scores: Array) -> int:
    best = 0
    for index in range(1, len(scores)):
        if scores[index] > scores[best]:
            best = index
    return best


@kernel
def back_up(walks: Array, nodes: Array, rewards: Array, values: Array, depth_trust: float) -> None:
    """Adds the return C(leaf) + discount(leaf) * value to every node from the leaf to the root.

    Each evaluated node below the root takes only `depth_trust` of it, and the rest from its own, as in TD(lambda).
    """
    for b in range(len(walks)):
        at = walks[b].leaf
        origin, leaf = nodes[b, walks[b].origin], nodes[b, at]
        leaf.reward, leaf.value = origin.reward + origin.discount * rewards[b], values[b]
        whole_return = leaf.reward + leaf.discount * leaf.value
        while at != NO_NODE:
            node = nodes[b, at]
            if depth_trust < 1 and at and node.evaluation != UNEVALUATED:
                whole_return += (1 - depth_trust) * (node.reward + node.discount * node.value - whole_return)
            node.visits += 1
            node.mean += (whole_return - node.mean) / node.visits
            at = node.parent
