import fcntl
import os
import socket

import pytest

from errors import UserError
from record import lock


@pytest.fixture(params=lock.NO_FLOCK)
def without_flock(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.5)


def test_without_flock_a_live_holder_keeps_others_out_and_a_lost_host_does_not(without_flock, tmp_path):
    path, lease = tmp_path / ".lock", tmp_path / ".lock.lease"
    with lock.exclusive(path):
        left_behind = lease.read_text().replace(socket.gethostname(), "a-host-that-is-gone")
        with pytest.raises(UserError, match="another trainer is using"), lock.exclusive(path):
            pass
    assert "a-host-that-is-gone" in left_behind
    lease.write_text(left_behind)
    with lock.exclusive(path) as lost:
        assert not lost.is_set()
        lease.unlink()
        assert lost.wait(60)
