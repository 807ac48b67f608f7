import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from environment.episodes import EpisodeTracker
from environment.interface import WAIT
from environment.simulators.batch import PATIENCE
from errors import UserError
from tests.commands import ROOT, wait_until
from tests.environment.simulators.support import DOUBLES, FAULT, FINISH, GO, descendants, step, survivors

# Its batch is made by a thread that ends, which must not be taken for the end of the trainer.
TRAINER = """
import sys, numpy as np
from concurrent.futures import ThreadPoolExecutor
from environment.factory import make_environments
from options import EnvironmentOptions
with ThreadPoolExecutor() as threads:
    batch = threads.submit(make_environments, EnvironmentOptions("gym", sys.argv[1]), 1, 0, timeout=600).result()
batch.reset()
assert not batch.step(np.array([0])).crashed[0]
print("ready", flush=True)
batch.step(np.array([2]))
input()
"""


@pytest.mark.parametrize(
    ("name", "message"), [("Raises", "KeyError: 'the toy broke'"), ("Quits", "SystemExit: enough")]
)
def test_an_exception_is_shown_and_costs_only_that_episode(make, capfd, name, message):
    toys = make(f"toys:{name}-v0", 3)
    toys.reset()
    result = step(toys, GO, FAULT, GO)
    assert result.crashed.tolist() == result.truncated.tolist() == [False, True, False]
    assert result.observations[:, 0].tolist() == [1, 0, 1]
    assert result.rewards.tolist() == [5, 0, 5]
    assert step(toys, GO, GO, GO).observations[:, 0].tolist() == [2, 1, 2]
    shown = capfd.readouterr().err
    assert f"environment 1 of toys:{name}-v0 raised {message}" in shown
    assert 'toys.py", line' in shown


@pytest.mark.parametrize(
    ("name", "message", "in_stack"),
    [
        ("Segfaults", "was killed by SIGSEGV", "in step"),
        ("Exits", "exited with status 3", ""),
        ("Hangs", "hung: no answer for 1 seconds", "in _hang"),
    ],
)
def test_a_lost_process_is_replaced_and_its_episodes_have_no_score(make, capfd, name, message, in_stack):
    toys, tracker = make(f"toys:{name}-v0", 3, timeout=1), EpisodeTracker(3, ())
    toys.reset()
    plan = np.array([(GO, GO, GO), (FINISH, FAULT, WAIT), (GO, GO, GO), (FINISH, FINISH, FINISH)])
    before, crash, after, last = steps = [toys.step(actions) for actions in plan]

    assert crash.crashed.tolist() == crash.ended.tolist() == crash.truncated.tolist() == [True, True, False]
    assert not crash.terminated.any() and not crash.rewards.any()
    assert crash.observations[:2, 0].tolist() == [0, 0]
    np.testing.assert_array_equal(crash.observations[2], before.observations[2])
    assert after.crashed.tolist() == [False, False, True]  # the one that waited learns of it at its next action
    np.testing.assert_array_equal(crash.final_observations[:2], before.observations[:2])
    assert last.terminated.all()
    episodes = [episode for pair in zip(plan, steps, strict=True) for episode in tracker.add(*pair)]
    assert [(episode.score, episode.length) for episode in episodes] == [(11, 2), (11, 2), (6, 1)]
    assert tracker.lost == 3
    shown = capfd.readouterr().err
    assert f"environment 1 of toys:{name}-v0 {message}" in shown
    assert in_stack in shown


def test_the_time_out_is_for_each_environment_and_not_for_their_sum(make):
    toys = make("toys:Dawdles-v0", 8, timeout=1)
    toys.reset()
    assert not step(toys, *[FAULT] * 8).crashed.any()


def test_only_failures_with_no_finished_episode_between_them_stop_the_run(make):
    toys = make("toys:Raises-v0", 2)
    toys.reset()
    for action in [FAULT] * (PATIENCE - 1) + [FINISH] + [FAULT, GO] * (PATIENCE - 1):
        step(toys, FINISH, action)
    with pytest.raises(UserError, match=f"environment 1 of toys:Raises-v0 failed {PATIENCE} times.*the toy broke"):
        step(toys, FINISH, FAULT)


def test_a_reset_that_always_fails_is_given_up(make, capfd):
    with pytest.raises(UserError, match=r"failed .*the toy broke"):
        make("toys:NeverResets-v0", 2).reset()
    assert capfd.readouterr().err.count("Traceback") == 1


@pytest.mark.parametrize(("name", "message"), [("Raises", "raised KeyError"), ("Segfaults", "was killed by SIGSEGV")])
def test_a_failure_at_the_start_is_final_and_shows_where(make, capfd, name, message):
    with pytest.raises(UserError, match=f"toys:{name}AtStart-v0 could not start: it {message}"):
        make(f"toys:{name}AtStart-v0")
    assert 'toys.py", line' in capfd.readouterr().err


@pytest.mark.parametrize(("name", "costs_the_episode"), [("Raises", False), ("Segfaults", True)])
def test_a_picture_comes_even_if_rendering_fails(make, name, costs_the_episode):
    toys = make(f"toys:{name}InRender-v0")
    toys.reset()
    for crashed in (costs_the_episode, False):
        assert toys.picture(0).shape == (256, 256, 3)
        assert step(toys, GO).crashed[0] == crashed


def test_signals_meant_for_the_trainer_pass_by_but_a_kill_while_idle_is_noticed(make, capfd):
    before = set(descendants())
    toys = make("toys:Counter-v0")
    toys.reset()
    processes = set(descendants()) - before
    for process in processes:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGHUP):
            process.send_signal(number)
    assert step(toys, GO).observations[0, 0] == 1
    assert len(survivors(processes, seconds=0)) == 2

    next(process for process in processes if "environment.simulators.host" in process.cmdline()).kill()
    assert step(toys, GO).crashed[0]
    assert "was killed by SIGKILL" in capfd.readouterr().err


@pytest.mark.parametrize(("name", "process_count"), [("toys:Hangs-v0", 2), ("VizdoomBasic-v1", 3)])
def test_nothing_outlives_a_trainer_that_is_killed(tmp_path, name, process_count):
    temporary, hanging = tmp_path / "temporary", tmp_path / "hanging"
    temporary.mkdir()
    variables = {"PYTHONPATH": f"{ROOT}{os.pathsep}{DOUBLES}", "TMPDIR": str(temporary), "TOY_HANGING": str(hanging)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", TRAINER, name], env=os.environ | variables, **pipes) as trainer:
        try:
            assert trainer.stdout.readline() == b"ready\n"
            wait_until(lambda: hanging.exists() or "Hangs" not in name, trainer)
            processes = descendants(trainer.pid)
        finally:
            trainer.kill()
    assert len(processes) == process_count
    assert not survivors(processes)
    assert not list(temporary.iterdir())


def test_a_non_finite_reward_never_reaches_the_agent(make, capfd):
    toys = make("toys:PaysNaN-v0", 2)
    toys.reset()
    result = step(toys, GO, FAULT)
    assert result.crashed.tolist() == [False, True]
    assert result.rewards.tolist() == [5, 0]
    assert "environment 1 of toys:PaysNaN-v0 failed: its reward is nan" in capfd.readouterr().err
