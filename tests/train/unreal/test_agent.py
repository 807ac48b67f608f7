import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from config import configuration
from config.sharing import share_of_an_update
from environment.factory import make_environments
from model.unreal.batches import NO_ACTION
from model.unreal.network import Network
from model.weights import Weights
from tests.model.unreal import reference
from train.agents import make_agent, make_player
from train.runtime import Runtime, positional
from train.unreal.actor import Actor
from viewer.diagnostics import read_diagnostics

SMALL = {
    "env_name": "maze_tiny",
    "envs_per_worker": 2,
    "local_t_max": 6,
    "episode_length": 4,
    "precision": "float32",
    "parallel_size": 2,
}


def widened(state):
    """Wide weights make the policy depend strongly on the frames and on the LSTM's state."""
    return {name: 3 * array for name, array in state.items() if name.startswith("global/")}


@pytest.fixture(scope="module")
def trained():
    config = configuration.resolve(SMALL | {"use_surprise_pursuit": True})
    agent = make_agent(config)
    workers = [agent.make_worker(index, seed=index) for index in range(2)]
    agent.restore(widened(agent.state()))
    return config, agent, workers


def test_acting_and_training_give_the_same_policy_for_the_same_frames(trained):
    config, agent, (worker, _) = trained
    for _ in range(3):  # the later rollouts start in mid-episode, from a carried state
        model = reference.Reference(agent.state(), config.agent, config.run.gamma)
        metrics = worker.work(0.0).metrics
        rollout = worker._rollout
        assert rollout.truncated.any()
        sequences = [reference.Sequence(model, rollout, b) for b in range(2)]
        acted = [[s.log_probability(t) for s in sequences] for t in range(6)]
        np.testing.assert_allclose(rollout.log_probabilities, acted, atol=1e-4)
        entropy = -sum(np.exp(s.log_policy[t]) @ s.log_policy[t] for s in sequences for t in s.steps)
        assert metrics["entropy"][0] == pytest.approx(entropy, rel=1e-4)
        np.testing.assert_array_equal(rollout.last_actions[1:] == NO_ACTION, rollout.truncated)


def test_the_convolutions_kept_from_acting_give_the_gradient_of_fresh_ones():
    runtime, random = Runtime("cpu", "float32", 0), np.random.default_rng(0)
    weights = Weights(runtime.store, tf.float32)
    network = Network(weights, configuration.resolve({}).agent, 6)
    actor = Actor(runtime, network, count=2, remembered_steps=3)

    def gradients(frames):
        both = network.convolve(frames, actor.convolutions(frames[-1])), network.convolve(frames)
        return [weights.gradients(tf.nn.l2_loss(convolved.maps)) for convolved in both]

    compare = runtime.function(gradients, *positional([(np.uint8, [4, 2, 84, 84, 3])]))
    for _ in range(2):
        frames = random.integers(256, size=(4, 2, 84, 84, 3), dtype=np.uint8)
        for step in frames[:-1]:
            actor(step, np.zeros(2), np.zeros(2), np.zeros((2, 512)), np.zeros((2, 6)))
        kept, fresh = compare(frames)
        assert len(fresh) == 4
        for name, gradient in fresh.items():
            np.testing.assert_allclose(kept[name], gradient, rtol=1e-4, atol=1e-4)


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
    model = reference.Reference(agent.state(), config.agent, config.run.gamma)
    frames, last_action, last_reward, state = environments.reset(), NO_ACTION, 0, np.zeros(512)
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
            NO_ACTION if step.ended[0] else actions[0],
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


def test_plain_a3c_has_only_the_trunk():
    off = {"use_pixel_change": False, "use_value_replay": False, "use_reward_prediction": False}
    agent = make_agent(configuration.resolve(SMALL | off))
    assert agent.make_worker(0, 0).work(0.0).steps == 12
    assert {name.split("/")[1] for name in agent.state()} == {"encoder", "core", "policy", "value"}
