"""B trees that grow in lock-step, so that each simulation is one batched call of the model."""

from typing import Protocol

import numpy as np

from search.records import Model, Noise, Prediction, SearchResult
from search.trees import NO_NODE, Trees, back_up, descendant, expand, grow


class Selector(Protocol):
    """A rule at work on one forest."""

    def select(self) -> None:
        """Walks down each tree, and writes into its walk the first move that leads to an unevaluated node."""

    def result(self) -> SearchResult: ...


class Rules(Protocol):
    """SearchRules, GumbelRules, or a rule of your own."""

    @property
    def simulations(self) -> int: ...

    @property
    def gamma(self) -> float: ...

    @property
    def depth_trust(self) -> float: ...

    def selector(self, trees: Trees, root_logits: np.ndarray, noise: Noise | None) -> Selector:
        """The roots have been evaluated. Their [B, A] logits are -inf for illegal actions."""


def search(
    root: Prediction, model: Model, rules: Rules, noise: Noise | None = None, legal: np.ndarray | None = None
) -> SearchResult:
    """Searches from B roots. `legal` is [B, A] bool, and binds the roots only."""
    forest = Forest(root, rules, noise, legal)
    for _ in range(rules.simulations):
        forest.expand(model(*forest.select()))
    return forest.result()


class Forest:
    """A search for callers who drive it themselves: `select` then `expand`, up to `rules.simulations` times."""

    def __init__(
        self, root: Prediction, rules: Rules, noise: Noise | None = None, legal: np.ndarray | None = None
    ) -> None:
        count, action_count = root.policy_logits.shape
        length = 1 if root.option_logits is None else root.option_logits.shape[1] + 1
        self._trees, self._gamma = Trees.plant(count, rules.simulations, action_count, length), float(rules.gamma)
        self._depth_trust = float(rules.depth_trust)
        self._states = np.empty((rules.simulations + 1, *root.states.shape), root.states.dtype)

        # The kernels check no bounds, so the model's arrays reach them only as copies of the right shape.
        self._rewards, self._values = np.empty((2, count))
        self._policy_logits = np.empty((count, action_count))
        self._option_logits = np.empty((count, length - 1, action_count + 1))

        self._origins = np.empty(count, np.intp)
        self._states_by_origin = self._states.reshape(-1, *root.states.shape[1:])
        self._evaluations = 0
        self._awaits_prediction = True
        root = root._replace(rewards=np.zeros(count))
        self.expand(root if legal is None else _restrict(root, legal))
        self._selector = rules.selector(self._trees, self._policy_logits, noise)

    def select(self) -> tuple[np.ndarray, np.ndarray]:
        """The [B, ...] states and [B, L] moves for the model to evaluate next."""
        if self._awaits_prediction or self._evaluations == len(self._states):
            raise RuntimeError("select must alternate with expand, at most rules.simulations times")
        self._awaits_prediction = True
        walks, nodes, children, _, options = self._trees
        moves = np.empty((len(walks), options.shape[2]), np.int32)
        self._selector.select()
        grow(walks, nodes, children, options, self._gamma, self._origins, moves)
        return self._states_by_origin.take(self._origins, axis=0), moves

    def expand(self, prediction: Prediction) -> None:
        """Takes the model's answer to `select`, and backs it up."""
        if not self._awaits_prediction:
            raise RuntimeError("expand must follow select")
        self._states[self._evaluations] = prediction.states
        self._rewards[:] = prediction.rewards
        self._values[:] = prediction.values
        self._policy_logits[:] = prediction.policy_logits
        if self._option_logits.size:
            if prediction.option_logits is None:
                raise ValueError("the root has option_logits, so the model must give them too")
            self._option_logits[:] = prediction.option_logits
        walks, nodes, _, priors, options = self._trees
        expand(walks, nodes, priors, options, self._evaluations, self._policy_logits, self._option_logits)
        back_up(walks, nodes, self._rewards, self._values, self._depth_trust)
        self._evaluations += 1
        self._awaits_prediction = False

    def result(self) -> SearchResult:
        return self._selector.result()

    def nodes(self, index: int) -> np.ndarray:
        """One tree's nodes, as trees.NODE records. The root is first, and parents precede children."""
        return self._trees.nodes[index, : self._trees.walks["size"][index]].copy()

    def option_ends(self, index: int) -> np.ndarray:
        """For each of `nodes(index)`, the node that its option leads to; NO_NODE if that has had no visit."""
        children, options = self._trees.children[index], self._trees.options[index]
        return np.array(
            [
                descendant(children, at, options[node["evaluation"]], node["option_length"])
                if node["option_length"]
                else NO_NODE
                for at, node in enumerate(self.nodes(index))
            ]
        )


def _restrict(root: Prediction, legal: np.ndarray) -> Prediction:
    """Renormalises the priors over the legal actions, and cuts the option before its first illegal one."""
    if legal.dtype != bool or legal.shape != root.policy_logits.shape or not legal.any(axis=1).all():
        raise ValueError("legal must be [B, A] bool, with an action allowed in each row")
    rows = root.option_logits
    if rows is not None:
        allowed = np.take_along_axis(np.pad(legal, ((0, 0), (0, 1))), rows.argmax(axis=2), axis=1)
        rows = np.where(allowed[..., None], rows, np.eye(rows.shape[2])[-1])
    return root._replace(policy_logits=np.where(legal, root.policy_logits, -np.inf), option_logits=rows)
