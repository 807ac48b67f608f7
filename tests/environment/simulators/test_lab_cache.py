import os
import zipfile

import pytest

from environment.simulators import lab_cache


@pytest.fixture
def pk3(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with zipfile.ZipFile(tmp_path / "map.pk3", "w") as archive:
        archive.writestr("map.bsp", "a map")
    return tmp_path / "map.pk3"


def test_an_entry_that_was_cut_short_is_compiled_again(pk3):
    compiles = []
    cache = lab_cache.MapCache(lambda: compiles.append(1))
    cache.write("a", pk3)
    assert cache.fetch("a", pk3) and not compiles
    (entry,) = pk3.parent.rglob("a.pk3")
    entry.write_bytes(entry.read_bytes()[:40])
    assert not cache.fetch("a", pk3) and compiles


def test_a_full_cache_drops_the_map_that_was_used_longest_ago(pk3, monkeypatch):
    monkeypatch.setattr(lab_cache, "MAX_BYTES", 2 * pk3.stat().st_size)
    cache = lab_cache.MapCache(lambda: None)
    for age, key in enumerate("ab"):
        cache.write(key, pk3)
        os.utime(next(pk3.parent.rglob(f"{key}.pk3")), (age, age))
    cache.fetch("a", pk3)
    cache.write("c", pk3)
    assert [cache.fetch(key, pk3) for key in "abc"] == [True, False, True]


def test_a_folder_that_cannot_be_written_costs_only_the_cache(pk3, capsys):
    (pk3.parent / "cache").write_text("a file in the way")
    cache = lab_cache.MapCache(lambda: None)
    cache.write("a", pk3)
    cache.write("b", pk3)
    assert capsys.readouterr().err.count("set XDG_CACHE_HOME") == 1
    assert not cache.fetch("a", pk3)
