import os
import platform
import re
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


LONE_PICTURES = """
from train.quiet_import import import_tensorflow

import_tensorflow()
import numpy as np
import tensorflow.compat.v1 as tf

from model.convolutions import conv_relu, transposed_conv
from model.layers import conv
from model.weights import Weights
from train.runtime import Runtime


def build(x):
    weights, kernel, bias = Weights(runtime.store, tf.float32), tf.random.normal([4, 4, 8, 8]), tf.random.normal([8])
    y = conv(weights, "plain", transposed_conv(conv_relu(x, kernel, bias), kernel, bias), 8, 3)
    return y, tf.gradients(y * y, kernel)


runtime = Runtime("cpu", "float32", 0)
for count in (1, None):
    runtime.function(build, tf.TensorSpec([count, 12, 12, 8]))(np.ones([1, 12, 12, 8], np.float32))
"""


@pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="oneDNN is for x86 Linux")
def test_on_avx2_a_lone_picture_gets_onednns_fast_convolutions():
    variables = {name: x for name, x in os.environ.items() if "ONEDNN" not in name}
    variables |= {"ONEDNN_VERBOSE": "1", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", LONE_PICTURES], cwd=ROOT, env=variables, text=True)
    kernels = re.findall(r",convolution,([^,]+),", printed)
    assert kernels
    assert [name for name in kernels if name.startswith("ref")] == []
