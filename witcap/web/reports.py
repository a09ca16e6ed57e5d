"""Self-contained HTML: articles' reviews, and an evaluation's gallery."""

from collections.abc import Mapping, Sequence
from importlib import resources

import jinja2

from witcap.caption.suggestions import Caption
from witcap.check.claims import pieces
from witcap.evaluate.captions import CaptionScorer, Estimate
from witcap.figure import ImageRef
from witcap.images.loader import ImageLoader
from witcap.images.previews import preview
from witcap.review.reviews import ArticleReview, BadArticle, Review, tally, worst_first


def article_report(reviews: Sequence[Review], loader: ImageLoader) -> str:
    cards = [
        (review, f, None if f.error else preview(ImageRef(f.image, f.image), loader))
        for review, f in worst_first(reviews)
    ]
    read = [review for review in reviews if isinstance(review, ArticleReview)]
    return render(
        "article.html",
        title=read[0].title if len(read) == 1 else f"{len(read)} articles",
        tally=tally(reviews),
        read=read,
        failed=[review for review in reviews if isinstance(review, BadArticle)],
        cards=cards,
    )


def gallery(
    title: str,
    scorer: CaptionScorer,
    suggested: Sequence[Sequence[Caption]],
    scores: Mapping[str, Mapping[str, Estimate]],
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
    return render("gallery.html", title=title, scores=scores, cards=cards)


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("witcap.web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["pieces"] = pieces
    style = resources.files("witcap.web").joinpath("static/style.css").read_text("utf-8")
    return environment.get_template(template).render(style=style, **values)
