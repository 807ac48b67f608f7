import numpy as np
import pytest
from gymnasium import Wrapper, spaces
from gymnasium.wrappers import FrameStackObservation

from environment.simulators.simulator import Incompatible
from errors import UserError
from tests.environment.simulators.support import Shows, simulate, step

STATE, THREE = spaces.Discrete(2), spaces.Discrete(3)


def with_method(mask, actions=THREE):
    env = Shows(STATE, 0, actions)
    env.action_masks = lambda: mask
    return Wrapper(env)


def in_dict(mask, key="action_mask"):
    return Shows(spaces.Dict({"observation": STATE, key: spaces.Box(0, 1, (3,))}), {"observation": 0, key: mask}, THREE)


def legal(env, **flags):
    simulator = simulate(lambda: env, **flags)
    mask = simulator.spec.legal_actions(simulator.observe())
    return mask if mask is None else mask.astype(int).tolist()


@pytest.mark.parametrize(
    "env",
    [
        with_method([False, True, True]),
        in_dict(np.float32([0, 1, 1])),
        in_dict(np.int8([0, 1, 1]), "mask"),
        FrameStackObservation(in_dict(np.float32([0, 1, 1])), 2, padding_type="zero"),
        Shows(STATE, 0, THREE, {"action_mask": np.int8([0, 1, 1])}),
    ],
)
def test_each_usual_form_of_mask_is_read_and_the_first_look_obeys_it(env):
    assert legal(env) == [0, 1, 1]
    assert env.unwrapped.actions_taken == [1]
    assert legal(env, observation="rgb_or_vector") is None


def test_the_flag_names_a_mask_or_ignores_one():
    assert legal(in_dict([1, 0, 1], "moves")) is None
    assert legal(in_dict([1, 0, 1], "moves"), observation="moves=mask") == [1, 0, 1]
    assert legal(with_method([1, 0, 1]), observation="action_mask=omit") is None
    assert legal(in_dict([1, 0, 1]), observation="action_mask=vector") is None


@pytest.mark.parametrize(
    ("actions", "mask", "expected"),
    [
        (spaces.MultiDiscrete([2, 3]), [0, 1, 1, 0, 1], [0, 0, 0, 1, 0, 1]),
        (spaces.MultiDiscrete([2, 3]), (np.int8([0, 1]), np.int8([1, 0, 1])), [0, 0, 0, 1, 0, 1]),
        (spaces.MultiDiscrete([2, 3]), [1, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 1]),
        (spaces.MultiBinary(2), [1, 1, 1, 0], [1, 0, 1, 0]),
    ],
)
def test_a_combination_is_legal_where_each_of_its_choices_is(actions, mask, expected):
    assert legal(with_method(mask, actions)) == expected


def test_a_mask_in_the_observation_may_be_a_board_or_a_tuple():
    def env(space, mask, actions):
        return Shows(spaces.Dict(state=STATE, action_mask=space), {"state": 0, "action_mask": mask}, actions)

    assert legal(env(spaces.MultiBinary([2, 2]), [[0, 1], [1, 0]], spaces.Discrete(4))) == [0, 1, 1, 0]
    pair = spaces.Tuple([spaces.MultiBinary(2)] * 2)
    assert legal(env(pair, ([0, 1], [1, 1]), spaces.MultiDiscrete([2, 2]))) == [0, 0, 1, 1]


def test_a_mask_that_only_steps_report_allows_everything_at_the_start():
    env = Shows(STATE, 0, THREE, {"action_mask": [0, 0, 1]})
    env.reset = lambda *, seed=None, options=None: (0, {})
    simulator = simulate(lambda: env)
    assert simulator.observe()["action_mask"].tolist() == [1, 1, 1]
    simulator.step(0)
    assert simulator.observe()["action_mask"].tolist() == [0, 0, 1]


def test_a_mask_that_makes_no_sense_is_refused():
    for mask in ([1, 1], [0, 2, 1]):
        with pytest.raises(Incompatible, match=r"Discrete\(3\) needs 3 zeros and ones"):
            legal(with_method(mask))
    with pytest.raises(UserError, match="allows no action"):
        legal(with_method([0, 0, 0]))


def test_taxis_mask_follows_its_state_across_processes(make):
    from gymnasium.envs.toy_text import TaxiEnv

    taxis, reference = make("Taxi", 4, episode_length=3), TaxiEnv()
    observations = taxis.reset()
    for _ in range(3):
        result = step(taxis, *taxis.spec.legal_actions(observations).argmax(axis=1))
        observations = result.observations
    for one in (*observations, *result.final_observations):
        assert one["action_mask"].tolist() == reference.action_mask(one["vector"].argmax()).tolist()
