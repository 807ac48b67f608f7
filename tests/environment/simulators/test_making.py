"""Arguments, wrappers, functions and labels of Gymnasium environments, and the faults of their interface."""

import random
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from environment.simulators.arguments import parse_kwargs, parse_wrappers
from environment.simulators.simulator import Incompatible
from environment.spec import Label
from errors import UserError
from tests.environment.simulators.support import GO, Shows, simulate, step

STATE = spaces.Discrete(2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {}),
        ('{"size": 8, "walls": true, "name": "a, b"}', {"size": 8, "walls": True, "name": "a, b"}),
        ("{'size': (8, 9), 'walls': None}", {"size": (8, 9), "walls": None}),
        (" map_name = 8x8, slippery=false, rate=1e-3,", {"map_name": "8x8", "slippery": False, "rate": 0.001}),
        ("desc=['S,F', 'F)G'], path=maps/a.txt, id='7'", {"desc": ["S,F", "F)G"], "path": "maps/a.txt", "id": "7"}),
    ],
)
def test_arguments_are_read_as_people_type_them(text, expected):
    assert parse_kwargs(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("8", "has no name"),
        ("size=8 walls=True", "put commas between"),
        ("size=(8", "brackets"),
        ("size=8, size=9", "size twice"),
        ("size=print('run')", "cannot read the value"),
    ],
)
def test_other_arguments_are_refused(text, message):
    with pytest.raises(UserError, match=message):
        parse_kwargs(text)


def test_wrappers_take_arguments():
    assert parse_wrappers("a.B, c:D((2, 3), e=f)") == [("a.B", [], {}), ("c.D", [(2, 3)], {"e": "f"})]
    with pytest.raises(UserError, match="'FrameStack' is no dotted path"):
        parse_wrappers("FrameStack")


def test_arguments_reach_the_environment_and_wrappers_apply_innermost_first():
    lake = simulate(
        "FrozenLake-v1",
        env_kwargs="desc=['SG'], is_slippery=false",
        env_wrappers="gymnasium.wrappers.FlattenObservation, gymnasium.wrappers.FrameStackObservation(3), "
        "gymnasium.wrappers.FlattenObservation, gymnasium.wrappers.ClipReward(max_reward=0.5)",
    )
    assert lake.step(2)[:2] == (0.5, True)
    assert lake.observe().tolist() == [1, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("env", "flags", "message"),
    [
        ("FrozenLake-v1", {"env_kwargs": "size=3"}, r"FrozenLakeEnv\(.*map_name.*unexpected keyword argument 'size'"),
        ("CartPole-v1", {"env_wrappers": "gymnasium.wrappers.TimeLimit"}, "missing .* 'max_episode_steps'"),
        ("CartPole-v1", {"env_wrappers": "gymnasium.wrappers.Nope"}, "no attribute 'Nope'"),
        ("CartPole-v1", {"env_wrappers": "builtins.id"}, "builtins.id returned int, not one gymnasium.Env"),
        (lambda: gymnasium.make_vec("CartPole-v1"), {}, "returned CartPoleVectorEnv, not one gymnasium.Env"),
        ("function:make_env", {}, "pass the function again .* --env_name my_module:make_env"),
    ],
)
def test_what_cannot_be_made_names_the_cause(env, flags, message):
    with pytest.raises(UserError, match=message):
        simulate(env, **flags)


def test_a_local_class_its_registration_and_a_captured_instance_reach_the_hosts(make, monkeypatch):
    class Local(gymnasium.Env):
        observation_space, action_space = spaces.Box(0, 99, (1,)), spaces.Discrete(1)

        def __init__(self, stride=1):
            self.stride = stride

        def reset(self, *, seed=None, options=None):
            self.place = 0
            return [self.place], {}

        def step(self, action):
            self.place += self.stride
            return [self.place], 0, False, False, {}

    monkeypatch.setitem(gymnasium.registry, "Local-v0", gymnasium.envs.registration.EnvSpec("Local-v0", Local))
    instance = Local(3)
    for batch in (
        make(
            "function:f",
            2,
            env_function=lambda stride: gymnasium.make("Local-v0", stride=stride),
            env_kwargs="stride=3",
        ),
        make("function:f", 2, env_function=lambda: instance),
        make("Local-v0", 2, env_kwargs="stride=3"),
    ):
        batch.reset()
        assert step(batch, 0, 0).observations.tolist() == [[3], [3]]


def test_a_function_that_cannot_travel_is_refused(make):
    lock = threading.Lock()
    with pytest.raises(UserError, match=r"cannot be sent there .*lock"):
        make("function:f", env_function=lambda: lock)


def test_a_class_needs_no_registration():
    assert simulate("gymnasium.envs.classic_control:CartPoleEnv").spec.observation_shape == (4,)


def test_the_seed_decides_what_the_global_generators_draw(make):
    class Careless(gymnasium.Env):
        observation_space, action_space = spaces.Box(0, 1, (4,)), spaces.Discrete(1)

        def __init__(self):
            self.layout = np.random.random()  # noqa: NPY002

        def reset(self, *, seed=None, options=None):
            return [self.layout, random.random(), np.random.random(), self.observation_space.sample()[0]], {}  # noqa: NPY002

    first, again, other = (make("function:f", 2, seed=seed, env_function=Careless).reset() for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert len(np.unique([first, other])) == 16


def test_the_environment_may_edit_its_action_and_pay_in_an_array():
    class Edits(Shows):
        def step(self, action):
            action += 1
            return 0, action[:1] * 1.5, np.array([False]), False, {}

    simulator = simulate(lambda: Edits(STATE, 0, spaces.MultiDiscrete([2, 2])))
    assert [simulator.step(2).reward for _ in range(2)] == [3, 3]


@pytest.mark.parametrize(
    ("method", "function", "message"),
    [
        ("step", lambda self, action: (0, 0.0, False, {}), "interface of the old Gym"),
        ("reset", lambda self: 0, "interface of the old Gym"),
        ("reset", lambda self, **_: 0, "interface of the old Gym"),
        ("step", lambda self, action: (0, [1, 2], False, False, {}), r"reward is \[1, 2\], not one number"),
    ],
)
def test_a_wrong_interface_is_named_before_any_training(method, function, message):
    wrong = type("Wrong", (Shows,), {method: function})
    for wrap in (lambda env: env, lambda env: gymnasium.wrappers.TimeLimit(env, 9)):
        with pytest.raises(Incompatible, match=message):
            simulate(lambda wrap=wrap: wrap(wrong(STATE, 0)))


def test_a_longer_episode_length_lifts_an_inner_time_limit():
    simulator = simulate(lambda: gymnasium.wrappers.TimeLimit(Shows(STATE, 0), 2), episode_length=5)
    assert not any(simulator.step(0).truncated for _ in range(4))


def test_a_limit_that_cannot_be_lifted_stops_the_command_with_no_restart(make, capfd):
    grid = make("MiniGrid-Empty-5x5-v0", env_kwargs="max_steps=2", episode_length=5)
    grid.reset()
    step(grid, GO)
    with pytest.raises(UserError, match="after 2 steps by a limit of its own, which --episode_length=5 cannot lift"):
        step(grid, GO)
    assert capfd.readouterr().err == ""


def test_numbers_in_info_are_labels_of_the_observation_returned_last(make):
    class Walk(gymnasium.Env):
        observation_space, action_space = spaces.Discrete(3), spaces.Discrete(1)
        label_spaces = {"room": spaces.Discrete(3)}  # noqa: RUF012

        def reset(self, *, seed=None, options=None):
            self.room = 0
            return 0, {"room": 0, "place": (0.5, 7), "name": "hall"}

        def step(self, action):
            self.room += 1
            return self.room, 0, self.room == 2, False, {"room": self.room, "moved": True}

    walks = make("function:f", 2, env_function=Walk, labels=["room", "place", "moved"])
    assert walks.spec.labels == {"room": Label((), 3), "place": Label((2,)), "moved": Label((), 2)}
    walks.reset()
    step(walks, 0, -1), step(walks, 0, 0)
    labels = {name: values.tolist() for name, values in walks.labels().items()}
    assert labels == {"room": [0, 1], "place": [[0.5, 7]] * 2, "moved": [0, 1]}
    with pytest.raises(UserError, match=r"no label 'name'; it offers room, place, moved$"):
        simulate(Walk, labels=("name",))


def test_a_label_that_leaves_its_classes_is_an_error():
    env = Shows(STATE, 0, info={"room": 3})
    env.label_spaces = {"room": spaces.Discrete(3)}
    with pytest.raises(Incompatible, match=r"info\['room'\] is 3, but the label holds classes below 3"):
        simulate(lambda: env, labels=("room",)).labels()
