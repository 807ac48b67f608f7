"""Follows docs/extending.md in a copy of the project."""

import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from tests.commands import ROOT, TINY_UNREAL
from tests.runs import column, newest_arrays

PAGE = (ROOT / "docs/extending.md").read_text()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    shutil.copytree(ROOT / "model", folder / "model")
    shutil.copy(ROOT / "options.py", folder)
    for other in ROOT.iterdir():  # links, so that the compiled mazes are shared
        if not (other.name.startswith(".") or (folder / other.name).exists()):
            shutil.copy(other, folder) if other.is_file() else (folder / other.name).symlink_to(other)
    for name, code in re.findall(r"```python\n# (\S+\.py)[^\n]*\n(.*?)```", PAGE, re.DOTALL):
        if name == "options.py":
            anchor = "    use_pixel_change: bool"
            code = (folder / name).read_text().replace(anchor, textwrap.indent(code, "    ") + anchor)
        (folder / name).write_text(code)
    return folder


def python(project, *words):
    done = subprocess.run([sys.executable, *map(str, words)], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_recipe_trains_at_once_and_is_shown(project, tmp_path):
    words = [word for line in re.findall(r"^python main.py (.*)", PAGE, re.MULTILINE) for word in line.split()]
    run = f"--checkpoint_dir={tmp_path / 'run'}"
    python(project, "main.py", *words, *TINY_UNREAL, "--frame_size=16", "--episode_length=3", "--max_time_step=50", run)
    for name in ("action_recall_loss", "restlessness_bonus", "compass_loss", "sparse_code_loss", "policy_kl"):
        assert column(tmp_path / "run", name)[-1] > 0
    weights = newest_arrays(tmp_path / "run")
    assert weights["global/encoder/conv2/kernel"].shape == (3, 3, 64, 64)
    assert weights["global/core/recurrent_kernel"].shape == (64, 64)
    python(project, "display.py", run, f"--frame_save_dir={tmp_path / 'frames'}")
    assert len(list((tmp_path / "frames").rglob("*.png"))) == 3


def test_a_second_pass_starts_from_the_first(project):
    first, second = map(float, python(project, "two_passes.py").split())
    assert abs(first) < second / 10
