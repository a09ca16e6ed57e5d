"""Reviews of many articles, with a journal that lets a stopped run go on."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from witcap.api.batch import captioner_key
from witcap.api.reviewer import Reviewer
from witcap.api.reviews import ArticleReview, BadArticle, Review
from witcap.errors import WitcapError
from witcap.figure import is_url
from witcap.progress import notes, track
from witcap.store.files import fingerprint
from witcap.store.journal import Journal
from witcap.version import code_digest
from witcap.wiki.read.article import Article

# After this long, an article that was reviewed may well have changed.
_KEPT_SECONDS = 2 * 24 * 3600
_REVIEW = TypeAdapter(ArticleReview)


def review_all(
    sources: Sequence[str],
    read: Callable[[str], Article],
    reviewer: Reviewer,
    journal: Path | None = None,
    settings: object = None,
) -> Iterator[Review]:
    """In order. One that `journal` holds, from the same `settings`, costs no request."""
    captioner = reviewer.captioner and captioner_key(reviewer.captioner, reviewer.count, ())
    run = code_digest(), settings, captioner, bool(reviewer.describer), reviewer.templates
    seen, resumed = set(), 0
    with closing(Journal(journal)) as results:
        for source in track(sources, "Articles") if len(sources) > 1 else sources:
            is_saved = not is_url(source) and Path(source).is_file()
            key = run, source, fingerprint(Path(source)) if is_saved else ""
            if review := _recent(results.get(key)):
                resumed += 1
            else:
                try:
                    article = read(source)
                except WitcapError as error:
                    yield BadArticle(source, str(error))
                    continue
                review = reviewer.review(article)
                if review.complete:
                    results.put(key, json.dumps([time.time(), asdict(review)]))
            if not is_saved and (review.url, review.revision) in seen:
                notes.warning("%s leads to %s, which is listed already.", source, review.title)
            else:
                seen.add((review.url, review.revision))
                yield review
    if resumed:
        notes.info("Took %d of the articles from an earlier run.", resumed)


def _recent(saved: str | None) -> ArticleReview | None:
    made, review = json.loads(saved) if saved else (0, None)
    return _REVIEW.validate_python(review) if time.time() - made < _KEPT_SECONDS else None
