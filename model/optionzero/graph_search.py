"""A whole search as one operation of a graph."""

from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf

from search import Forest, Noise, Prediction, Rules

Question = tuple[np.ndarray, np.ndarray]  # the states and moves to evaluate


class GraphSearch:
    """A loop in the graph calls back into the trees, which costs far less than a session call for each simulation.

    One thread at a time may run it. Each run leaves `root` and `forest`, and obeys `legal` and `root_temperature`.
    """

    root: Prediction
    forest: Forest
    legal: np.ndarray | None = None  # [B, A] bool
    root_temperature = 1.0  # divides the root's policy logits

    def __init__(self, rules: Rules, noise: Noise | None = None) -> None:
        self._rules, self._noise = rules, noise

    def build(self, root: Prediction, model: Callable[[tf.Tensor, tf.Tensor], Prediction]) -> tf.Operation:
        """`root` and the results of `model` are Predictions of tensors."""
        length = 1 if root.option_logits is None else root.option_logits.shape[1] + 1

        def ask(callback: Callable[..., Question], answer: Prediction) -> list[tf.Tensor]:
            parts = [part for part in answer if part is not None]
            states, moves = tf.numpy_function(callback, parts, [root.states.dtype, tf.int32])
            states.set_shape([None, *root.states.shape[1:]])
            moves.set_shape([None, length])
            return [states, moves]

        _, states, _ = tf.while_loop(
            lambda done, *_: done < self._rules.simulations,
            lambda done, states, moves: [done + 1, *ask(self._advance, model(states, moves))],
            [0, *ask(self._begin, root)],
            parallel_iterations=1,
        )
        return tf.group(states)

    def _begin(self, *root: np.ndarray) -> Question:
        self.root = Prediction(*(part.copy() for part in root))  # the originals are TensorFlow's own buffers
        softened = self.root._replace(policy_logits=self.root.policy_logits / self.root_temperature)
        self.forest = Forest(softened, self._rules, self._noise, self.legal)
        self._remaining = self._rules.simulations
        self._question = self.forest.select()
        return self._question

    def _advance(self, *prediction: np.ndarray) -> Question:
        self.forest.expand(Prediction(*prediction))
        self._remaining -= 1
        if self._remaining:
            self._question = self.forest.select()
        return self._question
