"""Small operations on frames that several tasks share."""

import tensorflow.compat.v1 as tf

from model.fusion import fused

THUMBNAIL_SIDE = 8


@fused
def unit_pixels(frames: tf.Tensor) -> tf.Tensor:
    """[T, B, ...] uint8 -> [T, B, size] float32 in [0, 1]"""
    return tf.cast(tf.reshape(frames, [*frames.shape[:2], -1]), tf.float32) * (1 / 255)


def thumbnails(frames: tf.Tensor) -> tf.Tensor:
    """[T, B, S, S, C] uint8 -> [T, B, 8, 8, C] in [0, 1]: the means of equal squares, less any margin left over."""
    length, count, size, _, channels = frames.shape
    side = size // THUMBNAIL_SIDE
    kept = slice((size - side * THUMBNAIL_SIDE) // 2, (size + side * THUMBNAIL_SIDE) // 2)
    if size % THUMBNAIL_SIDE:
        frames = frames[:, :, kept, kept]
    bands = tf.reshape(
        _band_sums(tf.reshape(frames, [-1, side, THUMBNAIL_SIDE * side * channels])), [-1, side * channels]
    )
    means = bands @ tf.tile(tf.eye(channels) / (255 * side * side), [side, 1])
    return tf.reshape(means, [length, count, THUMBNAIL_SIDE, THUMBNAIL_SIDE, channels])


@fused
def _band_sums(rows: tf.Tensor) -> tf.Tensor:
    return tf.add_n(tf.unstack(tf.cast(rows, tf.float32), axis=1))
