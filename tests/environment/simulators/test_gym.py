import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from environment.interface import WAIT
from environment.maze.levels import LEVEL_NAMES
from errors import UserError
from tests.environment.simulators.support import FINISH, GO, descendants, step

USERS_MODULE = """
import gymnasium, model
from toys import Counter
gymnasium.register("Mine-v0", Counter, max_episode_steps=model.LIMIT)
"""


def test_episodes_end_and_restart_within_one_step_while_others_wait(make):
    toys = make("toys:Counter-v0", 3)
    first = toys.reset()
    assert (first.dtype, toys.spec.has_frames) == (np.float32, False)
    steps = [step(toys, GO, action, WAIT) for action in (GO, GO, FINISH, FINISH)]
    assert [one.observations[:, 0].tolist() for one in steps] == [[1, 1, 0], [2, 2, 0], [0, 0, 0], [1, 0, 0]]
    assert [one.rewards.tolist() for one in steps] == [[5, 5, 0], [5, 5, 0], [5, 6, 0], [5, 6, 0]]
    assert np.argwhere([one.truncated for one in steps]).tolist() == [[2, 0]]
    assert np.argwhere([one.terminated for one in steps]).tolist() == [[2, 1], [3, 1]]  # even at the time limit
    assert [one.final_observations is None for one in steps] == [True, True, False, True]
    assert steps[2].final_observations[0].tolist() == [3, first[0, 1]]
    assert not np.any([one.crashed for one in steps])
    assert (steps[-1].observations[:, 1] == first[:, 1]).tolist() == [False, False, True]
    for wrong in ((GO, GO), (GO, GO, 3), (GO, GO, -2)):
        with pytest.raises(ValueError, match="expected 3 actions below 3"):
            step(toys, *wrong)


def test_the_seed_decides_every_episode_of_every_environment(make):
    def tags(seed):
        toys = make("toys:Counter-v0", 2, seed=seed)
        return [*toys.reset()[:, 1], *step(toys, FINISH, FINISH).observations[:, 1]]

    first = tags(1)
    assert first == tags(1)
    assert len({*first, *tags(2)}) == 8


@pytest.mark.parametrize("length", [2, 5])
def test_episode_length_replaces_the_registered_limit(make, length):
    toys = make("toys:Counter-v0", episode_length=length)
    toys.reset()
    assert [step(toys, GO).truncated[0] for _ in range(2 * length)] == 2 * ([False] * (length - 1) + [True])


def test_images_become_frames_in_several_processes_and_prints_stay_off_standard_output(make, capfd):
    toys = make("toys:Screen-v0", 10, frame_size=32)
    toys.reset()
    step(toys, *[GO] * 10)
    frames = step(toys, *[GO, WAIT] * 5).observations["view"]
    assert (frames.shape, frames.dtype) == ((10, 32, 32, 1), np.uint8)
    assert [np.unique(frame).tolist() for frame in frames] == [[120], [110]] * 5
    np.testing.assert_array_equal(toys.picture(8), np.full((160, 240, 3), 120))
    toys.close()
    out, err = capfd.readouterr()
    assert (out, err.count("a toy says goodbye")) == ("", 11)  # one was made only to be described


def test_many_cheap_environments_share_one_process_and_play_as_gymnasium_does(make):
    before = len(descendants())
    poles = make("CartPole", 128)
    start = poles.reset()
    assert len(descendants()) == before + 2  # the host and its watchdog
    reference = gymnasium.make("CartPole-v1").unwrapped
    reference.state = start[77].astype(float)
    np.testing.assert_allclose(step(poles, *[1] * 128).observations[77], reference.step(1)[0], atol=1e-6)
    assert poles.picture(77).shape == (400, 600, 3)


def test_each_combination_of_switches_is_an_action(make):
    toys = make("toys:Switches-v0", 6)
    toys.reset()
    assert step(toys, *range(6)).rewards.tolist() == [10, 11, 12, 20, 21, 22]


def test_a_module_in_the_current_folder_keeps_its_own_imports_and_replaces_none_of_ours(make, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(USERS_MODULE)
    (tmp_path / "model.py").write_text("LIMIT = 1")
    for name in ("train", "options", "environment", "errors"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    mine = make("mine:Mine-v0")
    mine.reset()
    assert step(mine, GO).truncated[0]
    with pytest.raises(UserError, match=r"environment\.py has the name of a module that is already in use"):
        make("environment:Mine-v0")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Pendulum-v1", "has continuous actions"),
        ("VizdoomDeathmatch", "has continuous actions"),
        ("toys:Keyboard-v0", "1,099,511,627,776 combinations of actions, and the limit is 256"),
        ("CartPol-v1", "Did you mean: `CartPole`"),
        ("nowhere.py:Mine-v0", "no module named 'nowhere.py'"),
    ],
)
def test_what_cannot_be_trained_on_gets_one_line_and_leaves_no_process(make, capfd, name, message):
    before = descendants()
    with pytest.raises(UserError, match=message):
        make(name)
    assert capfd.readouterr().err == ""
    assert descendants() == before


@pytest.mark.parametrize("level", LEVEL_NAMES)
@pytest.mark.filterwarnings("error")
def test_the_built_in_mazes_pass_the_checker(level):
    check_env(gymnasium.make(f"environment.simulators.mazes:SurprisePursuit/{level}-v0").unwrapped)


def test_a_registered_maze_times_out_on_its_true_last_frame():
    maze = gymnasium.make("environment.simulators.mazes:SurprisePursuit/maze_tiny-v0")
    endless = gymnasium.make("SurprisePursuit/maze_tiny-v0", max_episode_steps=-1)
    maze.reset(seed=3), endless.reset(seed=3)
    steps = [(maze.step(0), endless.step(0)) for _ in range(100)]
    assert [limited[2:4] for limited, _ in steps] == [(False, False)] * 99 + [(False, True)]
    last, unlimited = steps[-1]
    assert not unlimited[3]
    np.testing.assert_array_equal(last[0], unlimited[0])
