"""From observations to moves: the network, the search and the choice, for self-play and players alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.optionzero.batch import Seen
from model.optionzero.graph_search import GraphSearch
from model.optionzero.network import Network
from model.optionzero.residual import ResidualNetwork
from model.optionzero.small import SmallNetwork
from model.weights import Weights
from options import OptionZeroOptions
from search import Forest, Noise, Prediction, SearchResult, SearchRules, choose_moves
from train.optionzero.history import History
from train.optionzero.random_moves import RandomMoves
from train.runtime import Runtime, positional

NETWORKS: dict[str, type[SmallNetwork | ResidualNetwork]] = {"small": SmallNetwork, "residual": ResidualNetwork}


@dataclass(frozen=True)
class Plan:
    moves: np.ndarray  # [N, L] int32
    root: Prediction  # the network's own, without noise
    result: SearchResult
    forest: Forest


def make_network(runtime: Runtime, options: OptionZeroOptions, spec: EnvironmentSpec, *, training: bool) -> Network:
    weights = Weights(runtime.store, runtime.dtype)
    return NETWORKS[options.network](weights, options, spec.action_count, training=training)


def seen_inputs(options: OptionZeroOptions, spec: EnvironmentSpec, count: int | None) -> list[Any]:
    """The type and shape of each field of a Seen."""
    return [
        (tf.as_dtype(spec.observation_dtype), [count, options.history, *spec.observation_shape]),
        (tf.float32, [count, options.history]),
    ]


class Planner:
    """Decides for any subset of `count` games. `exploring` adds self-play's noise, temperature and random moves."""

    def __init__(
        self,
        runtime: Runtime,
        config: Config[OptionZeroOptions],
        spec: EnvironmentSpec,
        count: int,
        rng: np.random.Generator,
        *,
        exploring: bool,
    ) -> None:
        options = config.agent
        self._rng, self._q_margin = rng, options.q_margin
        self._temperature = options.temperature if exploring else options.evaluation_temperature
        rate = options.random_moves if exploring else 0
        self._random_moves = RandomMoves(count, spec.action_count, rate, options.longest_random_run, rng)
        self._history = History(spec, count, options.history)
        self._search = GraphSearch(
            SearchRules(
                options.simulations, config.run.gamma, options.q_frame, options.min_value_range, options.unvisited
            ),
            Noise(rng, options.root_noise, options.dirichlet_alpha) if exploring else None,
        )
        network = make_network(runtime, options, spec, training=False)
        self._run = runtime.function(
            lambda *seen: self._search.build(network.at_root(Seen(*seen)), network.after),
            *positional(seen_inputs(options, spec, None)),
        )

    def decide(self, games: np.ndarray, observations: np.ndarray, last_moves: np.ndarray) -> Plan:
        """For the N games with these indices. Their [N, L] last moves are all NO_ACTION at an episode's start."""
        self._run(*self._history.push(games, observations, last_moves))
        result = self._search.forest.result()
        moves = choose_moves(result, self._rng, self._temperature, self._q_margin)
        self._random_moves.overrule(games, moves)
        return Plan(moves, self._search.root, result, self._search.forest)
