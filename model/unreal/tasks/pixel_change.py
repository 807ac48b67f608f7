"""Pixel control: for each 4x4 cell in the middle of the frame, Q-values of changing it."""

import math

import tensorflow.compat.v1 as tf

from model.convolutions import transposed_conv
from model.fusion import fused
from model.layers import kernel_and_bias
from model.unreal.network import MAP_CHANNELS, Network
from model.unreal.returns import q_loss, q_targets, taken
from model.unreal.task import Batch, Context, TaskOutput

BATCH = Batch.REPLAY
CELL = 4


def build(context: Context) -> TaskOutput:
    data = context.replay.data
    cells = data.frames.shape[2] // CELL - 1  # along a side: 20 for the paper's 84 pixels
    q = q_values(context.network, context.replay.core, cells)
    changes = cell_changes(data.frames, cells)
    q_taken = taken(q, data)
    return TaskOutput(
        loss=q_loss(q_targets(q, changes, data, context.network.options.gamma_pc) - q_taken, data),
        views=lambda: {
            "pixel_change": tf.reshape(changes, [cells, cells]),
            "pixel_q": tf.reshape(q_taken, [cells, cells]),
        },
    )


def q_values(network: Network, core: tf.Tensor, cells: int) -> tf.Tensor:
    """[T, B, core_size] -> [T, B, A, cells x cells]: V + A - mean A"""
    maps = network.feature_map("pixel_change/map", core, math.ceil(cells / 2) - 1)
    value, advantage = (
        kernel_and_bias(network.weights.float32, f"pixel_change/{name}", [4, 4, MAP_CHANNELS, width])
        for name, width in (("value", 1), ("advantage", network.action_count))
    )

    def grow(kernel: tf.Tensor, bias: tf.Tensor, relu: bool = False) -> tf.Tensor:
        x = transposed_conv(maps, tf.cast(kernel, maps.dtype), tf.cast(bias, maps.dtype), relu)
        return tf.cast(x[:, :cells, :cells] if cells % 2 else x, tf.float32)

    if network.options.pixel_change_relu:
        q = _dueling(grow(*value, relu=True), grow(*advantage, relu=True))
    else:  # all is linear, so the sum can be taken of the weights once, not of every cell
        q = grow(*map(_dueling, value, advantage, strict=True))
    return tf.transpose(tf.reshape(q, [*core.shape[:2], cells * cells, network.action_count]), [0, 1, 3, 2])


def _dueling(value: tf.Tensor, advantage: tf.Tensor) -> tf.Tensor:
    return value + advantage - tf.reduce_mean(advantage, -1, keepdims=True)


@fused
def cell_changes(frames: tf.Tensor, cells: int) -> tf.Tensor:
    """[T + 1, B, S, S, C] uint8 -> [T, B, cells x cells]: the mean absolute change in each."""
    length, count, size, _, channels = frames.shape
    start, end = (size - CELL * cells) // 2, (size + CELL * cells) // 2
    x = tf.reshape(frames, [length, count, size, size * channels])[:, :, start:end, start * channels : end * channels]
    x = tf.cast(x, tf.int16)
    bands = tf.reduce_sum(tf.reshape(tf.abs(x[1:] - x[:-1]), [-1, CELL, x.shape[3]]), 1)  # of four rows each
    sums = tf.reduce_sum(tf.reshape(tf.cast(bands, tf.float32), [-1, CELL * channels]), 1)
    return tf.reshape(sums / (255 * CELL * CELL * channels), [length - 1, count, cells * cells])
