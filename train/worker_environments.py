"""The environments of a worker that is being built."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from config.configuration import Config
from environment.factory import make_environments
from environment.interface import Environments


@contextmanager
def worker_environments(config: Config, count: int, seed: int, labels: Sequence[str] = ()) -> Iterator[Environments]:
    """Closes them if the block fails. Otherwise they are the worker's to close."""
    environments = make_environments(config.environment, count, seed, timeout=config.launch.env_timeout, labels=labels)
    try:
        yield environments
    except BaseException:
        environments.close()
        raise
