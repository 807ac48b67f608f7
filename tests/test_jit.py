import os
import subprocess
import sys

from tests.commands import ROOT


def test_every_kernel_imports_where_no_cache_can_be_written():
    """Root can write anywhere, so numba is left with one place for a cache, and that one unset."""
    sources = [path for folder in ("environment", "search", "train") for path in (ROOT / folder).rglob("*.py")]
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in sources if "njit" in path.read_text()]
    program = f"import jit, {', '.join(modules)}; assert jit.njit()(lambda x: x + 1)(1) == 2"
    variables = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=variables, check=True, timeout=300)
