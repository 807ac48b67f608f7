"""A trained OptionZero as a function of explicit state: the observation history, and the move under way."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from config.configuration import Config
from environment.spec import EnvironmentSpec
from model.layers import flatten
from model.optionzero.batch import ObservationHistory
from options import OptionZeroOptions
from search import NO_ACTION
from train.agent import PolicyOutput
from train.optionzero.history import blank_history, history_inputs, move_codes, pushed, rows_of
from train.optionzero.planner import Plan, Planner, make_network
from train.runtime import Runtime

AGREEMENT = 0.5  # an option goes on while the policy gives its next action more than this, as a dominant option does


class Choice(NamedTuple):
    output: PolicyOutput
    searched: np.ndarray  # [N] indices of the games that began a move
    interrupted: np.ndarray  # [B] bool; the game left an option unfinished
    plan: Plan | None  # for those N


class OptionZeroInference:
    """The probabilities, values and features are the network's own. `step` takes its actions from the search.

    The state has `history_I` [B, H, ...] for the Ith part of the observation, `move_codes` [B, H], the `move` under way
    [B, L], and `played` [B], the number of its actions that have been returned.
    """

    def __init__(self, config: Config[OptionZeroOptions], spec: EnvironmentSpec, seed: int, device: str) -> None:
        self.runtime = Runtime(device, config.run.precision, seed)
        self._config, self._options, self._spec = config, config.agent, spec
        self._planner = Planner(self.runtime, config, spec, np.random.default_rng([seed, 1]), exploring=False)
        self._look = self.runtime.function(self._network_outputs, history_inputs(spec, None, config.agent.history))

    def initial_state(self, count: int) -> dict[str, np.ndarray]:
        move = np.full((count, self._options.max_option_length), NO_ACTION, np.int32)
        return self._state(blank_history(self._spec, count, self._options.history), move, np.zeros(count, np.int32))

    def step(self, observations: np.ndarray, state: Mapping[str, np.ndarray], last_rewards: np.ndarray) -> PolicyOutput:
        return self.choose(observations, state).output

    def choose(self, observations: np.ndarray, state: Mapping[str, np.ndarray]) -> Choice:
        """Each game goes on with its option if it may, and otherwise searches."""
        committed, games, before = self._options.commit_to_options, np.arange(len(observations)), self._history(state)
        move, played = state["move"].copy(), state["played"].copy()
        padded = np.pad(move, ((0, 0), (1, 1)), constant_values=NO_ACTION)
        last, following = padded[games, played], padded[games, played + 1]
        # As in self-play, the history holds whole moves or single steps.
        done = np.where(np.arange(move.shape[1]) < played[:, None], move, NO_ACTION) if committed else last[:, None]
        history = pushed(
            before, ObservationHistory(self._spec.split(observations), move_codes(done, self._spec.action_count))
        )
        probabilities, values, features = self._look(history)

        under_way = following != NO_ACTION
        goes_on = under_way if committed else under_way & (probabilities[games, following] > AGREEMENT)
        if (legal := self._spec.legal_actions(observations)) is not None:
            goes_on = goes_on & legal[games, following]
        searched, plan = np.flatnonzero(~goes_on), None
        if len(searched):
            plan = self._planner.plan(rows_of(history, searched))
            move[searched], played[searched] = plan.moves, 0
        if committed:
            for new, old in zip(tf.nest.flatten(history), tf.nest.flatten(before), strict=True):
                new[goes_on] = old[goes_on]
        output = PolicyOutput(
            move[games, played], probabilities, values, features, self._state(history, move, played + 1)
        )
        return Choice(output, searched, under_way & ~goes_on, plan)

    def build(self, observations: Mapping[str, Any], state: Mapping[str, Any], last_rewards: Any) -> PolicyOutput:
        """The network's likeliest legal action, with no search and no options."""
        codes = tf.cast(tf.maximum(state["move"][:, 0], 0), tf.float32) / self._spec.action_count
        history = pushed(self._history(state), ObservationHistory(dict(observations), codes), tf.concat)
        probabilities, values, features = self._network_outputs(history)
        actions = tf.argmax(probabilities, axis=1, output_type=tf.int32)
        move = tf.pad(actions[:, None], [[0, 0], [0, self._options.max_option_length - 1]], constant_values=NO_ACTION)
        return PolicyOutput(actions, probabilities, values, features, self._state(history, move, tf.ones_like(actions)))

    def _network_outputs(self, history: ObservationHistory) -> tuple[tf.Tensor, ...]:
        network = make_network(self.runtime, self._config, self._spec, training=False)
        root = network.initial_inference(history)
        logits = root.policy_logits
        if mask := self._spec.action_mask:
            logits = tf.where_v2(tf.not_equal(history.observations[mask][:, -1], 0), logits, -np.inf)
        return tf.nn.softmax(logits), network.value_unit() * root.values, flatten(root.states)

    def _history(self, state: Mapping[str, Any]) -> ObservationHistory:
        parts = {name: state[f"history_{index}"] for index, name in enumerate(self._spec.observations)}
        return ObservationHistory(parts, state["move_codes"])

    def _state(self, history: ObservationHistory, move: Any, played: Any) -> dict[str, Any]:
        parts = {f"history_{index}": history.observations[name] for index, name in enumerate(self._spec.observations)}
        return parts | {"move_codes": history.move_codes, "move": move, "played": played}
