"""`witcap page`."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.commands import loading, options, terminal, verdicts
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
@click.option("--suggest-alt", is_flag=True, help="Also suggest alt text where there is none.")
@options.caption_models
@options.matcher
@options.entailment
def page(
    source: str,
    count: int,
    as_json: bool,
    html: Path | None,
    templates: bool,
    suggest_alt: bool,
    matcher: str,
    entailment: str,
    **models: Any,
) -> None:
    """Check every image of ARTICLE, a URL or saved Parsoid HTML, and suggest captions.

    Captions that conflict with the evidence come first, then missing and doubtful ones.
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
        from witcap.api.checker import Checker
        from witcap.api.describer import Describer
        from witcap.api.review import review_article
        from witcap.web.reports import article_report

        checker = Checker(ranker.embedder, entailment, device=models["device"], loader=loader)
        review = review_article(
            article,
            captioner,
            ranker,
            checker=checker,
            describer=Describer.beside(captioner) if suggest_alt else None,
            count=count,
            templates=templates,
        )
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
        terminal.show(f"Now: {verdicts.marked(figure.caption, figure.claims) or '(no caption)'}")
        if figure.swapped_with:
            terminal.show(f"It may have been swapped with that of {figure.swapped_with}.")
        conflicts = (claim for claim in figure.claims if claim.status == "conflict")
        verdicts.show_claims(conflicts, figure.style)
        if figure.error:
            terminal.show(f"Error: {figure.error}")
        verdicts.show_captions(figure.captions)
        if figure.lacks_alt:
            terminal.show("It has no alt text of its own." + " Suggestions:" * bool(figure.alts))
        verdicts.show_alts(figure.alts)
        terminal.show()
    claims = [claim for figure in review.figures for claim in figure.claims]
    claims += [claim for f in review.figures for caption in f.captions for claim in caption.claims]
    if any(claim.status != "supported" for claim in claims):
        terminal.show(verdicts.MARK_NOTE)
