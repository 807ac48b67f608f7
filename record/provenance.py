"""What made a run besides its flags: the machine, and the code. Nothing slow is imported."""

import ast
import functools
import hashlib
import importlib.metadata
import inspect
import platform
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.machinery import PathFinder
from pathlib import Path

from config.configuration import Config
from options import EnvironmentOptions

ROOT = Path(__file__).parent.parent
CODE_THAT_LEARNS = (
    *("environment/**/*.py", "model/**/*.py", "search/*.py", "train/*/*.py"),
    *("train/loop.py", "train/runtime.py", "config/sharing.py"),
)


@dataclass(frozen=True)
class Launch:
    """One start of the trainer."""

    step: int  # at which it began
    time: str
    workers: int
    device: str  # cpu or gpu
    precision: str  # float32 or bfloat16
    processor: str
    version: str
    code_digest: str
    environment_digest: str

    @classmethod
    def now(cls, config: Config, step: int, device: str, precision: str) -> Launch:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        code = code_version(), code_digest(), environment_digest(config.environment)
        return cls(step, time, config.launch.parallel_size, device, precision, processor_name(), *code)

    def __str__(self) -> str:
        workers = f"{self.workers} worker{'s' * (self.workers > 1)}"
        return f"{workers} on the {self.device.upper()} in {self.precision}, version {self.version}"


def code_version() -> str:
    """The release, and in a git checkout the commit, with -dirty if files have been edited since."""
    if ROOT.name in ("site-packages", "dist-packages") or not (project := ROOT / "pyproject.toml").exists():
        return importlib.metadata.version("surprise-pursuit")
    release: str = tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]
    with suppress(OSError, subprocess.CalledProcessError):  # no git, or no repository
        command = ["git", "--no-optional-locks", "--git-dir=.git", "describe", "--always", "--dirty", "--exclude=*"]
        return f"{release}+{subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.DEVNULL).strip()}"
    return release


def code_digest(root: Path = ROOT) -> str:
    """Changes with the agents and the built-in environments, and not with the viewer, the reports or the docs."""
    return _digest(path for pattern in CODE_THAT_LEARNS for path in sorted(root.glob(pattern)))


def environment_digest(environment: EnvironmentOptions, home: Path = Path()) -> str:
    """Of the modules that bring a Gymnasium environment and its wrappers, found from `home`; "" if there are none."""
    if environment.env_type != "gym":
        return ""
    names = re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)\.", environment.env_wrappers)
    names += re.findall(r"^(?!function:)(\w+)[\w.]*:", environment.env_name)
    files = [file for name in names for file in _files_of(name, [str(home.absolute()), *sys.path])]
    with suppress(TypeError):  # no function, or one that has no file
        files.append(Path(inspect.getfile(environment.env_function)))  # type: ignore[arg-type]
    files = [file for file in dict.fromkeys(files) if file.is_file()]
    for file in files:  # grows by the modules that lie beside it and that it imports
        beside = [found for name in _imports(file) for found in _files_of(name, [str(file.parent)])]
        files += [found for found in dict.fromkeys(beside) if found not in files]
    return _digest(files) if files else ""


def processor_name() -> str:
    with suppress(OSError):
        if match := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return match[1]
    return platform.processor() or platform.machine()


def _files_of(module: str, folders: list[str]) -> list[Path]:
    """The source of a top-level module or package, which is not imported."""
    if not (spec := PathFinder.find_spec(module, folders)):
        return []
    if spec.submodule_search_locations is None:
        return [Path(spec.origin or "")]
    return [file for folder in spec.submodule_search_locations for file in sorted(Path(folder).rglob("*.py"))]


def _imports(file: Path) -> list[str]:
    """Top-level names. A package is taken whole, so its files are not followed."""
    if (file.parent / "__init__.py").exists():
        return []
    nodes = _nodes(file.read_bytes())
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return [name.partition(".")[0] for name in names]


def _nodes(source: bytes) -> list[ast.AST]:
    """Empty for a file that is compiled, or broken, which the environment's process reports."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError, RecursionError:
        return []
    nodes: list[ast.AST] = [tree]
    for node in nodes:  # grows, breadth first
        nodes += ast.iter_child_nodes(node)
    return nodes


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(_digest_of_source(file.read_bytes()) for file in files)).hexdigest()[:12]


@functools.cache
def _digest_of_source(source: bytes) -> bytes:
    """Of the parsed code, so comments and layout do not count. Of a file that does not parse, every line does."""
    described = ascii([_described(node) for node in _nodes(source)] or source.splitlines())
    return hashlib.sha256(described.encode()).digest()


def _described(node: ast.AST) -> list[object]:
    """Without its children's contents. Unlike ast.dump, it leaves out the empty fields that each new Python adds."""
    fields = [(name, _outline(value)) for name, value in ast.iter_fields(node) if value is not None and value != []]
    return [type(node).__name__, *fields]


def _outline(value: object) -> object:
    if isinstance(value, list):
        return [_outline(member) for member in value]
    if type(value) is int:
        return [hex(value)]  # Python refuses to print a very long one in decimal
    return ... if isinstance(value, ast.AST) else value
