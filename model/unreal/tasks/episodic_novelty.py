"""Episodic novelty: a reward for a frame unlike those of the episode so far, from pixels alone.

A frame is new if its SimHash (Tang et al. 2017) is. Turning on the spot shows new frames too, so the task learns which
actions slide the whole view sideways, and pays nothing for those. Their frames still count as seen.
"""

import numpy as np
import tensorflow.compat.v1 as tf

from model.normalisation import Moments
from model.unreal.batches import EPISODE_START
from model.unreal.pictures import thumbnails
from model.unreal.returns import has_next_frame
from model.unreal.task import Bonus, Context

TABLES, BITS = 4, 12  # the reward is the share of the tables in which the frame's code is new
TURN_CORRELATION = 0.4


def reward(context: Context) -> Bonus:
    network, data = context.network, context.rollout.data
    small = thumbnails(data.frames)  # [T + 1, B, 8, 8, C]
    pixels = tf.reshape(small, [*small.shape[:2], -1])
    pixel_moments = Moments(network.weights, "episodic_novelty/pixels", pixels.shape[2])
    slide_moments = Moments(network.weights, "episodic_novelty/slides", network.action_count)

    last_seen, episode = (
        context.memory("last_seen", [TABLES, 2**BITS], tf.int32),
        context.memory("episode", [], tf.int32),
    )
    # Episodes are numbered from 1, so that nothing needs clearing when one ends.
    starts = tf.cast(tf.equal(data.last_actions, EPISODE_START), tf.int32)
    episodes = episode + tf.cumsum(starts)  # [T + 1, B]
    codes = simhash(pixels - pixel_moments.mean_and_deviation()[0])
    novelty, remember = first_visits(codes, episodes, last_seen)

    actions = tf.one_hot(data.actions, network.action_count) * has_next_frame(data)[..., None]
    turns = tf.abs(slide_moments.mean_and_deviation()[0]) > TURN_CORRELATION  # [A]
    rewards = novelty * tf.reduce_sum(actions * tf.cast(~turns, tf.float32), -1)
    with tf.control_dependencies([rewards, remember]):
        numbered = tf.assign(episode, episodes[-2])
    with tf.control_dependencies([numbered]):
        rewards = tf.identity(rewards)
    return Bonus(
        rewards,
        metrics={"turning_actions": tf.reduce_sum(tf.cast(turns, tf.float32))},
        side_effects=[
            lambda: pixel_moments.add(pixels[-1]),
            lambda: slide_moments.add(sideways_slides(small)[..., None], actions),
        ],
    )


def simhash(x: tf.Tensor) -> tf.Tensor:
    """[T, B, size] -> [T, B, TABLES] int32: on which side of each of some fixed random planes it lies."""
    planes = np.random.default_rng(0).normal(size=(x.shape[2], TABLES * BITS)).astype(np.float32)
    sides = tf.cast(tf.reshape(x, [-1, x.shape[2]]) @ planes > 0, tf.float32)
    codes = tf.reshape(sides, [-1, BITS]) @ 2 ** np.arange(BITS, dtype=np.float32)[:, None]
    return tf.reshape(tf.cast(codes, tf.int32), [*x.shape[:2], TABLES])


def first_visits(codes: tf.Tensor, episodes: tf.Tensor, last_seen: tf.Variable) -> tuple[tf.Tensor, tf.Operation]:
    """For frames 1 to T, the [T, B] share of their codes that are new to their episode; and the table's update.

    `last_seen` [B, TABLES, 2^BITS] has the last episode in which each code was seen.
    """
    count = codes.shape[1]
    slots = codes + 2**BITS * np.arange(count * TABLES, dtype=np.int32).reshape(count, TABLES)
    table = tf.reshape(last_seen.read_value(), [-1])
    stamps = tf.broadcast_to(episodes[..., None], codes.shape)
    _, kinds = tf.unique(tf.reshape(tf.cast(stamps, tf.int64) * table.shape[0] + tf.cast(slots, tf.int64), [-1]))
    order = tf.range(kinds.shape[0])
    is_first = tf.equal(tf.gather(tf.unsorted_segment_min(order, kinds, kinds.shape[0]), kinds), order)
    new = tf.reshape(is_first, codes.shape) & (tf.gather(table, slots) < stamps)
    updated = tf.tensor_scatter_nd_max(table, tf.reshape(slots, [-1, 1]), tf.reshape(stamps, [-1]))
    with tf.control_dependencies([new]):
        remember = tf.assign(last_seen, tf.reshape(updated, last_seen.shape)).op
    return tf.reduce_mean(tf.cast(new[1:], tf.float32), -1), remember


def sideways_slides(frames: tf.Tensor) -> tf.Tensor:
    """[T + 1, B, H, W, C] -> [T, B]: the correlation of each change with the picture's slope from left to right.

    It is near 1 or -1 when the whole view slides one way, and near 0 when it spreads out or parts of it move.
    """
    middle = frames[1:] + frames[:-1]
    change, slope = (frames[1:] - frames[:-1])[..., 1:-1, :], middle[..., 2:, :] - middle[..., :-2, :]
    change, slope = (tf.nn.l2_normalize(tf.reshape(x, [*x.shape[:2], -1]), -1) for x in (change, slope))
    return tf.reduce_sum(change * slope, -1)
