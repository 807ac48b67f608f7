import os
import platform
import subprocess
import sys

import pytest

from errors import UserError
from tests.commands import ROOT
from train import device


def test_a_gpu_that_tensorflow_cannot_use_is_mentioned(monkeypatch, capsys):
    monkeypatch.setattr(device.tf.config, "list_physical_devices", lambda _: [])
    monkeypatch.setattr(device, "nvidia_gpu_count", lambda: 1)
    assert (device.choose_device("cpu"), capsys.readouterr().err) == ("cpu", "")
    assert device.choose_device("auto") == "cpu"
    assert "cannot load its libraries" in capsys.readouterr().err
    with pytest.raises(UserError, match="cannot load its libraries"):
        device.choose_device("gpu")


@pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="oneDNN is for x86 Linux")
@pytest.mark.parametrize("setting", [{}, {"TF_ENABLE_ONEDNN_OPTS": "0"}])
def test_onednn_runs_the_convolutions_unless_the_user_says_no(setting):
    script = (
        "from train.quiet_import import import_tensorflow; import_tensorflow(); import tensorflow as tf; "
        "tf.nn.conv2d(tf.ones([1, 8, 8, 8]), tf.ones([3, 3, 8, 8]), 1, 'SAME')"
    )
    variables = {name: x for name, x in os.environ.items() if "ONEDNN" not in name} | {"ONEDNN_VERBOSE": "1"} | setting
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=variables, text=True)
    assert ("convolution" in printed) == (not setting)
