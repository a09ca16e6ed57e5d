"""`witcap page`."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.commands import loading, options, terminal
from witcap.commands.caption import MARK_NOTE, show_captions
from witcap.errors import UsageError
from witcap.progress import notes

if TYPE_CHECKING:
    from witcap.api.review import ArticleReview


@click.command(
    epilog="Example: witcap page https://en.wikipedia.org/wiki/Eileen_Collins --html report.html"
)
@click.argument("source", metavar="ARTICLE")
@options.count
@options.as_json
@click.option("--html", type=options.PATH, metavar="OUT", help="Write a report with the pictures.")
@click.option("--templates", is_flag=True, help="Also list images that templates lay out.")
@options.caption_models
@options.matcher
def page(
    source: str,
    count: int,
    as_json: bool,
    html: Path | None,
    templates: bool,
    matcher: str,
    **models: Any,
) -> None:
    """Check every image of ARTICLE, a URL or saved Parsoid HTML, and suggest captions.

    Missing and doubtful captions come first.
    """
    from witcap.sources.read import Failures
    from witcap.wiki.links import read_article
    from witcap.wiki.loader import ImageLoader

    if as_json and html:
        raise UsageError("--json and --html are different formats; choose one")
    loader = ImageLoader(models["offline"])
    article = read_article(source, loader)
    with loading.output_file(html, source) if html else nullcontext() as report:
        captioner = loading.load_captioner(**models)
        ranker = loading.load_ranker(None, matcher, models["offline"], models["device"])
        captioner.loader = ranker.loader = loader  # one budget of connections
        from witcap.api.review import review_article
        from witcap.web.reports import article_report

        review = review_article(article, captioner, ranker, count=count, templates=templates)
        if report:
            report.write(article_report(review, loader))
    for note in review.notes:
        notes.warning("%s", note)
    if as_json:
        terminal.show_json(asdict(review))
    elif not html:
        _show(review)
    failures = Failures(sum(figure.error is not None for figure in review.figures))
    terminal.finish(f"{review.title} has {len(review.figures)} figures.", failures)


def _show(review: "ArticleReview") -> None:
    for figure in review.figures:
        fit = "" if figure.fit is None else f", fit {figure.fit:.0%}"
        terminal.show(
            f"[{figure.verdict}{fit}] {figure.file_name}, in {figure.section or 'the lead'}"
        )
        terminal.show(f"Now: {figure.caption or '(no caption)'}")
        if figure.error:
            terminal.show(f"Error: {figure.error}")
        show_captions(figure.captions)
        terminal.show()
    if any(caption.unsupported for figure in review.figures for caption in figure.captions):
        terminal.show(MARK_NOTE)
