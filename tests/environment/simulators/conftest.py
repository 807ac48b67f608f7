from contextlib import ExitStack, closing

import pytest

from environment.factory import make_environments
from options import EnvironmentOptions
from tests.environment.simulators.support import DOUBLES


@pytest.fixture
def make(monkeypatch):
    """Makes batches whose hosts can import the toys and the double of Lab, and closes them."""
    monkeypatch.syspath_prepend(DOUBLES)
    with ExitStack() as cleanup:

        def make(env_name, count=1, *, env_type="gym", seed=0, timeout=60, evaluation=False, labels=(), **flags):
            options = EnvironmentOptions(env_type=env_type, env_name=env_name, **flags)
            batch = make_environments(options, count, seed, timeout=timeout, evaluation=evaluation, labels=labels)
            return cleanup.enter_context(closing(batch))

        yield make
