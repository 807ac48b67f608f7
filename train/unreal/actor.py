"""Steps a batch of environments through a network, one frame at a time."""

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import CORE_SIZE, FRAME_SHAPE
from model.unreal.network import Network
from train.runtime import Function, Runtime


def acting_function(runtime: Runtime, network: Network, count: int) -> Function:
    """(frames, last actions, last rewards, state, [B, A] Gumbel noise) -> actions, their log probabilities, state"""

    def build(
        frames: tf.Tensor, last_actions: tf.Tensor, last_rewards: tf.Tensor, state: tf.Tensor, noise: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        core, state = network.step(frames, last_actions, last_rewards, state)
        log_policy = network.log_policy(core)
        # The noise comes from the caller's generator, so that a seed fixes the actions.
        actions = tf.argmax(log_policy + noise, 1, output_type=tf.int32)
        return actions, tf.reduce_sum(log_policy * tf.one_hot(actions, network.action_count), 1), state

    return runtime.function(
        build,
        [
            (np.uint8, [count, *FRAME_SHAPE]),
            (np.int32, [count]),
            (np.float32, [count]),
            (np.float32, [count, 2 * CORE_SIZE]),
            (np.float32, [count, network.action_count]),
        ],
    )


def gumbel(random: np.random.Generator, *shape: int) -> np.ndarray:
    return random.gumbel(size=shape).astype(np.float32)
