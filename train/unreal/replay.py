"""One worker's replay: the latest steps of each of its environments, in a ring."""

import numpy as np

from model.unreal.batches import NO_ACTION, WINDOW, RewardWindows, Sequences
from train.unreal.buffers import allocate


class Replay:
    """Frame number n lies in row n % capacity, with the step that was taken from it. Samples reuse their arrays."""

    def __init__(self, capacity: int, steps: int, count: int, random: np.random.Generator) -> None:
        self._capacity, self._steps, self._count, self._random = capacity, steps, count, random
        layout = Sequences.layout(steps, count)
        *timed, (dtype, state_shape) = layout
        self._ring = Sequences._make(
            [
                *(np.zeros((capacity, *shape[1:]), dtype) for dtype, shape in timed),
                np.zeros((capacity, *state_shape), dtype),
            ]
        )
        self._newest = 0  # the number of the last frame, from which no step has been taken yet
        # The windows before a zero reward, and before another: last frame's number x B + environment, ascending.
        self._window_pools = [np.zeros(0, np.int64), np.zeros(0, np.int64)]
        self._sequences = Sequences._make(map(allocate, layout))
        self._windows = RewardWindows._make(map(allocate, RewardWindows.layout(count)))

    def add(self, rollout: Sequences, core_states: np.ndarray) -> None:
        """`core_states` [T + 1, B, 512] are those before each frame. The first frame is the last one added."""
        rows = (self._newest + np.arange(self._steps + 1)) % self._capacity
        for ring, field in zip(self._ring, rollout._replace(core_state=core_states), strict=True):
            ring[rows[: len(field)]] = field
        self._newest += self._steps
        self._list_new_windows(rollout)

    def sequences(self) -> Sequences:
        """B sequences, each uniform over environments and starts, with the state that acting had there."""
        starts = self._random.integers(self._oldest, self._newest - self._steps + 1, self._count)
        environments = self._random.integers(self._count, size=self._count)
        places = self._places(starts + np.arange(self._steps + 1)[:, None], environments)  # [T + 1, B]
        for ring, sample in zip(self._ring[:-1], self._sequences[:-1], strict=True):
            _take(ring, places[: len(sample)], sample)
        _take(self._ring.core_state, places[0], self._sequences.core_state)
        return self._sequences

    def reward_windows(self) -> RewardWindows:
        """B windows, each followed by a non-zero reward with probability one half if the replay has both kinds."""
        ring, windows = self._ring, self._windows
        pools = [pool for pool in self._window_pools if len(pool)]
        windows.valid[:] = bool(pools)
        if pools:
            chosen = [pools[kind] for kind in self._random.integers(len(pools), size=self._count)]
            codes = [pool[int(self._random.random() * len(pool))] for pool in chosen]
            lasts, environments = np.divmod(codes, self._count)
            numbers = lasts[:, None] + np.arange(1 - WINDOW, 1)
            _take(ring.frames, self._places(numbers, environments[:, None]), windows.frames)
            _take(ring.last_rewards, self._places(lasts + 1, environments), windows.rewards)
        return windows

    def _list_new_windows(self, rollout: Sequences) -> None:
        """Adds those that end in the rollout to their pools, and drops those whose first frame has left the ring."""
        first = self._newest - self._steps
        rows = np.arange(first + 2 - WINDOW, self._newest) % self._capacity
        continues = self._ring.last_actions[rows] != NO_ACTION
        usable = ~rollout.truncated
        for offset in range(WINDOW - 1):
            usable &= continues[offset : offset + self._steps]
        rewarded = rollout.rewards != 0
        for kind, wanted in enumerate((usable & ~rewarded, usable & rewarded)):
            pool = np.concatenate([self._window_pools[kind], first * self._count + np.flatnonzero(wanted)])
            self._window_pools[kind] = pool[pool.searchsorted((self._oldest + WINDOW - 1) * self._count) :]

    @property
    def _oldest(self) -> int:
        return max(0, self._newest + 1 - self._capacity)

    def _places(self, numbers: np.ndarray, environments: np.ndarray) -> np.ndarray:
        return numbers % self._capacity * self._count + environments


def _take(ring: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    ring.reshape(-1, *ring.shape[2:]).take(places, axis=0, out=out, mode="clip")  # "raise" would buffer
