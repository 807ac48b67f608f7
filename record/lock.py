"""A lock between processes, on any machines, that ends with its holder however that ends."""

import errno
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from errors import UserError
from record.files import naming_failures

LEASE_SECONDS = 30.0
NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def exclusive(path: Path, wait: bool = False) -> Iterator[threading.Event]:
    """Yields an event that is set if the lock is lost, which happens only to a holder that stood still for long.

    A filesystem without flock, as on many clusters, gets a lease: the holder renews it, and it lapses otherwise.
    """
    lost = threading.Event()
    lock: filelock.BaseFileLock = filelock.FileLock(path, fallback_to_soft=False)
    with naming_failures(path.parent):
        try:
            try:
                lock.acquire(blocking=wait)
            except OSError as error:
                if error.errno not in NO_FLOCK:
                    raise
                lease = path.with_name(f"{path.name}.lease")
                if lease.exists():
                    print(f"Waiting {LEASE_SECONDS:.0f} s to see whether {lease} still has a holder", file=sys.stderr)
                lock = filelock.SoftFileLease(lease, lease_duration=LEASE_SECONDS, on_compromise=lambda _: lost.set())
                lock.acquire(timeout=-1 if wait else 1.2 * LEASE_SECONDS)
        except filelock.Timeout:
            raise UserError(f"another trainer is using {path.parent}") from None
    try:
        yield lost
    finally:
        lock.release()
