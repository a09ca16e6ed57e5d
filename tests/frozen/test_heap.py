import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it tunes glibc alone")

START = """
import mmap, threading
from witcap.frozen import heap

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE >> 20
"""
PREPARING = """
start = resident()
heap.keep_freed_memory()
heap.prepare_memory(160)
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()
prepared = resident()
weights = [b"1" * (8 << 20) for _ in range(16)]
used = resident()
del weights
heap.give_back_holes()
print(prepared - start, used - prepared, resident() - start)
"""
NEW_SHAPES = """
import torch
from witcap.frozen.linear import frozen_linear

heap.keep_few_kernels()
layer = frozen_linear(torch.ones(64, 64), None, "float32")
for sizes in (range(1, 500), range(500, 1000)):
    for rows in sizes:
        layer(torch.ones(rows, 64))
    print(resident())
"""


def megabytes_printed_by(script):
    return map(int, subprocess.check_output([sys.executable, "-c", START + script]).split())


def test_prepared_memory_is_what_later_blocks_use_and_can_be_given_back():
    prepared, added, left = megabytes_printed_by(PREPARING)
    assert prepared > 150 and added < 20 and left < 20


def test_ever_new_shapes_do_not_fill_the_memory_with_kernels():
    halfway, at_the_end = megabytes_printed_by(NEW_SHAPES)
    assert at_the_end - halfway < 130
