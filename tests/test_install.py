"""The installed commands, from a folder whose own modules bear the names of ours."""

import json
import shutil
import site
import subprocess
import sys
import venv

import pytest

from tests.commands import ROOT, TINY_UNREAL


def call(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(requirement, home):
    """Into an environment that borrows only the dependencies of this one."""
    venv.create(home)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    call(
        home / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        requirement,
    )
    return {
        path.relative_to(packages): path.read_bytes() for path in packages.rglob("*") if path.suffix in (".py", ".npz")
    }


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_wheel_and_a_git_install_train_display_and_evaluate(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".[a-z]*", "runs", "__pycache__"))
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-mx"],
    ):
        call("git", "-c", "commit.gpgsign=false", *words, cwd=source)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    assert install(wheel, tmp_path / "wheel") == install(f"git+{source.as_uri()}", tmp_path / "git")
    shutil.rmtree(source)

    (work := tmp_path / "work").mkdir()
    for name in ("model", "train", "options", "main", "environment"):
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    commands = tmp_path / "wheel" / "bin"
    call(commands / "surprise-train", *TINY_UNREAL, "--episode_length=10", "--max_time_step=50", cwd=work)
    call(commands / "surprise-display", "--video_path=episode.mp4", cwd=work)
    assert (work / "episode.mp4").stat().st_size > 1000
    scores = json.loads(call(commands / "surprise-evaluate", "--episodes=3", "--json", cwd=work))["scores"]
    assert len(scores) == 3
    assert "--ray_address" in call(commands / "surprise-study", "--help", cwd=work)
