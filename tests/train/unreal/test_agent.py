import numpy as np
import pytest

from config import configuration
from config.sharing import share_of_an_update
from environment.factory import make_environments
from errors import UserError
from model.unreal.batches import EPISODE_START
from tests.model.unreal import reference
from train.agents import make_agent, make_player
from viewer.diagnostics import read_diagnostics

SMALL = {
    "env_name": "maze_tiny",
    "envs_per_worker": 2,
    "local_t_max": 6,
    "episode_length": 4,
    "precision": "float32",
    "parallel_size": 2,
    "frame_size": 24,
}
A3C = {"use_pixel_change": False, "use_value_replay": False, "use_reward_prediction": False}


def widened(state):
    """Wide weights make the policy depend strongly on the frames and on the LSTM's state."""
    return {name: 3 * array if name.startswith("global/") else array for name, array in state.items()}


@pytest.fixture(scope="module")
def trained():
    config = configuration.resolve(SMALL | {"use_surprise_pursuit": True})
    agent = make_agent(config)
    workers = [agent.make_worker(index, seed=index) for index in range(2)]
    agent.restore(widened(agent.state()))
    return config, agent, workers


def roll_out(worker):
    worker.local.sync()
    return worker.actor.roll_out()[0]


def test_acting_and_training_give_the_same_policy_and_values(trained):
    config, agent, (worker, _) = trained
    for _ in range(3):  # the later rollouts start in mid-episode, from a carried state
        model, trajectory = reference.Reference(agent.state(), config), roll_out(worker)
        rollout, metrics = trajectory.sequences, worker.learner.learn(trajectory, 0.0).metrics
        assert rollout.truncated.any()
        sequences = [reference.Sequence(model, rollout, b) for b in range(2)]
        acted = [[s.log_probability(t) for s in sequences] for t in range(6)]
        np.testing.assert_allclose(rollout.log_probabilities, acted, atol=1e-4)
        np.testing.assert_allclose(trajectory.values.T, [s.values for s in sequences], atol=1e-4)
        entropy = -sum(np.exp(s.log_policy[t]) @ s.log_policy[t] for s in sequences for t in s.steps)
        assert metrics["entropy"][0] == pytest.approx(entropy, rel=1e-4)
        np.testing.assert_array_equal(rollout.last_actions[1:] == EPISODE_START, rollout.truncated)


def test_a_time_out_bootstraps_from_the_value_that_a_longer_episode_has_there():
    def first_rollout(episode_length):
        agent = make_agent(configuration.resolve(SMALL | A3C | {"episode_length": episode_length}))
        worker = agent.make_worker(0, seed=0)
        agent.restore(widened(agent.state()))
        return roll_out(worker)

    cut, uncut = first_rollout(4), first_rollout(100)
    np.testing.assert_allclose(cut.sequences.final_values, uncut.values[1:] * (np.arange(6) == 3)[:, None], atol=1e-6)
    assert not np.allclose(cut.values[4], uncut.values[4], atol=1e-3)


def test_the_activations_kept_from_acting_give_the_same_update_and_a_second_update_does_without():
    agent = make_agent(configuration.resolve(SMALL | A3C))
    worker, start = agent.make_worker(0, seed=0), agent.state()
    trajectory = roll_out(worker)
    assert [layer.shape for layer in trajectory.activations] == [(7, 2, 5, 5, 16), (7, 2, 2, 2, 32)]

    def two_updates(trajectory):
        agent.restore(start)
        worker.local.sync()
        trajectory = trajectory._replace(version=worker.local.version)
        return [(worker.learner.learn(trajectory, 0.0), agent.state())[1] for _ in range(2)]

    for kept, fresh in zip(two_updates(trajectory), two_updates(trajectory._replace(activations=())), strict=True):
        for name, array in fresh.items():
            assert (array != start[name]).any() or "rmsprop" in name
            np.testing.assert_allclose(kept[name] - start[name], array - start[name], rtol=1e-2, atol=1e-7)


def test_each_pass_uses_every_environment_once_and_later_updates_see_the_earlier_ones():
    flags = {"envs_per_worker": 6, "minibatches": 3, "epochs": 2, "clip_ratio": 0.2, "optimizer": "adam"}
    agent = make_agent(configuration.resolve(SMALL | A3C | flags))
    worker = agent.make_worker(0, seed=0)
    assert sorted(np.concatenate(worker.learner._minibatches(np.arange(6)[None]), 1)[0]) == list(range(6))
    metrics = worker.work(0.0).metrics
    assert agent.state()["adam_updates"] == 6
    assert metrics["entropy"][1] == 2 * 6 * 6
    assert metrics["policy_kl"][0] > 1e-6


@pytest.mark.parametrize(("minibatches", "sees_the_change"), [(1, False), (2, True)])
def test_a_pooled_worker_s_minibatches_start_from_the_newest_weights_but_a3c_s_update_does_not(
    minibatches, sees_the_change
):
    flags = {"envs_per_worker": 8, "parallel_size": 16, "minibatches": minibatches, "clip_ratio": 0.2}
    agent = make_agent(configuration.resolve(SMALL | A3C | flags))
    worker = agent.make_worker(0, seed=0)
    trajectory, state = roll_out(worker), agent.state()
    agent.restore(
        state | {"global/policy/kernel": 0 * state["global/policy/kernel"], "global/policy/bias": np.zeros(6)}
    )
    entropy, steps = worker.learner.learn(trajectory, 0.0).metrics["entropy"]
    assert (entropy / steps == pytest.approx(np.log(6), abs=1e-6)) == sees_the_change


def test_every_worker_updates_every_global_weight_and_the_shared_accumulators(trained):
    _, agent, workers = trained
    for worker in workers:
        before = agent.state()
        worker.work(0.0)
        unchanged = [name for name, array in agent.state().items() if np.array_equal(array, before[name])]
        assert unchanged == []


def test_the_viewer_is_shown_the_policy_that_acted_and_the_frame_that_followed(trained):
    config, agent, _ = trained
    environments = make_environments(config.environment, 1, seed=0)
    player = make_player(config, environments.spec, 1, 0, "cpu", "agent")
    player.restore(agent.state())
    model = reference.Reference(agent.state(), config)
    frames, last_action, last_reward, state = environments.reset(), EPISODE_START, 0, np.zeros((1, 512))
    history = []
    for _ in range(7):
        actions = player.act(frames)
        step = environments.step(actions)
        player.observe(actions, step)
        diagnostics = read_diagnostics(player.diagnostics())
        history.append((frames[0], last_action, last_reward))
        seen = dict(zip(("frames", "last_actions", "last_rewards"), zip(*history, strict=True), strict=True))
        *_, core = model.cores(type("Data", (), {**seen, "core_state": state}))
        np.testing.assert_allclose(
            np.log(diagnostics.policy), reference.log_softmax(model.dense("policy", core)), atol=1e-4
        )
        np.testing.assert_allclose(diagnostics.views["surprise_q"], model.surprise_q(core), rtol=1e-3, atol=0.1)
        if not step.ended[0]:
            error = (diagnostics.views["predictions"][actions[0]] - step.observations[0] / 255) ** 2
            assert diagnostics.views["surprise"] == pytest.approx(error.sum(), rel=1e-3)
        frames, last_action, last_reward = (
            step.observations,
            EPISODE_START if step.ended[0] else actions[0],
            step.rewards[0],
        )


@pytest.mark.parametrize(
    ("workers", "environments", "in_flight", "share"),
    [
        (4, 8, 4, (8, 1)),
        (6, 8, 4, (4, 2)),
        (12, 8, 4, (3, 3)),
        (32, 8, 4, (1, 8)),
        (99, 8, 4, (1, 8)),
        (32, 1, 4, (1, 1)),
        (32, 8, 0, (8, 1)),
    ],
)
def test_the_share_of_each_worker(workers, environments, in_flight, share):
    assert share_of_an_update(workers, environments, in_flight) == share


def test_sixteen_workers_make_an_update_of_four_rollouts_of_two_environments():
    agent = make_agent(configuration.resolve(SMALL | {"envs_per_worker": 8, "parallel_size": 16}))
    workers = [agent.make_worker(index, seed=index) for index in range(2)]
    for worker, moves in zip(workers * 2, [False, False, False, True], strict=True):
        before = agent.state()["global/policy/kernel"]
        assert worker.work(0.0).steps == 2 * SMALL["local_t_max"]
        assert (agent.state()["global/policy/kernel"] != before).any() == moves


def test_further_workers_add_no_operations_and_there_are_only_as_many_as_were_declared():
    agent = make_agent(configuration.resolve(SMALL | A3C))
    agent.make_worker(0, seed=0)
    operations = agent._runtime.graph.version
    agent.make_worker(1, seed=1)
    assert agent._runtime.graph.version == operations
    with pytest.raises(UserError, match="no worker 2 with --parallel_size=2"):
        agent.make_worker(2, seed=2)


def test_plain_a3c_has_only_the_trunk():
    agent = make_agent(configuration.resolve(SMALL | A3C))
    assert agent.make_worker(0, 0).work(0.0).steps == 12
    assert {name.split("/")[1] for name in agent.state()} == {"encoder", "core", "policy", "value"}


def test_a_player_that_is_not_told_the_outcome_refuses_to_go_on(trained):
    config, agent, _ = trained
    player, frames = make_player(config, agent.spec, 1, 0, "cpu", "agent"), np.zeros((1, 24, 24, 3), np.uint8)
    player.act(frames)
    with pytest.raises(RuntimeError, match="observe"):
        player.act(frames)


def test_a_favoured_action_that_does_not_exist_lists_those_that_do():
    with pytest.raises(UserError, match="=forwards: the actions are look left, look right"):
        make_agent(configuration.resolve(SMALL | {"favoured_action": "forwards"})).make_worker(0, 0)


@pytest.mark.parametrize(
    "flags",
    [
        {"frame_size": 16, "encoder": "impala", "core": "gru", "core_size": 10},
        {"frame_size": 256, "encoder": "patch", "core": "none", "core_size": 8, "encoder_size": 4, "local_t_max": 2},
        {"env_type": "gridworld", "env_name": "gridworld", "core": "deep_lstm", "core_size": 7, "encoder_size": 11},
    ],
    ids=["smallest", "largest", "vectors"],
)
def test_every_task_follows_the_sizes(flags):
    config = configuration.resolve(SMALL | {"use_surprise_pursuit": True, "use_surprise_reward": True} | flags)
    agent = make_agent(config)
    assert not agent.make_worker(0, 0).work(0.0).non_finite
    environments = make_environments(config.environment, 1, seed=0)
    player = make_player(config, agent.spec, 1, 0, "cpu", "surprise")
    player.restore(agent.state())
    actions = player.act(environments.reset())
    player.observe(actions, environments.step(actions))
    views = player.diagnostics()["views"]
    shape = (flags["frame_size"],) * 2 + (3,) if "frame_size" in flags else (1, 11, 1)
    assert views["predictions"].shape == (agent.spec.action_count, *shape)
    assert views["surprise_reward_bonus"] > 0
