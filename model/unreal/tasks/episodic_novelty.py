"""Episodic novelty: a reward for a frame unlike those of the episode so far, from pixels alone.

A frame is new if a coarse code of it is. Turning on the spot shows new frames too, so the task learns which actions
slide the whole view sideways, and pays nothing for those. Their frames still count as seen.
"""

import numpy as np
import tensorflow.compat.v1 as tf

from model.normalisation import Moments
from model.unreal.batches import EPISODE_START
from model.unreal.pictures import thumbnails
from model.unreal.returns import has_next_frame
from model.unreal.task import Bonus, Context
from model.weights import Memory

TABLES, BITS = 4, 12  # the reward is the share of the tables in which the frame's code is new
PROJECTIONS, CELL_WIDTH = 5, 2.0  # the axes of each table's grid, and its cells' width in standard deviations
TURN_CORRELATION = 0.4


def reward(context: Context) -> Bonus:
    network, data = context.network, context.rollout.data
    small = thumbnails(data.frames)  # [T + 1, B, 8, 8, C]
    projections = project(tf.reshape(small, [*small.shape[:2], -1]))
    moments = Moments(network.weights, "episodic_novelty/projections", projections.shape[2])
    slide_moments = Moments(network.weights, "episodic_novelty/slides", network.action_count)

    last_seen, episode = (
        context.memory("last_seen", [TABLES, 2**BITS], tf.int32),
        context.memory("episode", [], tf.int32),
    )
    # Episodes are numbered from 1, so that nothing needs clearing when one ends.
    starts = tf.cast(tf.equal(data.last_actions, EPISODE_START), tf.int32)
    episodes = episode.value + tf.cumsum(starts)  # [T + 1, B]
    codes = grid_codes(moments.standardise(projections))
    novelty, remember = first_visits(codes, episodes, last_seen)

    actions = tf.one_hot(data.actions, network.action_count) * has_next_frame(data)[..., None]
    turns = tf.abs(slide_moments.mean_and_deviation()[0]) > TURN_CORRELATION  # [A]
    rewards = novelty * tf.reduce_sum(actions * tf.cast(~turns, tf.float32), -1)
    with tf.control_dependencies([rewards, remember]):
        numbered = episode.assign(episodes[-2])
    with tf.control_dependencies([numbered]):
        rewards = tf.identity(rewards)
    return Bonus(
        rewards,
        metrics={"turning_actions": tf.reduce_sum(tf.cast(turns, tf.float32))},
        side_effects=[
            lambda: moments.add(projections),
            lambda: slide_moments.add(sideways_slides(small)[..., None], actions),
        ],
    )


def project(pixels: tf.Tensor) -> tf.Tensor:
    """[T, B, size] -> [T, B, TABLES x PROJECTIONS], along directions that are the same in every run."""
    directions = np.random.default_rng(0).normal(size=(pixels.shape[2], TABLES * PROJECTIONS)).astype(np.float32)
    return tf.reshape(tf.reshape(pixels, [-1, pixels.shape[2]]) @ directions, [*pixels.shape[:2], -1])


def grid_codes(standardised: tf.Tensor) -> tf.Tensor:
    """[T, B, TABLES x PROJECTIONS] -> [T, B, TABLES] int32: the cell of each table's grid (Datar et al. 2004).

    Signs alone, as in SimHash, would give frames near the mean a new code at every twitch, and a bare wall is near it.
    """
    random = np.random.default_rng(0)
    cells = tf.floor(standardised / CELL_WIDTH + random.random(TABLES * PROJECTIONS, np.float32))
    cells = tf.reshape(tf.cast(cells, tf.int32), [*cells.shape[:2], TABLES, PROJECTIONS])
    return tf.reduce_sum(cells * random.integers(2**BITS, size=PROJECTIONS, dtype=np.int32), -1) % 2**BITS


def first_visits(codes: tf.Tensor, episodes: tf.Tensor, last_seen: Memory) -> tuple[tf.Tensor, tf.Operation]:
    """For frames 1 to T, the [T, B] share of their codes that are new to their episode; and the table's update.

    `last_seen` [B, TABLES, 2^BITS] has the last episode in which each code was seen.
    """
    count = codes.shape[1]
    slots = codes + 2**BITS * np.arange(count * TABLES, dtype=np.int32).reshape(count, TABLES)
    table = tf.reshape(last_seen.value, [-1])
    stamps = tf.broadcast_to(episodes[..., None], codes.shape)
    _, kinds = tf.unique(tf.reshape(tf.cast(stamps, tf.int64) * table.shape[0] + tf.cast(slots, tf.int64), [-1]))
    order = tf.range(kinds.shape[0])
    is_first = tf.equal(tf.gather(tf.unsorted_segment_min(order, kinds, kinds.shape[0]), kinds), order)
    new = tf.reshape(is_first, codes.shape) & (tf.gather(table, slots) < stamps)
    updated = tf.tensor_scatter_nd_max(table, tf.reshape(slots, [-1, 1]), tf.reshape(stamps, [-1]))
    remember = last_seen.assign(tf.reshape(updated, last_seen.value.shape))
    return tf.reduce_mean(tf.cast(new[1:], tf.float32), -1), remember


def sideways_slides(frames: tf.Tensor) -> tf.Tensor:
    """[T + 1, B, H, W, C] -> [T, B]: the correlation of each change with the picture's slope from left to right.

    It is near 1 or -1 when the whole view slides one way, and near 0 when it spreads out or parts of it move.
    """
    middle = frames[1:] + frames[:-1]
    change, slope = (frames[1:] - frames[:-1])[..., 1:-1, :], middle[..., 2:, :] - middle[..., :-2, :]
    change, slope = (tf.nn.l2_normalize(tf.reshape(x, [*x.shape[:2], -1]), -1) for x in (change, slope))
    return tf.reduce_sum(change * slope, -1)
