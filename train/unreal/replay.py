"""One worker's replay: the latest steps of each of its environments, in a ring."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from model.unreal.batches import EPISODE_START, WINDOW, RewardWindows, Sequences
from train.unreal.trajectory import aligned_array

REWARD_SIGNS = (0, 1, -1)  # the classes of reward prediction


class Replay:
    """Observation number n lies in row n % capacity, with the step that was taken from it.

    `specs` describe the rollouts that it is given.
    """

    def __init__(self, capacity: int, specs: Sequences, random: np.random.Generator) -> None:
        self._capacity, self._random = capacity, random
        self._steps, self._count = specs.actions.shape
        self._ring = tf.nest.map_structure(lambda x: np.zeros([capacity, *x.shape[1:]], x.dtype.as_numpy_dtype), specs)
        self._rings, self._lengths = tf.nest.flatten(self._ring), [x.shape[0] for x in tf.nest.flatten(specs)]
        self._newest = 0  # the number of the last observation, from which no step has been taken yet
        # The windows before each class of reward: last observation's number x B + environment, ascending.
        self._window_pools = [np.zeros(0, np.int64) for _ in REWARD_SIGNS]

    def add(self, rollout: Sequences, core_states: np.ndarray) -> None:
        """`core_states` [T + 1, B, S] are those before each observation. The first is the last one added."""
        rows = (self._newest + np.arange(self._steps + 1)) % self._capacity
        fields = tf.nest.flatten(rollout._replace(core_state=core_states))
        for ring, field in zip(self._rings, fields, strict=True):
            ring[rows[: len(field)]] = field
        self._newest += self._steps
        self._list_new_windows(rollout)

    def sequences(self, count: int) -> Sequences:
        """Each is uniform over environments and starts, with the state that acting had there."""
        starts = self._random.integers(self._oldest, self._newest - self._steps + 1, count)
        environments = self._random.integers(self._count, size=count)
        places = self._places(starts + np.arange(self._steps + 1)[:, None], environments)  # [T + 1, count]
        fields = [_take(ring, places[:length]) for ring, length in zip(self._rings, self._lengths, strict=True)]
        return tf.nest.pack_sequence_as(self._ring, fields)

    def reward_windows(self, count: int) -> RewardWindows:
        """Each class of reward that the replay holds is as likely as any other to follow a window."""
        codes = np.zeros(count, np.int64)
        if pools := [pool for pool in self._window_pools if len(pool)]:
            chosen = [pools[kind] for kind in self._random.integers(len(pools), size=count)]
            codes[:] = [pool[int(self._random.random() * len(pool))] for pool in chosen]
        lasts, environments = np.divmod(codes, self._count)
        places = self._places(lasts[:, None] + np.arange(1 - WINDOW, 1), environments[:, None])  # [count, 3]
        observations = {name: _take(ring, places) for name, ring in self._ring.observations.items()}
        paid = _take(self._ring.last_rewards, self._places(lasts + 1, environments))
        return RewardWindows(observations, _take(self._ring.rewards, places[:, -1]), paid, np.full(count, bool(pools)))

    def _list_new_windows(self, rollout: Sequences) -> None:
        """Adds those that end in the rollout to their pools, and drops those whose start has left the ring."""
        first = self._newest - self._steps
        rows = np.arange(first + 2 - WINDOW, self._newest) % self._capacity
        continues = self._ring.last_actions[rows] != EPISODE_START
        usable = np.logical_and.reduce([continues[offset : offset + self._steps] for offset in range(WINDOW - 1)])
        for kind, sign in enumerate(REWARD_SIGNS):
            new = first * self._count + np.flatnonzero(usable & (np.sign(rollout.last_rewards[1:]) == sign))
            pool = np.concatenate([self._window_pools[kind], new])
            self._window_pools[kind] = pool[pool.searchsorted((self._oldest + WINDOW - 1) * self._count) :]

    @property
    def _oldest(self) -> int:
        return max(0, self._newest + 1 - self._capacity)

    def _places(self, numbers: np.ndarray, environments: np.ndarray) -> np.ndarray:
        return numbers % self._capacity * self._count + environments


def _take(ring: np.ndarray, places: np.ndarray) -> Any:
    capacity, count, *shape = ring.shape
    out = aligned_array([*places.shape, *shape], ring.dtype)
    return ring.reshape(capacity * count, *shape).take(places, axis=0, out=out, mode="clip")  # "raise" would buffer
