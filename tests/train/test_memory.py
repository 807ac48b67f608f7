import pytest

from config.configuration import resolve
from environment.spec import EnvironmentSpec, Kind, Part, frames_of
from errors import UserError
from train import memory


def check(observations=None, **flags):
    config = resolve({"parallel_size": 4} | flags)
    spec = EnvironmentSpec(observations or frames_of(config.environment.frame_size), ("a",) * 6, 15)
    memory.check_memory(config, spec)
    return memory.memory_needed(config, spec)


@pytest.fixture(autouse=True)
def laptop(monkeypatch):
    monkeypatch.setattr(memory, "usable_memory", lambda: 16e9)


def cells(side):
    return {"cell": Part(Kind.VECTOR, (side * side,), in_unit_range=True)}


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        ({"experience_history_size": 10**9}, "--experience_history_size"),
        ({"local_t_max": 500, "envs_per_worker": 128}, "--local_t_max"),
        ({"frame_size": 256}, "--experience_history_size"),
        ({"agent": "optionzero", "observations": cells(20), "simulations": 2000, "envs_per_worker": 4096}, "--simul"),
        ({"agent": "optionzero", "observations": cells(256)}, "--replay_size"),
        ({"agent": "optionzero", "env_type": "lab", "envs_per_worker": 32}, "--envs_per_worker"),
    ],
)
def test_flags_that_are_each_in_range_but_too_much_together_are_refused_with_the_cure(flags, cure):
    with pytest.raises(UserError, match=f"too much for this machine's 16.0 GB; .* lower {cure}"):
        check(**flags)


@pytest.mark.parametrize("larger", [{"frame_size": 128}, {"encoder": "impala"}, {"core_size": 1024}])
def test_the_estimate_follows_the_network(larger):
    assert check(**larger) > 1.1 * check()


@pytest.mark.parametrize("agent", ["unreal", "optionzero"])
def test_a_board_costs_the_same_however_many_symbols_there_are(agent):
    def board(count):
        level = {"env_type": "gym", "env_name": "Mine-v0", "env_profile": "grids", "parallel_size": 1}
        return check({"grid": Part(Kind.SYMBOLS, (64, 64, 1), "uint8", count)}, agent=agent, **level)

    assert board(256) == board(4) < 2.5e9


def test_the_estimate_knows_the_model_s_sizes():
    from model import encoding

    assert (memory.EMBEDDING_SIZE, memory.LARGEST_GRID_SIDE) == (encoding.EMBEDDING_SIZE, encoding.LARGEST_GRID_SIDE)
