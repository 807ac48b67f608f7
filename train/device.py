"""Settles what `auto` means for --device and --precision on this machine."""

import ctypes
import os
import platform
import sys

import llvmlite.binding
import tensorflow.compat.v1 as tf

from errors import UserError

LIBRARIES_MISSING = (
    "this machine has an NVIDIA GPU, but TensorFlow cannot load its libraries (pip install 'tensorflow[and-cuda]'; "
    "TF_CPP_MIN_LOG_LEVEL=0 shows what is missing)"
)


def choose_device(device: str) -> str:
    """Returns cpu or gpu."""
    if device != "cpu" and tf.config.list_physical_devices("GPU"):
        return "gpu"
    if device == "gpu":
        raise UserError(f"--device=gpu, but {LIBRARIES_MISSING if nvidia_gpu_count() else 'TensorFlow sees no GPU'}")
    if device == "auto" and nvidia_gpu_count():
        print(f"warning: {LIBRARIES_MISSING}; using the CPU", file=sys.stderr)
    return "cpu"


def choose_precision(precision: str, device: str) -> str:
    if precision != "auto":
        return precision
    return "bfloat16" if device == "cpu" and has_native_bfloat16() else "float32"


def nvidia_gpu_count() -> int:
    """Asks the driver, which needs none of the libraries that TensorFlow does."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    driver.cuInit(0)
    driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value


def has_native_bfloat16() -> bool:
    """Only oneDNN's kernels use the instructions, and only on Linux are they on by default."""
    if platform.system() != "Linux" or os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0":
        return False
    return bool(llvmlite.binding.get_host_cpu_features().get("avx512bf16"))
