import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    """A study writes under the current folder's runs/."""
    monkeypatch.chdir(tmp_path)
