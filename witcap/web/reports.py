"""Self-contained HTML: an article's review, and an evaluation's gallery."""

from collections.abc import Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING

import jinja2

from witcap.api.previews import preview
from witcap.check.claims import pieces
from witcap.figure import ImageRef
from witcap.wiki.loader import ImageLoader

if TYPE_CHECKING:
    from witcap.api.captioner import Caption
    from witcap.api.review import ArticleReview
    from witcap.evaluate.captions import CaptionScorer, Estimate


def article_report(review: "ArticleReview", loader: ImageLoader) -> str:
    pictures = [
        None if figure.error else preview(ImageRef(figure.image, figure.image), loader)
        for figure in review.figures
    ]
    cards = list(zip(review.figures, pictures, strict=True))
    return _render("article.html", title=review.title, review=review, cards=cards)


def gallery(
    title: str,
    scorer: "CaptionScorer",
    suggested: Sequence[Sequence["Caption"]],
    scores: Mapping[str, Mapping[str, "Estimate"]],
    loader: ImageLoader,
) -> str:
    cards = [
        (
            scorer.cider.score(captions[0].text if captions else "", case.references),
            case,
            captions,
            preview(case.figure.image, loader),
        )
        for case, captions in zip(scorer.cases, suggested, strict=True)
    ]
    cards.sort(key=lambda card: card[0])
    return _render("gallery.html", title=title, scores=scores, cards=cards)


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("witcap.web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["pieces"] = pieces
    style = resources.files("witcap.web").joinpath("static/style.css").read_text("utf-8")
    return environment.get_template(template).render(style=style, **values)
