"""Reviews of many articles."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from witcap.batch import jobs
from witcap.batch.journal import Resume
from witcap.batch.runner import Job, each, run
from witcap.figure import BadRow, ImageRef, is_url
from witcap.progress import notes, track
from witcap.review.reviewer import Reviewer
from witcap.review.reviews import ArticleReview, BadArticle, Review
from witcap.store.files import fingerprint
from witcap.wiki.client.pages import Home
from witcap.wiki.read.article import Article

# After this long, an article that was reviewed may well have changed.
_KEPT_SECONDS = 2 * 24 * 3600


def review_all(
    sources: Sequence[str],
    read: Callable[[str], Article],
    reviewer: Reviewer,
    home: Home,
    journal: Path | None = None,
) -> Iterator[Review]:
    """In order. One that `journal` holds costs no request."""
    captioning = reviewer.captioner and jobs.captioning(reviewer.captioner, reviewer.count).resume
    models = reviewer.ranker.key, reviewer.checker.key, captioning and captioning.settings
    settings = models, bool(reviewer.describer), reviewer.templates, home
    job = Job(
        "Articles",
        each(lambda source: reviewer.review(read(source))),
        image_of=lambda source: ImageRef(source, source),
        resume=Resume(ArticleReview, settings, _identity, lambda r: r.complete, _KEPT_SECONDS),
    )
    seen, reviews = set(), run(job, sources, journal)
    if len(sources) > 1:
        reviews = track(reviews, job.doing, len(sources))
    for source, review in zip(sources, reviews, strict=True):
        if isinstance(review, BadRow):
            yield BadArticle(source, review.error)
        elif is_url(source) and (review.url, review.revision) in seen:
            notes.warning("%s leads to %s, which is listed already.", source, review.title)
        else:
            seen.add((review.url, review.revision))
            yield review


def _identity(source: str) -> tuple[str, str]:
    is_saved = not is_url(source) and Path(source).is_file()
    return source, fingerprint(Path(source)) if is_saved else ""
