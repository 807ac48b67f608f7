from contextlib import ExitStack, closing

import pytest

from environment.simulators import make_simulators
from options import EnvironmentOptions
from tests.environment.simulators.support import DOUBLES


@pytest.fixture
def make(monkeypatch):
    """Makes batches whose hosts can import the toys and the double of Lab, and closes them."""
    monkeypatch.syspath_prepend(DOUBLES)
    with ExitStack() as cleanup:

        def make(env_name, count=1, *, env_type="gym", seed=0, timeout=60, **flags):
            options = EnvironmentOptions(env_type=env_type, env_name=env_name, **flags)
            return cleanup.enter_context(closing(make_simulators(options, count, seed, timeout)))

        yield make
