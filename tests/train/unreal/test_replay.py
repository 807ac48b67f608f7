import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from model.unreal.batches import NO_ACTION, Sequences
from train.unreal.replay import Replay

COUNT = 3


class History:
    """Fills a replay with a made-up stream in which each frame shows its own number and environment."""

    def __init__(self, capacity, steps, rollouts, seed, end_rate=0.15, reward_rate=0.1):
        random, length = np.random.default_rng(seed), steps * rollouts
        self.terminated = random.random((length, COUNT)) < end_rate
        self.truncated = (random.random((length, COUNT)) < end_rate) & ~self.terminated
        self.actions = random.integers(6, size=(length, COUNT))
        self.last_actions = np.vstack([[NO_ACTION] * COUNT, np.where(self.ended, NO_ACTION, self.actions)])
        self.last_rewards = (random.random((length + 1, COUNT)) < reward_rate) * np.float32(2)
        self.log_probabilities = random.random((length, COUNT), np.float32)
        self.states = random.random((length + 1, COUNT, 512), np.float32)
        self.frames = np.zeros((length + 1, COUNT, 84, 84, 3), np.uint8)
        self.frames[..., 0, 0, 0], self.frames[..., 0, 0, 1] = np.indices((length + 1, COUNT))
        self.oldest = max(0, length + 1 - capacity)
        self.replay = Replay(capacity, steps, COUNT, random)
        for start in range(0, length, steps):
            self.replay.add(self.cut(start, steps), self.states[start : start + steps + 1])

    @property
    def ended(self):
        return self.terminated | self.truncated

    def cut(self, start, steps):
        per_frame = (self.frames, self.last_actions, self.last_rewards)
        per_step = (self.actions, self.log_probabilities, self.terminated, self.truncated)
        return Sequences(
            *(field[start : start + steps + 1] for field in per_frame),
            *(field[start : start + steps] for field in per_step),
            self.states[start],
        )


shapes = st.tuples(st.integers(1, 12), st.integers(1, 6), st.integers(1, 8), st.integers(0, 1000))


@settings(max_examples=60)
@given(shapes)
def test_a_sequence_is_a_stretch_of_what_happened_with_its_state(shape):
    spare, steps, rollouts, seed = shape
    history = History(steps + spare, steps, rollouts, seed)
    sample = history.replay.sequences()
    for b, (start, environment) in enumerate(sample.frames[0, :, 0, 0, :2].tolist()):
        assert start >= history.oldest
        expected = history.cut(start, steps)
        for got, field in zip(sample[:-1], expected[:-1], strict=True):
            np.testing.assert_array_equal(got[:, b], field[:, environment])
        np.testing.assert_array_equal(sample.core_state[b], expected.core_state[environment])


@settings(max_examples=60)
@given(shapes)
def test_a_reward_window_lies_in_one_episode_and_precedes_its_reward(shape):
    spare, steps, rollouts, seed = shape
    history = History(steps + spare, steps, rollouts, seed)
    possible = {
        (last, environment)
        for last in range(history.oldest + 2, steps * rollouts)
        for environment in range(COUNT)
        if not history.ended[last - 2 : last, environment].any() and not history.truncated[last, environment]
    }
    windows = history.replay.reward_windows()
    assert list(windows.valid) == [bool(possible)] * COUNT
    for marks, reward in zip(windows.frames[windows.valid, :, 0, 0, :2].tolist(), windows.rewards, strict=False):
        last, environment = marks[-1]
        assert (last, environment) in possible
        assert marks == [[last - 2, environment], [last - 1, environment], [last, environment]]
        assert reward == history.last_rewards[last + 1, environment]


def test_every_window_is_sampled():
    history = History(9, 4, 5, seed=1, end_rate=0, reward_rate=0.5)
    ends = {tuple(end) for _ in range(300) for end in history.replay.reward_windows().frames[:, -1, 0, 0, :2].tolist()}
    assert ends == {(last, environment) for last in range(history.oldest + 2, 20) for environment in range(COUNT)}


def test_half_the_windows_have_a_reward_however_rare():
    replay = History(200, 10, 20, seed=0, end_rate=0.01, reward_rate=0.01).replay
    assert 0.45 < np.mean([replay.reward_windows().rewards != 0 for _ in range(500)]) < 0.55


def test_every_start_is_sampled_so_endings_reach_the_losses():
    replay = History(10, 4, 5, seed=0).replay
    assert {int(start) for _ in range(100) for start in replay.sequences().frames[0, :, 0, 0, 0]} == set(range(11, 17))
