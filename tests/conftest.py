import sys

import pytest
from hypothesis import settings

from tests.commands import TINY_UNREAL, run
from train.quiet_import import import_tensorflow

import_tensorflow()  # as the commands do, so that tests in this process compute with the same kernels
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def call_main(monkeypatch, capsys, tmp_path):
    """Runs an entry point in this process, which has TensorFlow loaded already, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(module, *words):
        monkeypatch.setattr(sys, "argv", [module.__file__, *map(str, words)])
        module.main()
        return capsys.readouterr().out

    return call


@pytest.fixture(scope="session")
def surprise_run(tmp_path_factory):
    """A short run with every task of the paper. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("shared") / "surprise"
    run("main.py", *TINY_UNREAL, "--use_surprise_pursuit", "--max_time_step=600", f"--checkpoint_dir={folder}")
    return folder
