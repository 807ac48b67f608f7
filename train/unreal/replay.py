"""One worker's replay: the latest steps of each of its environments, in a ring."""

import numba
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
        self._sequences = Sequences._make(map(allocate, layout))
        self._windows = RewardWindows._make(map(allocate, RewardWindows.layout(count)))

    def add(self, rollout: Sequences, core_states: np.ndarray) -> None:
        """`core_states` [T + 1, B, 512] are those before each frame. The first frame is the last one added."""
        rows = (self._newest + np.arange(self._steps + 1)) % self._capacity
        for ring, field in zip(self._ring, rollout._replace(core_state=core_states), strict=True):
            ring[rows[: len(field)]] = field
        self._newest += self._steps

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
        draws = self._random.random((self._count, 2))
        found = _choose_windows(ring.last_actions, ring.last_rewards, ring.truncated, self._oldest, self._newest, draws)
        lasts, environments = found.T
        windows.valid[:] = lasts >= 0
        _take(
            ring.frames, self._places(lasts[:, None] + np.arange(1 - WINDOW, 1), environments[:, None]), windows.frames
        )
        _take(ring.last_rewards, self._places(lasts + 1, environments), windows.rewards)
        return windows

    @property
    def _oldest(self) -> int:
        return max(0, self._newest + 1 - self._capacity)

    def _places(self, numbers: np.ndarray, environments: np.ndarray) -> np.ndarray:
        return numbers % self._capacity * self._count + environments


def _take(ring: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    ring.reshape(-1, *ring.shape[2:]).take(places, axis=0, out=out, mode="clip")  # "raise" would buffer


@numba.njit(cache=True, nogil=True)
def _choose_windows(
    last_actions: np.ndarray,
    last_rewards: np.ndarray,
    truncated: np.ndarray,
    oldest: int,
    newest: int,
    draws: np.ndarray,
) -> np.ndarray:
    """For each pair of uniform draws, the number of a window's last frame and its environment; -1 if there is none."""
    capacity, count = last_actions.shape
    pools = np.empty((2, capacity * count), np.int64)  # windows before a zero reward, and before another
    sizes = np.zeros(2, np.int64)
    frames_in_episode = np.zeros(count, np.int64)
    for number in range(oldest, newest):
        row, next_row = number % capacity, (number + 1) % capacity
        for environment in range(count):
            if last_actions[row, environment] == NO_ACTION:
                frames_in_episode[environment] = 0
            frames_in_episode[environment] += 1
            if frames_in_episode[environment] >= WINDOW and not truncated[row, environment]:
                kind = int(last_rewards[next_row, environment] != 0)
                pools[kind, sizes[kind]] = number * count + environment
                sizes[kind] += 1
    chosen = np.empty((len(draws), 2), np.int64)
    for index in range(len(draws)):
        kind = int(draws[index, 0] < 0.5)
        if sizes[kind] == 0:
            kind = 1 - kind
        place = pools[kind, int(draws[index, 1] * sizes[kind])] if sizes[kind] else -1
        chosen[index, 0], chosen[index, 1] = place // count, place % count
    return chosen
