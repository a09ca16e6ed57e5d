"""Settings of the whole process, which a command may choose and a library may not."""

import atexit
import ctypes
import gc
import os
import platform
import sys

# glibc's M_MMAP_THRESHOLD, M_TRIM_THRESHOLD and M_ARENA_MAX.
_KEEP_FREED_MEMORY = {-3: 32 << 20, -1: 400 << 20, -8: 1}


def tune() -> None:
    """Before NumPy or torch is imported."""
    # Importing torch makes a million lasting objects. Sweeping them costs a second, twice.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # NumPy's products are small here, and its idle threads would spin on torch's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Nor may torch's spin for long: ONNX Runtime needs the cores next, or another program does.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    # glibc would give each large tensor back, and faulting the next one in is slow.
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for setting in _KEEP_FREED_MEMORY.items():
            ctypes.CDLL(None).mallopt(*setting)


def admit_large_images() -> None:
    """Pillow's guard would refuse sizes that witcap accepts. `decode` has a limit of its own."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
