"""B trees that grow in lock-step, so that each simulation is one batched call of the model."""

import numpy as np

from search import kernels
from search.records import NO_ACTION, Model, Noise, Prediction, SearchResult, SearchRules


def search(
    root: Prediction, model: Model, rules: SearchRules, noise: Noise | None = None, legal: np.ndarray | None = None
) -> SearchResult:
    """Searches from B roots. `legal` is [B, A] bool, and binds the roots only."""
    forest = Forest(root, rules, noise, legal)
    for _ in range(rules.simulations):
        forest.expand(model(*forest.select()))
    return forest.result()


class Forest:
    """A search for callers who drive it themselves: `select` then `expand`, up to `rules.simulations` times."""

    def __init__(
        self, root: Prediction, rules: SearchRules, noise: Noise | None = None, legal: np.ndarray | None = None
    ) -> None:
        count, action_count = root.policy_logits.shape
        length = 1 if root.option_logits is None else root.option_logits.shape[1] + 1
        evaluations, capacity = rules.simulations + 1, rules.simulations * length + 1

        self._trees = np.zeros(count, kernels.TREE)
        self._trees[:] = (0, 0, rules.gamma, rules.min_value_range, 1, 0, 0, 0, False, False)
        self._trees["root_frame"] = rules.q_frame == "root"
        self._trees["pessimistic"] = rules.unvisited == "pessimistic"
        self._nodes = np.empty((count, capacity), kernels.NODE)
        self._nodes[:, 0] = (0, 0, 1, 0, 0, kernels.NO_NODE, NO_ACTION, 0, kernels.UNEVALUATED, 0)
        self._children = np.empty((count, capacity, action_count), np.int32)
        self._children[:, 0] = kernels.NO_NODE
        self._priors = np.empty((count, evaluations, action_count))
        self._options = np.empty((count, evaluations, length), np.int32)
        self._states = np.empty((evaluations, *root.states.shape), root.states.dtype)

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
        if noise is not None:
            self._add_noise(noise, legal)
        if legal is not None:
            self._priors[:, 0][~legal] = kernels.ILLEGAL

    def select(self) -> tuple[np.ndarray, np.ndarray]:
        """The [B, ...] states and [B, L] moves for the model to evaluate next."""
        if self._awaits_prediction or self._evaluations == len(self._states):
            raise RuntimeError("select must alternate with expand, at most rules.simulations times")
        self._awaits_prediction = True
        moves = np.empty((len(self._trees), self._options.shape[2]), np.int32)
        kernels.select(self._trees, self._nodes, self._children, self._priors, self._options, self._origins, moves)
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
        kernels.expand(
            self._trees,
            self._nodes,
            self._priors,
            self._options,
            self._evaluations,
            self._policy_logits,
            self._option_logits,
        )
        kernels.back_up(self._trees, self._nodes, self._rewards, self._values)
        self._evaluations += 1
        self._awaits_prediction = False

    def result(self) -> SearchResult:
        count, _, action_count = self._children.shape
        visits, values = np.zeros((count, action_count + 1), np.int32), np.zeros((count, action_count + 1))
        kernels.root_edges(self._trees, self._nodes, self._children, self._options, visits, values)
        roots = self._nodes[:, 0]
        in_option = np.arange(self._options.shape[2]) < roots["option_length"][:, None]
        return SearchResult(
            visits=visits[:, :-1],
            action_values=values[:, :-1],
            options=np.where(in_option, self._options[:, 0], NO_ACTION),
            option_visits=visits[:, -1],
            option_values=values[:, -1],
            values=roots["mean"].copy(),
            depths=self._trees["depth"].copy(),
        )

    def nodes(self, index: int) -> np.ndarray:
        """One tree's nodes, as kernels.NODE records. The root is first, and parents precede children."""
        return self._nodes[index, : self._trees["size"][index]].copy()

    def option_ends(self, index: int) -> np.ndarray:
        """For each of `nodes(index)`, the node that its option leads to; -1 if that has had no visit."""
        children, options = self._children[index], self._options[index]
        return np.array(
            [
                kernels.descendant(children, at, options[node["evaluation"]], node["option_length"])
                if node["option_length"]
                else kernels.NO_NODE
                for at, node in enumerate(self.nodes(index))
            ]
        )

    def _add_noise(self, noise: Noise, legal: np.ndarray | None) -> None:
        priors, option_priors = self._priors[:, 0], self._nodes["option_prior"][:, 0]
        draws = noise.rng.standard_gamma(noise.alpha, priors.shape) + np.finfo(float).tiny
        if legal is not None:
            draws *= legal
        priors += noise.share * (draws / draws.sum(axis=1, keepdims=True) - priors)
        option_priors += noise.share * (noise.rng.beta(noise.alpha, noise.alpha, len(priors)) - option_priors)


def _restrict(root: Prediction, legal: np.ndarray) -> Prediction:
    """Renormalises the priors over the legal actions, and cuts the option before its first illegal one."""
    if legal.dtype != bool or legal.shape != root.policy_logits.shape or not legal.any(axis=1).all():
        raise ValueError("legal must be [B, A] bool, with an action allowed in each row")
    rows = root.option_logits
    if rows is not None:
        allowed = np.take_along_axis(np.pad(legal, ((0, 0), (0, 1))), rows.argmax(axis=2), axis=1)
        rows = np.where(allowed[..., None], rows, np.eye(rows.shape[2])[-1])
    return root._replace(policy_logits=np.where(legal, root.policy_logits, -np.inf), option_logits=rows)
