import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """A study writes under the current folder's runs/."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_plots(monkeypatch):
    """They take most of a report's time."""
    monkeypatch.setattr("experiment.study.plots.all_plots", lambda *_: [])
