"""Pixel control: for each of 20x20 cells of the frame, Q-values of changing it."""

import tensorflow.compat.v1 as tf

from model.convolutions import transposed_conv
from model.fusion import fused
from model.layers import kernel_and_bias
from model.unreal.network import Network
from model.unreal.returns import l2, q_targets, taken
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY
CELLS = 20


def build(context: Context) -> TaskOutput:
    data = context.replay.data
    q = q_values(context.network, context.replay.core)
    changes = cell_changes(data.frames)
    q_taken = taken(q, data)
    return TaskOutput(
        loss=l2(q_targets(q, changes, data, context.network.options.gamma_pc) - q_taken, data),
        views=lambda: {
            "pixel_change": tf.reshape(changes, [CELLS, CELLS]),
            "pixel_q": tf.reshape(q_taken, [CELLS, CELLS]),
        },
    )


def q_values(network: Network, core: tf.Tensor) -> tf.Tensor:
    """[T, B, 256] -> [T, B, A, 400]"""
    maps = network.feature_map("pixel_change/map", core)
    value = kernel_and_bias(network.weights.float32, "pixel_change/value", [4, 4, 32, 1])
    advantage = kernel_and_bias(network.weights.float32, "pixel_change/advantage", [4, 4, 32, network.action_count])
    # Q = V + A - mean A is linear, so it can be taken of the weights once, not of every cell.
    kernel, bias = (
        tf.cast(v + a - tf.reduce_mean(a, -1, keepdims=True), maps.dtype) for v, a in zip(value, advantage, strict=True)
    )
    q = tf.reshape(transposed_conv(maps, kernel, bias), [*core.shape[:2], CELLS * CELLS, network.action_count])
    return tf.transpose(tf.cast(q, tf.float32), [0, 1, 3, 2])


@fused
def cell_changes(frames: tf.Tensor) -> tf.Tensor:
    """[T + 1, B, 84, 84, 3] uint8 -> [T, B, 400]: the mean absolute change in each 4x4 cell of the central 80x80."""
    length, count = frames.shape[:2]
    x = tf.cast(tf.reshape(frames, [length, count, 84, 84 * 3])[:, :, 2:-2, 2 * 3 : -2 * 3], tf.int16)
    bands = tf.reduce_sum(tf.reshape(tf.abs(x[1:] - x[:-1]), [-1, 4, 80 * 3]), 1)  # of four rows each
    cells = tf.reduce_sum(tf.reshape(tf.cast(bands, tf.float32), [-1, 4 * 3]), 1)
    return tf.reshape(cells / (255 * 4 * 4 * 3), [length - 1, count, CELLS * CELLS])
