import json

import numpy as np

from tests.commands import run
from tests.runs import column


def test_the_whole_system_learns_the_tiny_maze(tmp_path):
    words = ["--use_surprise_pursuit", "--preset=fast", "--env_name=maze_tiny", "--max_time_step=100000"]
    run("main.py", *words, "--frame_size=36", "--parallel_size=1", f"--checkpoint_dir={tmp_path}")
    chance, trained = (
        json.loads(run("evaluate.py", f"--checkpoint_dir={tmp_path}", f"--policy={policy}", "--json").stdout)
        for policy in ("random", "agent")
    )
    assert trained["low"] > 2 * chance["high"]
    errors = column(tmp_path, "prediction_vs_copy")
    assert np.mean(errors[-2:]) < errors[0] / 2


def test_the_pretrained_agent_is_skilled_and_remembers_the_goal():
    result = json.loads(run("evaluate.py", "--pretrained", "--episodes=50", "--json").stdout)
    assert result["mean"] > 80
    assert result["intervals"]["steps_saved_after_first_goal"]["low"] > 0


def test_the_pretrained_pong_agent_returns_the_ball_and_plays_options():
    words = ["--pretrained_pong", "--episodes=4", "--episode_length=400", "--json"]
    chance, trained = (
        json.loads(run("evaluate.py", *words, f"--policy={policy}").stdout) for policy in ("random", "agent")
    )
    assert trained["mean"] > chance["high"] + 3
    assert trained["mean_move_length"] > 2
