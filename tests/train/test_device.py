import pytest

from errors import UserError
from train import device


def test_a_gpu_that_tensorflow_cannot_use_is_mentioned(monkeypatch, capsys):
    monkeypatch.setattr(device.tf.config, "list_physical_devices", lambda _: [])
    monkeypatch.setattr(device, "nvidia_gpu_count", lambda: 1)
    assert (device.choose_device("cpu"), capsys.readouterr().err) == ("cpu", "")
    assert device.choose_device("auto") == "cpu"
    assert "cannot load its libraries" in capsys.readouterr().err
    with pytest.raises(UserError, match="cannot load its libraries"):
        device.choose_device("gpu")
