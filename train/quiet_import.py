"""Loads TensorFlow with its fast kernels, without its start-up noise, and in half the usual time."""

import gc
import importlib
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


def import_tensorflow() -> None:
    """Set TF_CPP_MIN_LOG_LEVEL=0 to see what it has to say."""
    is_quiet = os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3"
    if "tensorflow" in sys.modules:
        return
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        # TensorFlow leaves oneDNN off on processors that have only AVX2, where it is faster too.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    with garbage_collection_paused(), ExitStack() as restore:
        if "TF_USE_LEGACY_KERAS" not in os.environ:
            # This skips the import of Keras, which nothing here uses. A user's tf.keras still loads it on demand.
            os.environ["TF_USE_LEGACY_KERAS"] = "1"
            restore.callback(os.environ.pop, "TF_USE_LEGACY_KERAS")
        if is_quiet:  # its C++ side writes some lines to the descriptor before it reads the level
            restore.callback(os.close, stderr := os.dup(2))
            restore.callback(os.dup2, stderr, 2)
            os.dup2(restore.enter_context(open(os.devnull, "wb")).fileno(), 2)  # noqa: PTH123
        tensorflow = importlib.import_module("tensorflow")
        if is_quiet:
            tensorflow.get_logger().setLevel("ERROR")


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Imports and graphs make millions of objects that last, which the collector would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
