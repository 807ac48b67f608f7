import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from hypothesis import given
from hypothesis import strategies as st

from model.unreal.batches import Sequences
from model.unreal.returns import returns
from tests.model.unreal import reference

STEPS, GAMMA = 7, 0.9
FINAL_VALUES = np.arange(2, 2 + STEPS, dtype=np.float32)
endings = st.lists(st.sampled_from(["", "", "terminated", "truncated"]), min_size=STEPS, max_size=STEPS).map(np.array)
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def targets():
    with tf.Graph().as_default():
        rewards, values, ratios = (tf.placeholder(tf.float32, [n]) for n in (STEPS, STEPS + 1, STEPS))
        terminated, truncated = (tf.placeholder(tf.bool, [STEPS]) for _ in range(2))
        blank = Sequences._make([None] * len(Sequences._fields))
        ends = {"terminated": terminated[:, None], "truncated": truncated[:, None]}
        final_values = FINAL_VALUES[:, None] * tf.cast(ends["truncated"], tf.float32)
        common = (values[:, None], blank._replace(rewards=rewards[:, None], final_values=final_values, **ends), GAMMA)
        kinds = [returns(*common), returns(*common, trace=0.7), returns(*common, ratios=ratios[:, None])]
        session = tf.Session()
        yield session.make_callable(tf.stack(kinds)[..., 0], [rewards, values, terminated, truncated, ratios])


def draw(seed):
    random = np.random.default_rng(seed)
    return random.normal(size=STEPS), random.normal(size=STEPS + 1), random.random(STEPS)


@given(endings, seeds)
def test_each_return_matches_its_equation(targets, ends, seed):
    rewards, values, ratios = draw(seed)
    arguments = (rewards, values, ends == "terminated", ends == "truncated")
    expected = [
        [reference.n_step_return(t, *arguments, FINAL_VALUES, GAMMA) for t in range(STEPS)],
        [reference.lambda_return(t, *arguments, FINAL_VALUES, GAMMA, 0.7) for t in range(STEPS)],
        [reference.v_trace(t, *arguments, FINAL_VALUES, GAMMA, ratios) for t in range(STEPS)],
    ]
    np.testing.assert_allclose(targets(*arguments, ratios), expected, atol=1e-5)


@given(endings.filter(any), seeds)
def test_no_target_depends_on_a_later_episode(targets, ends, seed):
    rewards, values, ratios = draw(seed)
    flags = (ends == "terminated", ends == "truncated")
    before = targets(rewards, values, *flags, ratios)
    last = np.flatnonzero(ends != "")[0]
    rewards[last + 1 :] += 100
    values[last + 1 :] += 100
    np.testing.assert_array_equal(targets(rewards, values, *flags, ratios)[:, : last + 1], before[:, : last + 1])
