"""What a launch does whatever the agent, seen through one that only counts."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import main
from config import flags
from config.configuration import TRAINING_GROUPS
from record.lookup import find_run
from record.run_folder import RunFolder
from tests.runs import column, saved_steps
from tests.train import counting_agent
from tests.train.counting_agent import WORDS, CountingAgent
from train import loop
from train.launch import launch
from train.probe import EnvironmentProbe, spec_of

RUN = Path("run")


@pytest.fixture(autouse=True)
def train(call_main, monkeypatch):
    counting_agent.install(monkeypatch.setattr)
    return lambda *words: call_main(main, *WORDS, *words)


def launch_from_python(stop=None, **values):
    typed = flags.parse(WORDS, TRAINING_GROUPS) | {"checkpoint_dir": RUN} | values
    return launch(*find_run(typed, EnvironmentProbe()), stop=stop)


def on_turn(monkeypatch, turn, action):
    work = CountingAgent.work

    def acting(agent, progress):
        if agent.weights[0] == turn:
            action()
        return work(agent, progress)

    monkeypatch.setattr(CountingAgent, "work", acting)


def test_each_launch_is_recorded_and_printed_with_what_the_agent_sees(train):
    printed = train("--checkpoint_dir=run", "--max_time_step=30")
    train("--checkpoint_dir=run", "--extend_to=50", "--parallel_size=2")
    folder = RunFolder(RUN)
    first, second = folder.launches()
    assert [(each.step, each.workers) for each in (first, second)] == [(0, 1), (30, 2)]
    assert f"1 worker on the CPU in float32, version {first.version}" in printed
    spec = EnvironmentProbe().spec(folder.config().environment)
    assert spec.summary() in printed
    assert spec_of(None, folder.load_checkpoint()) == spec


def test_lost_episodes_are_totalled_over_launches(train):
    train("--checkpoint_dir=run", "--max_time_step=30")
    assert "5 episodes were lost" in train("--checkpoint_dir=run", "--extend_to=50")
    assert column(RUN, "lost_episodes")[-1] == 5


@pytest.mark.parametrize(("anneal_steps", "length"), [(0, 40), (20, 40), (1000, 1000)])
def test_progress_follows_the_schedule_which_never_ends_before_the_run(anneal_steps, length):
    launch_from_python(max_time_step=40, anneal_steps=anneal_steps, save_interval_step=10)
    assert column(RUN, "progress") == [step / length for step in (0, 10, 20, 30)]


@pytest.mark.parametrize(
    ("words", "rate"),
    [
        ("--noanneal_learning_rate", "goes on from 0.1 and stays there"),
        ("--anneal_learning_rate", "jumps from 0 to 0.075 and falls linearly to 0."),
        ("--anneal_learning_rate --anneal_steps=1000", "goes on from 0.09 and falls linearly to 0.06"),
    ],
)
def test_extending_says_what_happens_to_the_rate_and_every_command_so_far_still_works(train, words, rate):
    first = ["--max_time_step=100", "--learning_rate=0.1", *words.split()]
    train(*first)
    assert rate in train(*first, "--extend_to=400")
    train(*first, "--extend_to=500")
    (folder,) = Path("runs").iterdir()
    for again in ([], ["--extend_to=400"], ["--extend_to=500"], [f"--checkpoint_dir={folder}"]):
        assert f"{folder} is finished, at step 500" in train(*first, *again)
    with pytest.raises(SystemExit, match="already goes on to step 500"):
        train(*first, "--extend_to=450")
    with pytest.raises(SystemExit, match="there is no run in"):
        train("--extend_to=400")


def test_the_first_command_carries_an_extension_on(train):
    train("--max_time_step=100")
    train("--max_time_step=100", "--extend_to=300", "--max_minutes=1e-9")
    assert "at step 300" in train("--max_time_step=100").splitlines()[-1]


def test_the_first_command_does_not_resume_a_run_whose_flags_were_changed(train):
    train("--max_time_step=100")
    train(f"--checkpoint_dir={next(Path('runs').iterdir())}", "--change_flags", "--gamma=0.5", "--extend_to=200")
    with pytest.raises(SystemExit, match=r"--gamma=0\.5"):
        train("--max_time_step=100")


def test_a_map_that_is_saved_another_way_resumes_its_run(train):
    Path("grid.txt").write_text("*****\n*  G*\n*****\n")
    train("--env_name=grid.txt", "--max_time_step=10")
    Path("grid.txt").write_bytes(b"\r\n#####\r\n#  G#\r\n#####\r\n\r\n")
    assert "is finished" in train("--env_name=grid.txt", "--max_time_step=10")
    Path("grid.txt").write_text("*****\n*G  *\n*****\n")
    assert "Starting" in train("--env_name=grid.txt", "--max_time_step=10")


@pytest.mark.parametrize(
    ("change", "is_kept"), [("--learning_rate=0.1", True), ("--episode_length=7", False), ("--gamma=0.5", False)]
)
def test_the_replay_is_kept_only_while_it_means_the_same(train, change, is_kept):
    train("--checkpoint_dir=run", "--max_time_step=30")
    printed = train("--checkpoint_dir=run", "--change_flags", change, "--extend_to=40")
    assert ("restored a replay of 3 turns" in printed, "replay starts empty" not in printed) == (is_kept, is_kept)


def test_a_level_that_does_not_fit_the_network_is_refused_with_what_each_shows(train):
    train("--checkpoint_dir=run", "--max_time_step=10")
    Path("grid.txt").write_text("*****\n*  G*\n*****\n")
    with pytest.raises(SystemExit, match="does not fit this agent: there it sees a vector"):
        train("--checkpoint_dir=run", "--change_flags", "--env_name=grid.txt", "--extend_to=20")


def test_a_large_replay_is_written_when_asked_for_and_at_the_end_only(monkeypatch):
    written = []
    huge = np.broadcast_to(np.uint8(0), 10**10)
    monkeypatch.setattr(CountingAgent, "replay_state", lambda agent: {"turns": agent.weights[:1], "frames": huge})
    monkeypatch.setattr(loop, "write_arrays", lambda _, replay: written.append(replay["turns"][0]))
    monkeypatch.setenv("SLURM_JOB_END_TIME", str(int(time.time()) + 60))
    launch_from_python(max_time_step=100, save_interval_step=10)
    assert written == [0, 10]


def test_a_running_tensorboard_shows_each_step_once_after_a_resume():
    launch_from_python(max_time_step=30, save_interval_step=10)
    tensorboard = EventAccumulator(str(RUN)).Reload()
    (RUN / "checkpoints" / "step-0000000030.npz").unlink()
    launch_from_python(extend_to=50, save_interval_step=15)
    assert [event.step for event in tensorboard.Reload().Tensors("score")] == [10, 20, 40, 50]


def test_a_launch_off_the_main_thread_ends_when_told(monkeypatch):
    on_turn(monkeypatch, 3, (stop := threading.Event()).set)
    with ThreadPoolExecutor() as thread:
        outcome = thread.submit(launch_from_python, stop, max_time_step=10**12).result(timeout=60)
    assert (outcome.folder.path, outcome.stop_signal) == (RUN, None)
    assert outcome.state.step == saved_steps(RUN)[-1] >= 30


def test_an_interrupt_saves_and_the_callers_handlers_are_put_back(monkeypatch):
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
    before = list(map(signal.getsignal, numbers))
    on_turn(monkeypatch, 3, lambda: os.kill(os.getpid(), signal.SIGINT))
    outcome = launch_from_python(max_time_step=10**12)
    assert outcome.stop_signal == signal.SIGINT
    assert outcome.state.step == saved_steps(RUN)[-1] >= 30
    assert list(map(signal.getsignal, numbers)) == before


def test_a_keyboard_interrupt_that_is_no_signal_saves_too(monkeypatch):
    def interrupted(_, running):
        running[0].result()
        raise KeyboardInterrupt

    monkeypatch.setattr(loop.Loop, "_supervise", interrupted)
    with pytest.raises(KeyboardInterrupt):
        launch_from_python(max_time_step=1000, save_interval_step=50)
    assert saved_steps(RUN) == [0, 50]
