from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np

from witcap.frozen.cache import FeatureCache

OPENERS = 4


def test_many_can_open_a_new_cache_at_once_and_lose_nothing(tmp_path):
    together = Barrier(OPENERS)

    def open_and_put(path, digest):
        together.wait()
        FeatureCache(path).put("encoder", {digest: np.ones(2)})

    digests = [str(number) for number in range(OPENERS)]
    with ThreadPoolExecutor(OPENERS) as pool:
        for attempt in range(50):
            path = tmp_path / f"{attempt}.db"
            list(pool.map(open_and_put, [path] * OPENERS, digests))
            assert list(FeatureCache(path).get("encoder", digests)) == digests
