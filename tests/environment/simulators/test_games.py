"""The real Atari emulator and the real ViZDoom engine."""

import signal

import numpy as np
import pytest

from environment.simulators.making import make_gym_simulator
from environment.simulators.protocol import Blueprint
from options import EnvironmentOptions
from tests.environment.simulators.support import descendants, step, survivors


@pytest.mark.parametrize(("name", "stickiness"), [("ALE/Pong-v5", 0.25), ("PongNoFrameskip-v4", 0), ("Pong-v0", 0.25)])
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_an_atari_step_is_four_frames_whatever_the_id(name, stickiness):
    game = make_gym_simulator(Blueprint(EnvironmentOptions(env_type="gym", env_name=name)))
    game.reset(0)
    start = game._ale.getEpisodeFrameNumber()
    for _ in range(10):
        game.step(0)
    assert 1 <= start <= 30
    assert game._ale.getEpisodeFrameNumber() - start == 40
    assert game._ale.getFloat("repeat_action_probability") == stickiness


def test_an_atari_episode_is_a_whole_game_in_colour_with_raw_rewards(make):
    game = make("ALE/SpaceInvaders-v5", frame_size=96)
    frame = game.reset()[0]
    assert game.spec.action_names == ("NOOP", "FIRE", "RIGHT", "LEFT", "RIGHTFIRE", "LEFTFIRE")
    assert frame.shape == (96, 96, 3)
    assert (frame[..., 0] != frame[..., 2]).any()
    assert game.picture(0).shape == (210, 160, 3)
    steps = [step(game, 4)]
    while not steps[-1].ended[0]:
        steps.append(step(game, 4))
    rewards = np.concatenate([one.rewards for one in steps])
    assert steps[-1].terminated[0]
    assert sum(one.counters["lives_lost"][0] for one in steps) == 3
    assert rewards.max() >= 5
    assert game.spec.learning_rewards(rewards).max() == 1


def test_vizdoom_keeps_time_outs_apart_from_kills_and_leaves_no_files(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    doom = make("VizdoomBasic-v1")
    assert doom.reset()["screen"].any()
    assert doom.spec.action_names == ("NOOP", "ATTACK", "MOVE_RIGHT", "MOVE_LEFT")
    assert doom.picture(0).shape == (120, 160, 3)

    idle = [step(doom, 0) for _ in range(75)]
    assert sum(one.rewards[0] for one in idle) == -300
    assert doom.spec.learning_rewards(idle[0].rewards)[0] == pytest.approx(-0.04)
    assert [(one.terminated[0], one.truncated[0]) for one in idle] == [(False, False)] * 74 + [(False, True)]
    assert (
        idle[-1].observations["screen"].any() and idle[-1].final_observations["screen"].any()
    )  # not the black frame that ViZDoom ends on

    random = np.random.default_rng(0)
    kill = next(one for _ in range(2000) if (one := step(doom, random.integers(4))).rewards[0] > 0)
    assert (kill.terminated[0], kill.truncated[0]) == (True, False)
    doom.close()
    assert not list(tmp_path.iterdir())


def test_vizdoom_outlasts_a_schedulers_signals_and_is_restarted_when_its_engine_dies(make, capfd):
    before = set(descendants())
    doom = make("VizdoomBasic-v1", episode_length=80)
    doom.reset()
    processes = set(descendants()) - before
    for process in processes:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            process.send_signal(number)
    assert [step(doom, 0).ended[0] for _ in range(80)] == [False] * 79 + [True]

    (engine,) = (process for process in processes if process.name() == "vizdoom")
    engine.kill()
    assert [step(doom, 0).crashed[0] for _ in range(2)] == [True, False]
    assert "environment 0 of VizdoomBasic-v1 raised ViZDoom" in capfd.readouterr().err
    assert not survivors(processes)
