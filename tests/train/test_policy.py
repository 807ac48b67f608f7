import functools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import surprise_pursuit as sp
from experiment.contestant import find_contestant

FLAGS = {"parallel_size": 1, "envs_per_worker": 2, "max_time_step": 40, "frame_size": 16, "encoder": "patch"}
AGENTS = {
    "unreal": {"local_t_max": 5, "core_size": 8, "encoder_size": 8}
    | dict.fromkeys(["use_pixel_change", "use_value_replay", "use_reward_prediction"], False),
    "optionzero": {"simulations": 2, "unroll_moves": 1, "batch_size": 4, "replay_start": 16, "history": 2}
    | {"subtract_background": True},
}


def make_env():
    class Parts(gymnasium.Env):
        """A large picture with its channels first, codes, a Discrete, a mask in `info`, and actions of two parts."""

        def __init__(self):
            picture, board = spaces.Box(0, 255, (3, 40, 40), np.uint8), spaces.Box(1, 4, (3, 3), np.uint8)
            self.observation_space = spaces.Dict(view=picture, board=board, room=spaces.Discrete(5, start=2))
            self.action_space = spaces.MultiDiscrete([2, 2])

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.time = 0
            return self.look()

        def step(self, action):
            self.time += 1
            observation, info = self.look()
            return observation, float(action @ (2, 1)), self.time == 4, False, info

        def look(self):
            view = (np.arange(4800).reshape(3, 40, 40) * (self.time + 1) % 251).astype(np.uint8)
            board = (np.arange(9).reshape(3, 3) + self.time) % 4 + 1
            mask = [1, self.time % 2, 1, 1]
            return {"view": view, "board": board.astype(np.uint8), "room": 2 + self.time}, {"action_mask": mask}

    return Parts()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    @functools.cache
    def train(agent):
        return sp.train(make_env, agent=agent, checkpoint_dir=tmp_path_factory.mktemp(agent), **FLAGS | AGENTS[agent])

    return train


@pytest.fixture(scope="module")
def policy(trained):
    return sp.load(trained("unreal"))


@pytest.fixture
def batch(policy):
    """Three different observations, as a dict of arrays."""
    env = policy.wrap(make_env())
    singles = [env.reset()[0], env.step(0)[0], env.step(0)[0]]
    return {name: np.stack([single[name] for single in singles]) for name in singles[0]}


@pytest.mark.parametrize("agent", AGENTS)
def test_a_wrapped_environment_and_a_policy_play_as_evaluation_does(trained, agent):
    policy = sp.load(trained(agent), seed=3)
    env = policy.wrap(make_env())
    contestant = find_contestant({"checkpoint_dir": trained(agent).path, "seed": 3, "env_function": make_env})
    with contestant.start(1) as (environments, player):
        theirs, (ours, _) = environments.reset(), env.reset()
        state, reward, ended = policy.initial_state(1), 0, False
        for _ in range(10):
            assert env.observation_space.contains(ours)
            np.testing.assert_equal(ours, policy.spec.split(theirs[0]))
            out, actions = policy.step([ours], state, [reward], [ended]), player.act(theirs)
            player.observe(actions, step := environments.step(actions))
            ours, reward, ended, _, _ = env.step(out.actions[0])
            assert (out.actions[0], reward, ended) == (actions[0], step.rewards[0], step.ended[0])
            if agent == "unreal":
                assert out.probabilities[0] == pytest.approx(player.diagnostics()["policy"], abs=1e-6)
            theirs, ours, state = step.observations, env.reset()[0] if ended else ours, out.state


@pytest.mark.parametrize("agent", AGENTS)
def test_the_state_is_all_that_it_remembers(trained, agent, batch):
    policy = sp.load(trained(agent))
    first = policy.step(batch, policy.initial_state(3))
    state, kept = first.state, pickle.dumps((batch, first.state))
    first.actions[:] = 0
    with ThreadPoolExecutor(2) as pool:
        later, restarted = pool.map(lambda starts: policy.step(batch, state, starts=starts), [None, [True, False, 1]])

    assert pickle.dumps((batch, state)) == kept
    assert not np.allclose(later.features[1], first.features[1])
    np.testing.assert_allclose(restarted.features, [first.features[0], later.features[1], first.features[2]], atol=1e-6)


def test_every_form_of_a_batch_gives_the_same(policy, batch):
    records = np.array(list(zip(*map(batch.get, policy.spec.observations), strict=True)), policy.spec.observation_dtype)
    as_lists = {name: x.tolist() for name, x in reversed(batch.items())}
    vector = gymnasium.vector.SyncVectorEnv([lambda: policy.wrap(make_env())] * 3)
    expected = policy.step(batch, policy.initial_state(3)).features
    for form in (records, list(records), as_lists):
        assert (policy.step(form, policy.initial_state(3)).features == expected).all()
    assert policy.step(vector.reset()[0], policy.initial_state(3)).features[2] == pytest.approx(expected[0], abs=1e-6)


def test_wrapping_leaves_the_environment_s_random_numbers_alone(policy):
    env = make_env()
    env.reset(seed=5)
    assert policy.wrap(env).np_random.random() == np.random.default_rng(5).random()


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("view", lambda x: x / 255, r"observations\['view'\] is float64, but .* uint8"),
        ("view", lambda x: x.astype(int) + 200, "takes 0 to 255"),
        ("view", lambda x: x.transpose(0, 3, 1, 2), r"takes \[B, 16, 16, 3\].*policy.wrap"),
        ("view", lambda x: x[0], r"pass \[observation\]"),
        ("view", lambda x: x[:2], "different sizes"),
        ("view", lambda x: [x[0], x[1, :4]], "not one array"),
        ("board", lambda x: x + 1, "takes 0 to 3"),
        ("board", lambda x: x / 2, "holds 0.5"),
        ("room", lambda x: x.argmax(axis=1), r"takes \[B, 5\].*policy.wrap"),
        ("room", lambda x: x * np.nan, "holds nan"),
        ("room", lambda x: "kitchen", "must hold numbers"),
        ("action_mask", lambda x: 0 * x, "allows no action"),
    ],
)
def test_a_wrong_part_is_named(policy, batch, name, change, cause):
    with pytest.raises(sp.UserError, match=cause):
        policy.step(batch | {name: change(batch[name])}, policy.initial_state(3))


def test_other_wrong_arguments_are_named(policy, batch):
    state, raw = policy.initial_state(3), make_env().reset()[0]
    calls = {
        "have the parts view, board, room, but .*action_mask.*policy.wrap": lambda: policy.step([raw], state),
        "have no named parts": lambda: policy.step(batch["view"], state),
        "state must be a dict .* not PolicyOutput": lambda: policy.step(batch, policy.step(batch, state)),
        r"state\['core'\] has the shape \[2, 16\]": lambda: policy.step(batch, policy.initial_state(2)),
        r"state\['last_action'\] holds 0.5": lambda: policy.step(batch, state | {"last_action": [0.5] * 3}),
        r"last_rewards has the shape \[\]": lambda: policy.step(batch, state, 1.0),
        "starts holds 2": lambda: policy.step(batch, state, starts=[0, 1, 2]),
        "whole number": lambda: policy.initial_state(2.5),
        "CartPole-v1 does not fit": lambda: policy.wrap(gymnasium.make("CartPole-v1")),
        "one gymnasium.Env, not function": lambda: policy.wrap(make_env),
        "from 0 to 3, not -1": lambda: policy.wrap(make_env()).step(-1),
    }
    for cause, call in calls.items():
        with pytest.raises(sp.UserError, match=cause):
            call()


WITHOUT_THE_PROJECT = """
import pickle, sys, numpy as np, tensorflow as tf

for name, (observations, state, rewards, starts, expected) in pickle.load(open("cases.pickle", "rb")).items():
    model, rows = tf.saved_model.load(name), lambda nest, n: tf.nest.map_structure(lambda x: x[:n], nest)
    for count in (3, 1):
        out = model.step(*rows((observations, state, rewards, starts), count))
        for key, values in expected.items():
            np.testing.assert_allclose(out[key], values[:count], atol=2e-5)
    parts = observations if isinstance(observations, dict) else {"frame": observations}
    flat = {f"observation_{key}": x for key, x in parts.items()} | {f"state_{key}": x for key, x in state.items()}
    served = model.signatures["serving_default"](**flat, last_rewards=rewards, starts=starts)
    np.testing.assert_allclose(served["values"], expected["values"], atol=2e-5)
    first = model.step(observations, model.initial_state(3))
    np.testing.assert_allclose(first["features"][0], expected["features"][0], atol=2e-5)
    draws = np.array([model.step(observations, first["state"])["actions"] for _ in range(50)])
    assert (len(np.unique(draws, axis=0)) > 1) == (name != "optionzero")
    assert "action_mask" not in parts or parts["action_mask"][range(3), draws].all()
"""


def test_exports_give_the_same_numbers_without_the_project(trained, batch, tmp_path):
    with closing(sp.make_environments("pretrained", 3)) as mazes:
        frames = mazes.reset()
    cases, rewards, starts = {}, np.array([0, 1, 2], np.float32), np.array([True, False, False])
    for name in (*AGENTS, "pretrained"):
        policy, seen = (sp.load(trained(name)), batch) if name in AGENTS else (sp.load(name), frames)
        state = policy.step(seen, policy.initial_state(3)).state
        out = policy.step(seen, state, rewards, starts)._asdict()
        cases[name] = seen, state, rewards, starts, {key: out[key] for key in ("probabilities", "values", "features")}
        policy.export(tmp_path / name)
    (tmp_path / "cases.pickle").write_bytes(pickle.dumps(cases))

    result = subprocess.run([sys.executable, "-c", WITHOUT_THE_PROJECT], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_an_export_replaces_nothing(policy, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    for path, cause in ((tmp_path, "exists already"), (notes, "exists already"), (notes / "model", "cannot write")):
        with pytest.raises(sp.UserError, match=cause):
            policy.export(path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
