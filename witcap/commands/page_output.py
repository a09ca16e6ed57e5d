"""Articles' reviews in the terminal, or as a sheet, a report or JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import IO, TYPE_CHECKING

from witcap.batch import results
from witcap.commands import terminal, verdicts
from witcap.review.reviews import THE_REST, ArticleReview, FigureReview, Review
from witcap.store.table_writing import write_table

if TYPE_CHECKING:
    from witcap.images.loader import ImageLoader

_REPORTS = (".html", ".htm")


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _REPORTS:
        results.check_format(path)


def write(
    file: IO[bytes], path: Path, reviews: Sequence[Review], loader: "ImageLoader", is_html: bool
) -> None:
    from witcap.review.sheet import sheet_rows
    from witcap.web.reports import article_report

    if is_html or path.suffix.lower() in _REPORTS:
        file.write(article_report(reviews, loader).encode())
    elif results.is_table(path):
        write_table(file, path, sheet_rows(reviews))
    else:
        results.write_records(file, path, [asdict(review) for review in reviews])


def show(review: ArticleReview, with_title: bool) -> None:
    if with_title:
        terminal.show(f"== {review.title} ==")
    for figure in review.figures:
        _show_figure(figure)
        terminal.show()
    claims = [claim for figure in review.figures for claim in figure.claims]
    claims += [claim for f in review.figures for caption in f.captions for claim in caption.claims]
    if any(claim.status != "supported" for claim in claims):
        terminal.show(verdicts.MARK_NOTE)
    if review.forbids_generated and any(f.captions or f.alts for f in review.figures):
        terminal.show(review.rule)


def _show_figure(figure: FigureReview) -> None:
    terminal.show(f"[{figure.label}] {figure.file_name}, in {figure.section or 'the lead'}")
    terminal.show(f"Now: {verdicts.marked(figure.caption, figure.claims) or '(no caption)'}")
    if figure.to_check:
        terminal.show(figure.to_check)
    if figure.description and figure.urgency < THE_REST:
        terminal.show(f"The file's description: {figure.description}")
    conflicts = [claim for claim in figure.claims if claim.status == "conflict"]
    verdicts.show_claims(conflicts[1:], figure.style)  # the first is told of above
    if figure.error:
        terminal.show(f"Error: {figure.error}")
    for existing in figure.existing:
        terminal.show(f"In {existing.page_title}: {existing.text}")
    verdicts.show_captions(figure.captions)
    if figure.lacks_alt:
        terminal.show("It has no alt text of its own." + " Suggestions:" * bool(figure.alts))
    verdicts.show_alts(figure.alts)
