import pytest

from options import EnvironmentOptions
from record.provenance import code_digest, environment_digest


def edits_that_count(digest, folder, edits):
    counted = []
    for name, text in edits:
        before = digest()
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text)
        counted.append(digest() != before)
    return counted


def test_the_digest_follows_the_code_that_learns_and_nothing_else(tmp_path):
    edits = [
        ("model/loss.py", b"x = 1\n"),
        ("model/loss.py", b"# why\r\n\r\nx = 1\r\n"),
        ("viewer/panel.py", b"x = 1\n"),
        ("model/loss.py", b"x = 2\n"),
    ]
    assert edits_that_count(lambda: code_digest(tmp_path), tmp_path, edits) == [True, False, False, True]


def test_the_digest_follows_a_users_environment_its_wrappers_and_what_they_import(tmp_path):
    options = EnvironmentOptions("gym", "game:Game-v0", env_wrappers="gymnasium.wrappers.TimeLimit(5), mine.deep.Mine")
    edits = [
        ("game.py", b"import numpy, rules\n"),
        ("rules.py", b"import game\nprize = 1\n"),
        ("plots.py", b"import game\n"),
        ("mine/deep.py", b"class Mine: ...\n"),
        ("rules.py", b"import game\nprize = 2\n"),
    ]
    counted = edits_that_count(lambda: environment_digest(options, tmp_path), tmp_path, edits)
    assert counted == [True, True, False, True, True]


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        (b'MAP = """\n#S.G#\n"""', b'MAP = """\n#S#G#\n"""', True),
        (b'MAP = """\nS\nG"""', b'MAP = """\nS \n\nG"""', True),
        (b"if a:\n  b\n  c", b"if a:\n  b\nc", True),
        (b"x = 0", b"x = False", True),
        (b"broken(\n#S.G#", b"broken(\n#S#G#", True),
        (b"broken(\n#S.G#", b"broken(\r\n#S.G#", False),
        (b'MAP = """\nS\nG"""', b"MAP = ('\\nS\\nG')  # why\r\n", False),
    ],
)
def test_text_in_a_string_counts_and_the_layout_of_code_does_not(before, after, counts, tmp_path):
    edits = [("model/map.py", before), ("model/map.py", after)]
    assert edits_that_count(lambda: code_digest(tmp_path), tmp_path, edits) == [True, counts]


def test_the_digest_is_the_same_in_every_python(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/a.py").write_text("class A:\n  def f(self, *, n=1): return f'{n:>{n}} {self!r}'")
    assert code_digest(tmp_path) == "6837d0e4199a"
