"""Reviews of many articles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from witcap.batch import jobs
from witcap.batch.journal import Resume
from witcap.batch.runner import Job, each, run
from witcap.errors import FetchError
from witcap.figure import BadRow, ImageRef, is_url
from witcap.progress import notes, track
from witcap.review.reviewer import Reviewer
from witcap.review.reviews import ArticleReview, BadArticle, Review
from witcap.store.files import fingerprint
from witcap.wiki.client.cached import Client
from witcap.wiki.client.pages import Home, PageLink
from witcap.wiki.client.revisions import newest_numbers
from witcap.wiki.read.article import Article

# After this long, an article's files or templates may well have changed.
_KEPT_SECONDS = 2 * 24 * 3600


def review_all(
    sources: Sequence[str],
    read: Callable[[str], Article],
    reviewer: Reviewer,
    home: Home,
    journal: Path | None = None,
) -> Iterator[Review]:
    """In order. One that `journal` holds is reviewed again only if it has been edited."""
    captioning = reviewer.captioner and jobs.captioning(reviewer.captioner, reviewer.count).resume
    models = reviewer.ranker.key, reviewer.checker.key, captioning and captioning.settings
    settings = models, bool(reviewer.describer), reviewer.templates, home
    versions = _versions(sources, reviewer.ranker.client) if journal else {}

    def identity(source: str) -> object:
        return source, versions.get(source)

    job = Job(
        "Articles",
        each(lambda source: reviewer.review(read(source))),
        image_of=lambda source: ImageRef(source, source),
        resume=Resume(ArticleReview, settings, identity, lambda r: r.complete, _KEPT_SECONDS),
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


def _versions(sources: Sequence[str], client: Client) -> dict[str, object]:
    """What changes when a source does. Its own review tells of any fault in finding that out."""
    versions: dict[str, object] = {}
    titles: dict[str, dict[str, str]] = {}  # by wiki and source
    for source in sources:
        with suppress(FetchError, OSError):
            if not is_url(source):
                versions[source] = fingerprint(Path(source))
            elif (link := PageLink.of(source, client)) and not link.revision:
                titles.setdefault(link.wiki, {})[source] = link.title
    for wiki, own in titles.items():
        with suppress(FetchError):
            numbers = newest_numbers(wiki, own.values(), client)
            versions |= {source: numbers.get(title) for source, title in own.items()}
    return versions
