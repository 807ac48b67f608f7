import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile

import pytest

from errors import UserError
from tests.commands import ROOT

pytest.importorskip("ray")

# Ray looks for outside addresses as it starts, so it gets a network with nothing but loopback.
# Its many processes all end with the first of the namespace.
SEALED = ["unshare", "--map-root-user", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
RAY_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
}


def test_a_study_outlives_a_node_and_needs_no_shared_disk():
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*SEALED, "true"]).returncode:
        pytest.skip("needs Linux's unshare and ip, and the right to make namespaces")
    with tempfile.TemporaryDirectory() as scratch:  # pytest's is too long for the paths of Ray's sockets
        variables = os.environ | RAY_SETTINGS | {"PYTHONPATH": str(ROOT), "TMPDIR": scratch, "HOME": scratch}
        command = [*SEALED, sys.executable, "-P", "-m", "tests.experiment.study.two_nodes"]
        subprocess.run(command, env=variables, check=True, timeout=600)


def test_an_address_without_a_cluster_is_refused():
    from experiment.study.cluster import connect

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{silent.getsockname()[1]}", "local"):
            with pytest.raises(UserError, match="cannot join"), connect(address):
                pass
