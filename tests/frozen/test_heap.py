import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it tunes glibc alone")

SCRIPT = """
import mmap, threading
from witcap.frozen import heap

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE >> 20

start = resident()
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


def test_prepared_memory_is_what_later_blocks_use_and_can_be_given_back():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT])
    prepared, added, left = map(int, printed.split())
    assert prepared > 150 and added < 20 and left < 20
