"""Loads TensorFlow without its start-up noise."""

import importlib
import os
import sys


def import_tensorflow() -> None:
    """Set TF_CPP_MIN_LOG_LEVEL=0 to see what it has to say."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "3" or "tensorflow" in sys.modules:
        return
    # Its C++ side writes some lines to the descriptor before it reads that variable.
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        importlib.import_module("tensorflow").get_logger().setLevel("ERROR")
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
