"""Builds the environments that the flags ask for."""

from collections.abc import Sequence

from environment.interface import Environments
from options import EnvironmentOptions


def make_environments(
    options: EnvironmentOptions,
    count: int,
    seed: int,
    *,
    evaluation: bool = False,
    timeout: float = 60.0,
    labels: Sequence[str] = (),
) -> Environments:
    """`count` environments of one kind. `timeout` is the silence, in seconds, after which a simulator has hung.

    `evaluation` asks for the conditions under which scores are reported, where they differ from those of training.
    Each kind is imported only when it is asked for, since each brings slow or optional libraries.
    """
    if options.env_type == "maze":
        from environment.maze.mazes import Mazes

        return Mazes(options, count, seed)
    if options.env_type == "gridworld":
        from environment.gridworld import GridWorlds

        return GridWorlds(options, count, seed, evaluation=evaluation)
    from environment.simulators import make_simulators

    return make_simulators(options, count, seed, timeout)
