"""The small network, with dynamics that learn sooner what each action does in each state."""

import tensorflow.compat.v1 as tf

from environment.spec import Kind
from model.layers import HE_GAIN, dense, flatten
from model.optionzero.batch import ObservationHistory
from model.optionzero.small import SmallNetwork
from model.weights import uniform


class GatedNetwork(SmallNetwork):
    """A move multiplies the hidden layer, and the result is added to the state. States have a mean square of 1.

    Where a move is only another input, its effect starts out the same in every state, and takes long to part.
    """

    def dynamics(self, states: tf.Tensor, moves: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        weights, width = self.weights, self.options.layer_width
        slots = flatten(tf.one_hot(moves, self.action_count, dtype=weights.dtype))
        gates = tf.matmul(slots, weights.get("dynamics/gates", [slots.shape[1], width], uniform(3**0.5)))
        hidden = tf.nn.relu(gates * dense(weights, "dynamics/hidden", tf.cast(states, weights.dtype), width, HE_GAIN))
        change = dense(weights, "dynamics/change", hidden, self.options.state_size, gain=0.5)
        return self._scaled(states + tf.cast(change, tf.float32)), self._support_logits("reward/logits", hidden)

    def _encode(self, history: ObservationHistory) -> dict[str, tf.Tensor]:
        """Adam moves all the weights of a wide map at once, which would drown a small part beside it."""
        parts = super()._encode(history)
        for name, x in parts.items():
            if self.spec.observations[name].kind != Kind.VECTOR and x.shape[1] > self.options.layer_width:
                parts[name] = x * (self.options.layer_width / x.shape[1]) ** 0.5
        return parts

    def _scaled(self, states: tf.Tensor) -> tf.Tensor:
        states = tf.cast(states, tf.float32)
        return states * tf.rsqrt(tf.reduce_mean(tf.square(states), axis=1, keepdims=True) + 1e-6)
