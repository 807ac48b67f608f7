"""The commands of docs/environments.md, and both agents learning environments such as users bring."""

import re
import shlex

import numpy as np
import pytest

import main
from tests.commands import ROOT
from tests.runs import column

PAGE = (ROOT / "docs" / "environments.md").read_text()
COMMANDS = re.findall(r"^python main\.py (.*)", PAGE, re.MULTILINE)

AWKWARD = '''
import gymnasium
import numpy as np
from gymnasium import spaces


class Awkward(gymnasium.Env):
    """Two switches must match one cell of the last plane and one small change of a large number. A third is barred.

    Each of 5 steps pays 1e-4 for a double match.
    """

    observation_space = spaces.Tuple([spaces.Box(0, 1, (5, 6, 6), bool), spaces.Box(-np.inf, np.inf, (1,))])
    action_space = spaces.MultiDiscrete([2, 2, 2])

    def action_masks(self):
        return [True] * 5 + [False]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.show(), {}

    def step(self, action):
        assert action[2] == 0
        reward = 1e-4 * (action[:2] == self.wanted).all()
        self.steps += 1
        return self.show(), np.array([reward]), self.steps == 5, False, {}

    def show(self):
        self.wanted = self.np_random.integers(2, size=2)
        planes = np.zeros((5, 6, 6), bool)
        planes[4, 5, 5] = self.wanted[0]
        return planes, [10_000 + self.wanted[1]]
'''


@pytest.fixture
def train(call_main, tmp_path):
    """Returns the scores of a run, in the order of its episodes."""
    (tmp_path / "doors.py").write_text(re.search(r"```python\n(# doors\.py.*?)```", PAGE, re.DOTALL)[1])
    (tmp_path / "awkward.py").write_text(AWKWARD)

    def train(command, *more):
        call_main(main, *shlex.split(command, comments=True), *more, "--parallel_size=1", "--checkpoint_dir=run")
        assert not any(column(tmp_path / "run", "lost_episodes"))
        return np.array(column(tmp_path / "run", "score", "episodes.csv"))

    return train


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_of_the_page_trains(train, command):
    quick = ("--envs_per_worker=2", "--core=none", "--nouse_value_replay", "--nouse_reward_prediction")
    assert len(train(command, *quick, "--max_time_step=600")) > 0


def test_unreal_learns_the_pages_example(train):
    scores = train("--env_type gym --env_name doors:Doors-v0 --preset small --max_time_step 50000")
    assert scores[-100:].mean() > 9  # chance is 5


@pytest.mark.parametrize("agent", ["unreal", "optionzero"])
def test_planes_scales_and_a_mask_are_learnt_together(train, agent):
    scores = train(f"--agent {agent} --env_type gym --env_name awkward:Awkward --max_time_step 15000")
    assert scores[-200:].mean() > 4e-4  # chance is 1.25e-4, and either part alone gives 2.5e-4
