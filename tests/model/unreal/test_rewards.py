import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from config import configuration
from environment.factory import make_environments
from errors import UserError
from model.unreal.task import Batch
from model.unreal.tasks import episodic_novelty, value_replay
from model.weights import Weights
from tests.graphs import specs_like
from tests.model.unreal import reference
from tests.model.unreal.cases import Case
from train.agents import make_agent
from train.runtime import Runtime

SMALL = {"frame_size": 32, "envs_per_worker": 4, "local_t_max": 8, "precision": "float32", "parallel_size": 1}
SMALL |= {"use_pixel_change": False, "use_reward_prediction": False, "encoder_size": 16, "core_size": 16}


def started(flags):
    config = configuration.resolve(SMALL | flags)
    agent = make_agent(config)
    worker = agent.make_worker(0, seed=0)
    worker.local.sync()
    return config, agent, worker


def test_the_rollout_and_the_replay_get_one_reward_and_the_score_is_the_environments():
    flags = {"use_surprise_reward": True, "surprise_reward_bonus": 0.5, "anneal_bonuses": True, "frame_size": 16}
    config, agent, worker = started(flags | {"env_name": "maze_tiny", "episode_length": 6})
    trajectory, episodes = worker.actor.roll_out()
    data, model = trajectory.sequences, reference.Reference(agent.state(), config)
    data.last_rewards[3] += 2
    errors, has_next = np.zeros(data.actions.shape), ~data.truncated
    for b in range(4):
        for t, (error, _) in reference.Sequence(model, data, b).prediction_errors().items():
            errors[t, b] = error
    expected = data.last_rewards[1:] + (1 - 0.25) * 0.5 * errors / errors[has_next].mean()

    assessed, targets, _ = worker.learner.assess(trajectory, progress=0.25)
    np.testing.assert_allclose(assessed.sequences.rewards, expected, rtol=1e-4)
    np.testing.assert_allclose(worker.learner._replay._ring.rewards[:8], expected, rtol=1e-4)
    np.testing.assert_allclose(targets.returns[5], expected[5] + 0.99 * data.final_values[5], rtol=1e-4)
    assert [episode.score % 1 for episode in episodes] == [0] * 4


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_normalised_rewards_have_no_unit(unit):
    _, _, worker = started({"normalise_rewards": True, "gamma": 0.5, "episode_length": 10})
    rewards, sums, total = np.random.default_rng(0).normal(size=(16, 4)), [], 0
    for t, reward in enumerate(rewards):
        sums.append(total := reward + (t != 10) * 0.5 * total)
    for half in np.split(rewards, 2):
        trajectory, _ = worker.actor.roll_out()
        trajectory.sequences.last_rewards[1:] = unit * half
        learnt = worker.learner.assess(trajectory, 0.0)[0].sequences.rewards
    np.testing.assert_allclose(learnt, half * np.abs(sums).sum() / np.square(sums).sum(), rtol=1e-4)


def test_a_task_never_gets_a_batch_that_it_did_not_name(monkeypatch):
    monkeypatch.setattr(value_replay, "BATCH", Batch.ROLLOUT)
    with pytest.raises(UserError, match=r"value_replay .* Batch.REPLAY"):
        Case({"frame_size": 16})


def test_a_code_is_new_once_in_each_episode():
    random, runtime, tables = np.random.default_rng(0), Runtime("cpu", "float32", 0), episodic_novelty.TABLES
    codes = random.integers(5, size=(31, 3, tables), dtype=np.int32)
    episodes = (1 + np.cumsum(random.random((31, 3)) < 0.15, 0)).astype(np.int32)

    def build(codes, episodes):
        table = Weights(runtime.store, tf.float32).memory("table", [3, tables, 2**episodic_novelty.BITS], tf.int32)
        return episodic_novelty.first_visits(codes, episodes, table)

    visit = runtime.function(build, *specs_like((codes[:7], episodes[:7])))
    got = np.concatenate([visit(codes[t : t + 7], episodes[t : t + 7])[0] for t in range(0, 30, 6)])
    for t, b in np.ndindex(30, 3):
        earlier = codes[: t + 1, b][episodes[: t + 1, b] == episodes[t + 1, b]]
        assert got[t, b] == np.mean([code not in earlier[:, table] for table, code in enumerate(codes[t + 1, b])])


@pytest.mark.parametrize("size", [20, 84])
def test_novelty_is_paid_for_walking_and_not_for_turning_on_the_spot(size):
    config, _, worker = started({"use_episodic_novelty": True, "frame_size": size, "local_t_max": 40, "core": "none"})
    for _ in range(5):  # of a random policy, from which it learns what turning looks like
        trajectory, _ = worker.actor.roll_out()
        worker.learner.assess(trajectory, 0.0)

    def bonus(action):
        mazes, data = make_environments(config.environment, 4, seed=1), trajectory.sequences
        data.frames[:] = [mazes.reset(), *(mazes.step(np.full(4, action)).observations for _ in range(40))]
        data.actions[:], data.last_actions[0], data.last_rewards[:] = action, -1, 0
        return worker.learner.assess(trajectory, 0.0)[0].sequences.rewards.sum()

    assert (bonus(0), bonus(1)) == (0, 0)
    assert bonus(4) == pytest.approx(bonus(4), rel=0.1)  # a new episode starts afresh
    assert bonus(4) > 4 * 0.1
