from contextlib import closing

import numpy as np
import pytest

from config.configuration import resolve
from environment.factory import make_environments
from errors import UserError
from experiment.scoring import play_episodes
from train.optionzero.agent import OptionZeroAgent
from train.optionzero.player import OptionZeroPlayer

TINY = {"agent": "optionzero", "envs_per_worker": 8, "batch_size": 16, "simulations": 4, "unroll_moves": 2}
TINY |= {"replay_start": 16, "replay_size": 400, "samples_per_decision": 2.0}


def trained(turns, **flags):
    config = resolve(TINY | flags)
    agent = OptionZeroAgent(config)
    with closing(agent.make_worker(0, config.run.seed)) as worker:
        return config, agent, [worker.work(turn / turns) for turn in range(turns)]


@pytest.mark.parametrize("rules", [{}, {"search": "puct", "commit_to_options": True, "depth_trust": 1.0}])
def test_it_finds_the_shortest_path_and_makes_options_of_it(tmp_path, rules):
    (grid := tmp_path / "grid.txt").write_text("######\n#P...#\n####.#\n#G...#\n######\n")
    flags = {"env_name": str(grid), "max_option_length": 4, "episode_length": 30, "stop_bias": 2.0}
    sizes = {"envs_per_worker": 32, "batch_size": 64, "simulations": 8, "replay_size": 2000, "learning_rate": 0.005}
    config, agent, _ = trained(500, **flags, **sizes, **rules)
    environments = make_environments(config.environment, 1, 0, evaluation=True)
    player = OptionZeroPlayer(config, environments.spec, 1, 0, "cpu", "agent")
    player.restore(agent.state())

    assert play_episodes(environments, player, 1)[0].score == -8
    assert player.statistics()["decisions_per_episode"] <= 3


def test_a_seed_gives_bit_identical_weights_and_updates_follow_decisions():
    (_, agent, reports), (_, twin, _) = (trained(60, samples_per_decision=5.0, priority_exponent=1.0) for _ in range(2))
    for name, array in agent.state().items():
        assert array.tobytes() == twin.state()[name].tobytes(), name
    decisions, updates = (sum(report.counts[name] for report in reports) for name in ("decisions", "updates"))
    assert updates == pytest.approx((decisions - 8) * 5 / 16, abs=2.5)
    assert list(reports[-1].metrics) == list(agent.metric_names)


@pytest.mark.parametrize("env_type", ["gridworld", "maze"])
def test_the_paper_preset_trains_every_weight(env_type):
    config, agent, reports = trained(
        8, preset="paper", env_type=env_type, state_size=4, residual_blocks=0, max_option_length=2
    )
    assert config.agent.network == "residual"
    assert sum(report.counts["updates"] for report in reports) == 7
    store = agent._runtime.store
    unmoved = [name for name, array in agent.state().items() if (array == store.initial_value(name)).all()]
    assert [name for name in unmoved if not name.endswith("bias")] == []  # batch normalisation cancels most biases


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("weight", "policy", "culprit"), [(1.0, np.nan, "policy_loss"), (1e39, 0.25, "consistency_loss")]
)
def test_a_non_finite_loss_is_named_and_changes_nothing(weight, policy, culprit):
    agent = OptionZeroAgent(
        resolve(TINY | {"max_option_length": 1, "consistency_weight": weight, "reanalyse": 0.0, "cut_returns": False})
    )
    worker = agent.make_worker(0, 0)
    worker.work(0.0)
    agent.replay_state()["policies"][:] = policy
    before = agent.state()

    report = worker.work(0.0)

    assert report.non_finite == [culprit]
    assert report.counts["updates"] == 0
    for name, array in agent.state().items():
        np.testing.assert_array_equal(array, before[name])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"replay_start": 401}, "never start"),
        ({"replay_size": 20}, "too short"),
    ],
)
def test_contradictory_flags_are_refused(flags, message):
    with pytest.raises(UserError, match=message):
        resolve(TINY | flags)
