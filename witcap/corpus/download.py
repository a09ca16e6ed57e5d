"""Downloading a corpus's images into the cache, with each one's state kept in the corpus."""

import hashlib
import heapq
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from witcap.corpus.figures import Corpus
from witcap.errors import FetchError, ImageError
from witcap.progress import progress
from witcap.sources.read import Failures
from witcap.store.caches import IMAGES
from witcap.store.files import sole_writer
from witcap.wiki.client.cached import Client, cache_path
from witcap.wiki.client.fetch import CONNECTIONS

PENDING, DONE, RETRY, FAILED = "pending", "done", "retry", "failed"
_PAGE = 500


def download_images(
    corpus: Corpus, failures: Failures, retry_failed: bool = False, limit: int | None = None
) -> None:
    """Fetch whatever is still missing. `retry` rows failed for a reason that may pass.

    `limit` keeps to a random sample of the images, which is the same one every time.
    """
    folder = IMAGES.folder()
    # Wikimedia's limits are for all of a user's processes together.
    with sole_writer(folder, folder / ".lock"):
        for leftover in folder.glob("*/.*.part"):  # from a run that was killed
            leftover.unlink(missing_ok=True)
        _plan(corpus, retry_failed)
        client = Client()
        # More workers than connections, so that one that is decoding or backing off holds none up.
        workers = 2 * CONNECTIONS
        pool = ThreadPoolExecutor(workers)
        running: dict[Future[None], str] = {}
        chosen = _sample(corpus, limit) if limit else None

        def pending() -> Iterator[str]:
            return (url for url in _urls(corpus, PENDING) if chosen is None or url in chosen)

        try:
            with progress("Downloading", sum(1 for _ in pending())) as advance:

                def record_finished() -> None:
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        _record(corpus, running.pop(future), future, failures)
                        advance(1)

                for url in pending():
                    # Two spellings of one file share a cache entry, and must not both fetch it.
                    while len(running) >= workers or cache_path(url) in map(
                        cache_path, running.values()
                    ):
                        record_finished()
                    running[pool.submit(client.keep, url)] = url
                while running:
                    record_finished()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _plan(corpus: Corpus, retry_failed: bool) -> None:
    with corpus.db.conn as db:
        db.execute(
            """insert or ignore into downloads select location, ?, '' from figures
               where (location like 'http://%' or location like 'https://%' or location like '//%')
               and location not in (select location from pixels)""",
            [PENDING],
        )
        again = (RETRY, FAILED if retry_failed else RETRY)
        db.execute("update downloads set state = ? where state in (?, ?)", [PENDING, *again])
        for url in _urls(corpus, DONE):
            if not cache_path(url).exists():  # the cache was cleared, or the corpus has moved
                db.execute("update downloads set state = ? where url = ?", [PENDING, url])


def _sample(corpus: Corpus, count: int) -> set[str]:
    urls = (url for (url,) in corpus.db.execute("select url from downloads"))
    return set(heapq.nsmallest(count, urls, key=lambda url: hashlib.sha256(url.encode()).digest()))


def _urls(corpus: Corpus, state: str) -> Iterator[str]:
    query = "select rowid, url from downloads where state = ? and rowid > ? order by rowid limit ?"
    last = 0
    while page := corpus.db.execute(query, [state, last, _PAGE]).fetchall():
        last = page[-1][0]
        yield from (url for _, url in page)


def _record(corpus: Corpus, url: str, future: Future[None], failures: Failures) -> None:
    state, cause = DONE, ""
    try:
        future.result()
    except ImageError as error:
        state = RETRY if isinstance(error, FetchError) and error.passing else FAILED
        cause = str(error)
        failures.add(error)
    with corpus.db.conn as db:
        db.execute("update downloads set state = ?, error = ? where url = ?", [state, cause, url])
