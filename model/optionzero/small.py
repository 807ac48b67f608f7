"""Networks sized for a CPU: a vector for the hidden state, and one hidden layer in each of the three functions."""

import numpy as np
import tensorflow.compat.v1 as tf

from model.encoding import encode, encoder_gain, join
from model.layers import HE_GAIN, dense, flatten
from model.optionzero.batch import ObservationHistory
from model.optionzero.network import Heads, Network, scale_to_unit


class SmallNetwork(Network):
    def represent(self, history: ObservationHistory) -> tf.Tensor:
        parts = self._encode(history)
        if self.options.history > 1:
            first = next(iter(parts))
            parts[first] = tf.concat([parts[first], tf.cast(history.move_codes, self.weights.dtype)], axis=1)
        width, gain = self.options.layer_width, encoder_gain(self.encoding)
        return self._state("representation/state", join(self.weights, "representation/hidden", parts, width, gain))

    def dynamics(self, states: tf.Tensor, moves: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        slots = flatten(tf.one_hot(moves, self.action_count))  # an unused slot is all zero
        hidden = self._hidden("dynamics/hidden", tf.concat([states, slots], axis=1))
        return self._state("dynamics/state", hidden), self._support_logits("reward/logits", hidden)

    def predict(self, states: tf.Tensor) -> Heads:
        hidden, option = self._hidden("prediction/hidden", states), None
        if rows := self.options.max_option_length - 1:
            option = self._logits("option/logits", hidden, np.tile(self._option_row_bias(), rows))
            option = tf.reshape(option, [-1, rows, self.action_count + 1])
        policy = self._logits("policy/logits", hidden, np.zeros(self.action_count))
        return Heads(self._support_logits("value/logits", hidden), policy, option)

    def _encode(self, history: ObservationHistory) -> dict[str, tf.Tensor]:
        return encode(self.weights, "representation", self.encoding, self.spec, history.observations).parts

    def _hidden(self, name: str, x: tf.Tensor) -> tf.Tensor:
        x = tf.cast(x, self.weights.dtype)
        return tf.nn.relu(dense(self.weights, name, x, self.options.layer_width, gain=HE_GAIN))

    def _state(self, name: str, hidden: tf.Tensor) -> tf.Tensor:
        return self._scaled(dense(self.weights, name, hidden, self.options.state_size, gain=HE_GAIN))

    def _scaled(self, states: tf.Tensor) -> tf.Tensor:
        return scale_to_unit(states)
