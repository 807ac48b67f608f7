"""From observation histories to moves: the network, the search and the choice, for every part that searches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.optionzero.batch import ObservationHistory
from model.optionzero.gated import GatedNetwork
from model.optionzero.graph_search import GraphSearch
from model.optionzero.network import Network
from model.optionzero.residual import ResidualNetwork
from model.optionzero.small import SmallNetwork
from model.weights import Weights
from options import OptionZeroOptions
from search import Forest, GumbelRules, Noise, Prediction, Rules, SearchResult, SearchRules, choose_moves
from train.optionzero.history import history_inputs
from train.runtime import Runtime

NETWORKS: dict[str, Callable[..., Network]] = {
    "gated": GatedNetwork,
    "small": SmallNetwork,
    "residual": ResidualNetwork,
}


@dataclass(frozen=True)
class Plan:
    moves: np.ndarray  # [N, L] int32
    values: np.ndarray  # [N]; the search's, on the scale of the learning reward
    own_values: np.ndarray  # [N]; the network's, likewise
    likeliest: np.ndarray  # [N]; the network's likeliest legal action
    legal: np.ndarray | None  # [N, A] bool
    root: Prediction  # the network's own, without noise or mask
    result: SearchResult
    forest: Forest


def make_network(
    runtime: Runtime, config: Config[OptionZeroOptions], spec: EnvironmentSpec, *, training: bool
) -> Network:
    weights = Weights(runtime.store, runtime.dtype)
    return NETWORKS[config.agent.network](weights, config.agent, config.network, spec, training=training)


def search_rules(options: OptionZeroOptions, gamma: float) -> Rules:
    common: dict[str, Any] = {
        "gamma": gamma,
        "min_value_range": options.min_value_range,
        "depth_trust": options.depth_trust,
    }
    if options.search == "gumbel":
        return GumbelRules(
            options.simulations,
            considered_actions=options.considered_actions,
            value_weight=options.value_weight,
            **common,
        )
    return SearchRules(options.simulations, q_frame=options.q_frame, unvisited=options.unvisited, **common)


class Planner:
    """Searches from any number of positions at once. `exploring` adds self-play's noise and temperature."""

    def __init__(
        self,
        runtime: Runtime,
        config: Config[OptionZeroOptions],
        spec: EnvironmentSpec,
        rng: np.random.Generator,
        *,
        exploring: bool,
    ) -> None:
        options = self._options = config.agent
        self._rng, self._mask_name = rng, spec.action_mask
        self._temperature = options.temperature if exploring else options.evaluation_temperature
        noise = Noise(rng, options.root_noise, options.dirichlet_alpha) if exploring else None
        self._search = GraphSearch(search_rules(options, config.run.gamma), noise)
        network = make_network(runtime, config, spec, training=False)

        def build(history: ObservationHistory) -> tf.Tensor:
            with tf.control_dependencies(
                [self._search.build(network.initial_inference(history), network.recurrent_inference)]
            ):
                return tf.identity(network.value_unit())

        self._run = runtime.function(build, history_inputs(spec, None, options.history))

    def soften(self, share: float) -> None:
        """From now on, uses this share of --root_temperature's excess over 1. A player uses none."""
        self._search.root_temperature = 1 + share * (self._options.root_temperature - 1)

    def plan(self, history: ObservationHistory) -> Plan:
        legal = self._search.legal = history.observations[self._mask_name][:, -1] != 0 if self._mask_name else None
        unit = self._run(history)
        root, forest = self._search.root, self._search.forest
        result = forest.result()
        moves = choose_moves(result, self._rng, self._temperature, self._options.q_margin)
        if not self._options.commit_to_options:  # an option that can be left at any step costs nothing
            moves = np.where(result.options[:, :1] == moves[:, :1], result.options, moves)
        logits = root.policy_logits if legal is None else np.where(legal, root.policy_logits, -np.inf)
        return Plan(moves, unit * result.values, unit * root.values, logits.argmax(axis=1), legal, root, result, forest)
