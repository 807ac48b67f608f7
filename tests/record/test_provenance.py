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
