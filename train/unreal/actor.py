"""Steps a batch of environments through a network, one frame at a time."""

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import CORE_SIZE, FRAME_SHAPE
from model.unreal.network import Convolved, Network
from train.runtime import Runtime, positional


class Actor:
    """With `remembered_steps`, it keeps its convolutions for the update, which must follow after that many steps."""

    def __init__(self, runtime: Runtime, network: Network, count: int, remembered_steps: int = 0) -> None:
        self._network, self._remembered_steps = network, remembered_steps
        # Each array that enters or leaves the graph costs time with the GIL, so the small ones travel as one.
        self._widths = [1, 1, 2 * CORE_SIZE, network.action_count]
        inputs = [(np.uint8, [count, *FRAME_SHAPE]), (np.float32, [count, sum(self._widths)])]
        self._step = runtime.function(self._build_step, *positional(inputs))

    def __call__(
        self,
        frames: np.ndarray,  # [B, 84, 84, 3] uint8
        last_actions: np.ndarray,  # [B]
        last_rewards: np.ndarray,  # [B]
        state: np.ndarray,  # [B, 512]
        noise: np.ndarray,  # [B, A] Gumbel; from the caller's generator, so that a seed fixes the actions
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """[B] int32 actions, their [B] log probabilities, and the [B, 512] state after the step."""
        columns = (last_actions[:, None], last_rewards[:, None], state, noise)
        results = self._step(frames, np.concatenate(columns, 1, dtype=np.float32))
        return results[:, 0].astype(np.int32), results[:, 1], results[:, 2:]

    def convolutions(self, next_frames: tf.Tensor) -> Convolved:
        """Those of the remembered steps and of the frames that followed, time first. Running this forgets them."""
        with tf.control_dependencies([self._memory.enqueue(self._network.convolve(next_frames))]):
            layers = self._memory.dequeue_many(self._remembered_steps + 1)
        return Convolved._make(tf.reshape(layer, [-1, *layer.shape[2:]]) for layer in layers)

    def _build_step(self, frames: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        network = self._network
        last_actions, last_rewards, state, noise = tf.split(columns, self._widths, 1)
        last_actions, last_rewards = (
            tf.reshape(tf.cast(last_actions, tf.int32), [1, -1]),
            tf.reshape(last_rewards, [1, -1]),
        )
        convolved = network.convolve(frames)
        core, state = network.recur(convolved.maps, last_actions, last_rewards, state)
        log_policy = network.log_policy(tf.reshape(core, [-1, CORE_SIZE]))
        actions = tf.argmax(log_policy + noise, 1)
        log_probabilities = tf.reduce_sum(log_policy * tf.one_hot(actions, network.action_count), 1)
        effects = []
        if self._remembered_steps:
            dtypes, shapes = [layer.dtype for layer in convolved], [layer.shape for layer in convolved]
            self._memory = tf.FIFOQueue(self._remembered_steps + 1, dtypes, shapes)
            effects.append(self._memory.enqueue(convolved))
        with tf.control_dependencies(effects):
            return tf.concat([tf.stack([tf.cast(actions, tf.float32), log_probabilities], 1), state], 1)


def gumbel(random: np.random.Generator, *shape: int) -> np.ndarray:
    return random.gumbel(size=shape).astype(np.float32)
