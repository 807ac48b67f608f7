"""The real Atari emulator, ViZDoom engine, MinAtar and MiniGrid."""

import signal

import gymnasium
import numpy as np
import pytest

from errors import UserError
from tests.environment.simulators.support import descendants, simulate, step, survivors


@pytest.mark.parametrize(("name", "stickiness"), [("ALE/Pong-v5", 0.25), ("PongNoFrameskip-v4", 0), ("Pong-v0", 0.25)])
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_an_atari_step_is_four_frames_whatever_the_id(name, stickiness):
    game = simulate(name)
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


@pytest.mark.parametrize("obs_type", ["rgb", "grayscale"])
def test_atari_frames_are_those_of_gymnasiums_own_preprocessing(obs_type):
    ours = simulate("ALE/Seaquest-v5", env_kwargs=f"obs_type={obs_type}")
    usual = gymnasium.wrappers.AtariPreprocessing(
        gymnasium.make("ale_py:ALE/Seaquest-v5", frameskip=1), grayscale_obs=obs_type != "rgb", grayscale_newaxis=True
    )
    ours.reset(3)
    usual.reset(seed=3)
    for action in np.random.default_rng(0).integers(18, size=100):
        frame, reward, *_ = usual.step(action)
        assert ours.step(action).reward == reward
        np.testing.assert_array_equal(ours.observe(), frame)


def own_breakout():
    return gymnasium.wrappers.GrayscaleObservation(gymnasium.make("ale_py:ALE/Breakout-v5"))


STACKED = "gymnasium.wrappers.AtariPreprocessing(scale_obs=True), gymnasium.wrappers.FrameStackObservation(4)"


@pytest.mark.parametrize(
    ("env", "flags", "profile", "shape"),
    [
        ("Breakout-v4", {}, "atari", (84, 84, 3)),
        ("ALE/Breakout-v5", {"env_kwargs": "obs_type=ram"}, "vectors", (128,)),
        ("ALE/Breakout-v5", {"env_kwargs": "obs_type=grayscale"}, "atari", (84, 84, 1)),
        ("ALE/Breakout-v5", {"grey_atari": True}, "atari", (84, 84, 1)),
        ("ALE/Breakout-v5", {"grey_atari": True, "env_kwargs": "obs_type=rgb"}, "atari", (84, 84, 3)),
        ("BreakoutNoFrameskip-v4", {"env_wrappers": STACKED}, "atari", (84, 84, 4)),
        (own_breakout, {}, "atari", (84, 84, 1)),
    ],
)
def test_atari_is_atari_however_it_is_made_and_evaluation_serves_each_ball(env, flags, profile, shape):
    game = simulate(env, evaluation=True, **flags)
    assert (game.spec.profile, game.spec.clip_rewards, game.observe().shape) == (profile, True, shape)
    start, outcomes = game._ale.getEpisodeFrameNumber(), [game.step(2)]
    assert game._ale.getEpisodeFrameNumber() - start == 4
    while not outcomes[-1].terminated and len(outcomes) < 1000:
        outcomes.append(game.step(2))
    assert sum(outcome.counters[0] for outcome in outcomes) == 5


def test_in_training_only_the_agent_serves():
    game = simulate("ALE/Breakout-v5")
    assert not any(game.step(2).counters[0] for _ in range(100))


def test_minatar_shows_its_bricks_and_draws_in_colour():
    game = simulate("MinAtar/Breakout-v1")
    assert game.spec.profile == "grids"
    assert game.observe().sum(axis=(0, 1)).tolist() == [1, 1, 1, 30]  # paddle, ball, trail, bricks
    assert game.picture().max() > 128


def test_minigrid_shows_its_codes_and_drops_only_a_mission_that_never_changes():
    game = simulate("MiniGrid-DoorKey-5x5-v0")
    assert (list(game.spec.observations), game.spec.action_names[2]) == (["direction", "image"], "forward")
    np.testing.assert_array_equal(game.observe()["image"], game._env.unwrapped.gen_obs()["image"])
    for name in ("MiniGrid-Fetch-5x5-N2-v0", "BabyAI-GoToObj-v0"):
        with pytest.raises(UserError, match="--observation mission=omit"):
            simulate(name)
        assert simulate(name, observation="mission=omit").spec.observations == game.spec.observations


def test_vizdooms_labels_follow_the_player(make):
    doom = make("VizdoomMyWayHome-v1", labels=["depth", "position", "heading", "health"])
    assert list(doom.spec.observations) == ["frame"]  # the depth buffer stays out of sight
    doom.reset()
    before = doom.labels()
    for _ in range(30):
        step(doom, doom.spec.action_names.index("MOVE_FORWARD"))
    after = doom.labels()
    east, north = (after["position"] - before["position"])[0]
    assert np.cos(np.arctan2(north, east) - (before["heading"][0] + 0.5) * np.pi / 6) > 0.5
    assert 0 < after["depth"][0, 3:5].min() < before["depth"][0, 3:5].min() < 1
    assert after["health"].tolist() == [100]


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
