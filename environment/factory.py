"""Builds the environments that the flags ask for."""

from collections.abc import Sequence
from contextlib import closing

from environment.interface import Environments
from environment.spec import EnvironmentSpec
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
    `labels` names those that `Environments.labels` is to report.
    Each kind is imported only when it is asked for, since each brings slow or optional libraries.
    """
    if options.env_type == "maze":
        from environment.maze.mazes import Mazes

        return Mazes(options, count, seed, labels=labels)
    if options.env_type == "gridworld":
        from environment.gridworld import GridWorlds

        return GridWorlds(options, count, seed, evaluation=evaluation, labels=labels)
    from environment.simulators.batch import Simulators
    from environment.simulators.protocol import Blueprint

    return Simulators(Blueprint(options, evaluation, tuple(labels)), count, seed, timeout)


def describe(options: EnvironmentOptions, *, timeout: float = 60.0, labels: Sequence[str] = ()) -> EnvironmentSpec:
    """The spec that these environments will have. It makes one of them, which for a simulator takes a process."""
    with closing(make_environments(options, 1, 0, timeout=timeout, labels=labels)) as environments:
        return environments.spec
