"""`witcap page`."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.batch.output import writing
from witcap.commands import batches, loading, options, page_output, terminal
from witcap.errors import UsageError, WitcapError
from witcap.progress import notes
from witcap.review.reviews import ALT_NOTE, ArticleReview, BadArticle, Review, tally, worst_first
from witcap.sources.read import Failures

if TYPE_CHECKING:
    from witcap.wiki.client.work_list import WorkList


@click.command(epilog="Example: witcap page Category:Lighthouses_in_Norway --output review.xlsx")
@click.argument("names", metavar="ARTICLE...", nargs=-1)
@click.option(
    "--list",
    "listing",
    metavar="FILE",
    help="Also take the articles of a list, or of a PetScan or PagePile link.",
)
@options.depth
@options.home
@options.count
@options.as_json
@options.output("Write a sheet (.csv, .tsv, .xlsx, .ods), a report (.html) or JSON. It resumes.")
@options.output("Write a report with the pictures.", "--html")
@click.option("--check-only", is_flag=True, help="Suggest no captions.")
@click.option("--templates", is_flag=True, help="Also list images that templates lay out.")
@click.option("--suggest-alt", is_flag=True, help="Also suggest alt text where there is none.")
@options.caption_models
@options.matcher
def page(
    names: tuple[str, ...],
    listing: str | None,
    depth: int,
    language: str,
    wiki: str,
    count: int,
    as_json: bool,
    output: Path | None,
    html: Path | None,
    check_only: bool,
    templates: bool,
    suggest_alt: bool,
    matcher: str,
    **models: Any,
) -> None:
    """Check every image of each ARTICLE, and suggest captions. The worst come first.

    An ARTICLE is a link, a title, Category:NAME, or a saved .html or .wiki file.
    """
    from witcap.wiki.client.cached import Client
    from witcap.wiki.client.fetch import Fetcher
    from witcap.wiki.client.pages import Home
    from witcap.wiki.client.work_list import WorkList
    from witcap.wiki.read.reading import read_article

    if not names and not listing:
        raise UsageError("give an ARTICLE, Category:NAME or --list FILE")
    if sum(map(bool, (as_json, html, output))) > 1:
        raise UsageError("--json, --html and --output are different formats; choose one")
    if check_only and suggest_alt:
        raise UsageError("--check-only suggests nothing; leave out that or --suggest-alt")
    if output:
        page_output.check_format(output)
    home, target = Home(language, wiki or ""), html or output
    client = Client(models["offline"], Fetcher(is_unattended=bool(target)), is_live=True)
    sources = _sources(WorkList(client, home, depth), names, listing)
    read = lru_cache(1)(lambda source: read_article(source, client, home, fresh=True))
    if len(sources) == 1:  # its fault is then the command's, and needs no model to find
        read(sources[0])
    inputs = [*sources, listing, matcher, *batches.model_files(models)]
    with (
        batches.resuming(target, unfinished := Failures()) as journal,
        writing(target, inputs) if target else nullcontext() as file,
    ):
        captioner = None if check_only else loading.load_captioner(**models)
        ranker = loading.load_ranker(None, matcher, models["offline"], models["device"])
        from witcap.api.captioner import Describer
        from witcap.api.checker import Checker
        from witcap.review.articles import review_all
        from witcap.review.reviewer import Reviewer

        ranker.client = client  # one budget of connections
        if captioner:
            captioner.client = client
        checker = Checker(
            ranker.embedder, models["entailment"], device=models["device"], client=client
        )
        describer = Describer.beside(captioner) if captioner and suggest_alt else None
        reviewer = Reviewer(ranker, checker, captioner, describer, count, templates)
        results = review_all(sources, read, reviewer, home, journal)
        reviews = _told(results, len(sources) > 1, as_json, is_shown=not target)
        unfinished.count = sum(isinstance(r, BadArticle) or not r.complete for r in reviews)
        if file and target:
            page_output.write(file, target, reviews, client.images, is_html=bool(html))
    _finish(reviews, target)


def _sources(work: "WorkList", names: Sequence[str], listing: str | None) -> list[str]:
    sources = work.articles([*names, *(work.listed(listing) if listing else ())])
    for note in work.notes:
        notes.warning("%s", note)
    if not sources:
        raise WitcapError(f"{listing or names[0]}: it lists no articles; check it, or try --depth")
    return sources


def _told(results: Iterable[Review], are_many: bool, as_json: bool, is_shown: bool) -> list[Review]:
    """Each is shown as soon as it is done."""
    reviews = []
    for review in results:
        if isinstance(review, BadArticle):
            notes.warning("%s", review.error)
        else:
            for note in review.notes:
                if not (are_many and note.startswith(ALT_NOTE)):  # the summary counts those
                    notes.warning("%s%s", f"{review.title}: " * are_many, note)
        if as_json:
            terminal.show_json(asdict(review))
        elif is_shown and not isinstance(review, BadArticle):
            page_output.show(review, are_many)
        reviews.append(review)
    return reviews


def _finish(reviews: Sequence[Review], target: Path | None) -> None:
    read = [review for review in reviews if isinstance(review, ArticleReview)]
    for rule in dict.fromkeys(review.rule for review in read if review.forbids_generated):
        if rule and target:
            notes.warning("%s", rule)
    failed = len(reviews) - len(read) + sum(bool(f.error) for _, f in worst_first(reviews))
    subject = (
        f"{read[0].title} has" if len(reviews) == len(read) == 1 else f"{len(read)} articles have"
    )
    written = f" Wrote {target}." if target else ""
    terminal.finish(f"{subject} {tally(reviews)}.{written}", Failures(failed))
