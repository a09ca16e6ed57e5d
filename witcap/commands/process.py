"""Settings of the whole process, which a command may choose and a library may not."""

import atexit
import gc
import os
import sys

from witcap.frozen.heap import keep_freed_memory


def tune() -> None:
    """Before NumPy or torch is imported."""
    # Importing torch makes a million lasting objects. Sweeping them costs a second, twice.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # NumPy's products are small here, and its idle threads would spin on torch's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # A model's thread needs the interpreter between operators, and would wait 5 ms each time.
    sys.setswitchinterval(0.0005)
    keep_freed_memory()


def admit_large_images() -> None:
    """Pillow's guard would refuse sizes that witcap accepts. `decode` has a limit of its own."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
