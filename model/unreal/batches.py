"""The data of one update. The same records hold arrays in the trainer and tensors in the graph."""

from typing import Any, NamedTuple

import numpy as np

FRAME_SHAPE = (84, 84, 3)
CORE_SIZE = 256
WINDOW = 3  # frames from which a reward is predicted
NO_ACTION = -1  # as the last action: this frame starts an episode

Layout = tuple[type, tuple[int, ...]]  # dtype and shape


class Sequences(NamedTuple):
    """T steps of B environments, time first, with the frame that follows them. Episodes may end inside."""

    frames: Any  # [T + 1, B, 84, 84, 3] uint8
    last_actions: Any  # [T + 1, B] int32; what led to each frame, or NO_ACTION
    last_rewards: Any  # [T + 1, B] float32; likewise; the reward of step t is entry t + 1
    actions: Any  # [T, B] int32
    log_probabilities: Any  # [T, B] float32; of those actions, when they were taken
    terminated: Any  # [T, B] bool; the next frame starts a new episode
    truncated: Any  # [T, B] bool; likewise, by time-out
    core_state: Any  # [B, 512] float32; cell and output, before the first step

    @property
    def rewards(self) -> Any:  # [T, B]
        return self.last_rewards[1:]

    @classmethod
    def layout(cls, steps: int, count: int) -> "Sequences":
        return cls(
            frames=(np.uint8, (steps + 1, count, *FRAME_SHAPE)),
            last_actions=(np.int32, (steps + 1, count)),
            last_rewards=(np.float32, (steps + 1, count)),
            actions=(np.int32, (steps, count)),
            log_probabilities=(np.float32, (steps, count)),
            terminated=(np.bool_, (steps, count)),
            truncated=(np.bool_, (steps, count)),
            core_state=(np.float32, (count, 2 * CORE_SIZE)),
        )


class RewardWindows(NamedTuple):
    """B times three consecutive frames of one episode, and the reward that came next."""

    frames: Any  # [B, 3, 84, 84, 3] uint8
    rewards: Any  # [B] float32
    valid: Any  # [B] bool; false while the replay has no such window

    @classmethod
    def layout(cls, count: int) -> "RewardWindows":
        return cls((np.uint8, (count, WINDOW, *FRAME_SHAPE)), (np.float32, (count,)), (np.bool_, (count,)))
