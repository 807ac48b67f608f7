import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from environment.spec import EnvironmentSpec, Kind, Label, Part
from model.unreal.batches import EPISODE_START, Sequences
from tests.model.unreal.reference import of_environment
from train.unreal.replay import Replay

COUNT = 3
SPEC = EnvironmentSpec({"mark": Part(Kind.VECTOR, (2,), "int64")}, tuple("abcdef"), 1, labels={"note": Label(())})


class History:
    """Fills a replay with a made-up stream in which each observation is its own number and environment."""

    def __init__(self, capacity, steps, rollouts, seed, end_rate=0.15, reward_rate=0.1, usual_reward=0):
        random, length = np.random.default_rng(seed), steps * rollouts
        self.terminated = random.random((length, COUNT)) < end_rate
        self.truncated = (random.random((length, COUNT)) < end_rate) & ~self.terminated
        self.actions = random.integers(6, size=(length, COUNT))
        self.last_actions = np.vstack([[EPISODE_START] * COUNT, np.where(self.ended, EPISODE_START, self.actions)])
        self.paid = np.where(random.random((length + 1, COUNT)) < reward_rate, 2, usual_reward).astype(np.float32)
        self.rewards = self.paid[1:] + random.random((length, COUNT), np.float32)  # with a bonus on every step
        self.numbers = random.random((3, length + 1, COUNT), np.float32)
        self.states = random.random((length + 1, COUNT, 5), np.float32)
        self.marks = np.stack(np.indices((length + 1, COUNT)), -1)
        self.oldest = max(0, length + 1 - capacity)
        self.replay = Replay(capacity, Sequences.specs(SPEC, 5, steps, COUNT), random)
        for start in range(0, length, steps):
            self.replay.add(self.cut(start, steps), self.states[start : start + steps + 1])

    @property
    def ended(self):
        return self.terminated | self.truncated

    def cut(self, start, steps):
        frames, moves = slice(start, start + steps + 1), slice(start, start + steps)
        return Sequences(
            observations={"mark": self.marks[frames]},
            labels={"note": self.numbers[0, frames]},
            legal=(),
            last_actions=self.last_actions[frames],
            last_rewards=self.paid[frames],
            actions=self.actions[moves],
            log_probabilities=self.numbers[1, moves],
            rewards=self.rewards[moves],
            terminated=self.terminated[moves],
            truncated=self.truncated[moves],
            final_values=self.numbers[2, moves],
            core_state=self.states[start, None],
        )


shapes = st.tuples(st.integers(1, 12), st.integers(1, 6), st.integers(1, 8), st.integers(0, 1000))


@settings(max_examples=60)
@given(shapes)
def test_a_sequence_is_a_stretch_of_what_happened_with_its_state(shape):
    spare, steps, rollouts, seed = shape
    history = History(steps + spare, steps, rollouts, seed)
    sample = history.replay.sequences(5)
    for b, (start, environment) in enumerate(sample.frames[0].tolist()):
        assert start >= history.oldest
        np.testing.assert_equal(of_environment(sample, b), of_environment(history.cut(start, steps), environment))


@settings(max_examples=60)
@given(shapes)
def test_a_reward_window_lies_in_one_episode_and_precedes_its_reward(shape):
    spare, steps, rollouts, seed = shape
    history = History(steps + spare, steps, rollouts, seed)
    possible = {
        (last, environment)
        for last in range(history.oldest + 2, steps * rollouts)
        for environment in range(COUNT)
        if not history.ended[last - 2 : last, environment].any()
    }
    windows = history.replay.reward_windows(COUNT)
    assert list(windows.valid) == [bool(possible)] * COUNT
    for marks, reward in zip(windows.observations["mark"][windows.valid].tolist(), windows.rewards, strict=False):
        last, environment = marks[-1]
        assert (last, environment) in possible
        assert marks == [[last - 2, environment], [last - 1, environment], [last, environment]]
        assert reward == history.rewards[last, environment]


def test_every_window_is_sampled():
    history = History(9, 4, 5, seed=1, end_rate=0, reward_rate=0.5)
    ends = {
        tuple(end)
        for _ in range(300)
        for end in history.replay.reward_windows(COUNT).observations["mark"][:, -1].tolist()
    }
    assert ends == {(last, environment) for last in range(history.oldest + 2, 20) for environment in range(COUNT)}


@pytest.mark.parametrize("living_reward", [0, -1e-4])
def test_half_the_windows_precede_the_goal_however_rare(living_reward):
    replay = History(200, 10, 20, seed=0, end_rate=0.01, reward_rate=0.01, usual_reward=living_reward).replay
    assert 0.45 < np.mean([replay.reward_windows(COUNT).paid > 0 for _ in range(500)]) < 0.55


def test_every_start_is_sampled_so_endings_reach_the_losses():
    replay = History(10, 4, 5, seed=0).replay
    assert {int(start) for _ in range(100) for start in replay.sequences(5).frames[0, :, 0]} == set(range(11, 17))
