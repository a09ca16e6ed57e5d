"""The server's work on articles: listing and reviewing them, and preparing an editor's edit."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from witcap.api.captioner import Describer
from witcap.check.claims import pieces
from witcap.errors import ImageError, UsageError, WitcapError
from witcap.figure import Figure, ImageRef, is_url
from witcap.images.previews import preview
from witcap.review.article_figures import ArticleFigures
from witcap.review.editing import Editable
from witcap.review.reviewer import Reviewer
from witcap.review.reviews import FigureReview
from witcap.review.sheet import Chosen
from witcap.web import requests, responses
from witcap.web.access import Access
from witcap.wiki import addresses
from witcap.wiki.client.pages import Home
from witcap.wiki.client.work_list import WorkList
from witcap.wiki.edit.changes import diff
from witcap.wiki.edit.targets import Change
from witcap.wiki.read.article import Article
from witcap.wiki.read.reading import read_article

_KEPT_ARTICLES = 16
_LIST_LINK = re.compile(r"[?&]psid=|pagepile", re.I)


class Articles:
    def __init__(self, reviewer: Reviewer, describer: Callable[[], Describer], access: Access):
        self._reviewer, self._describer, self._access = reviewer, describer, access
        self._client = reviewer.ranker.client
        self._kept: dict[tuple[str, str], Article] = {}  # by address and revision
        self._keeping = threading.Lock()

    def articles(self, request: requests.ArticlesRequest) -> responses.ArticlesResponse:
        """List the articles of titles, categories and lists."""
        home = Home(request.language)
        work, links = WorkList(self._client, home, request.depth), []
        for line in filter(None, map(str.strip, request.articles)):
            is_a_list = is_url(line) and _LIST_LINK.search(line)
            for name in work.listed(self._access.checked(line)) if is_a_list else [line]:
                # What isn't a link is a title here, and never a path.
                link = name if is_url(name) else addresses.page_url(home.wiki, name)
                links.append(self._access.checked(link))
        if not (found := work.articles(links)):
            raise UsageError(" ".join(["There are no articles there.", *work.notes]))
        return responses.ArticlesResponse(found, work.notes)

    def page(self, request: requests.PageRequest) -> responses.PageResponse:
        """Check an article's captions, and suggest others."""
        reviewer = replace(
            self._reviewer,
            captioner=None if request.check_only else self._reviewer.captioner,
            describer=self._describer() if request.suggest_alt else None,
            count=request.n,
            templates=request.templates,
        )
        part = slice(request.offset, request.limit and request.offset + request.limit)
        review = reviewer.review(self._read(request), part)
        figures = [self._with_preview(figure) for figure in review.figures]
        fields: dict[str, Any] = vars(review) | {"figures": figures}
        return responses.PageResponse(**fields)

    def check_figure(self, request: requests.FigureCheckRequest) -> responses.CheckResponse:
        """Check a new caption for one of an article's figures."""
        figures = ArticleFigures(self._read(request), self._client, templates=True)
        _figure_at(figures.plain, request.position)
        figure = figures.described(request.position - 1)
        figure = replace(figure, caption=request.caption, alt_text=request.alt)
        try:
            self._client.images.load(figure.image)
        except ImageError:  # which its review has told of
            figure = replace(figure, image=None)
        with self._reviewer.turn:
            result = self._reviewer.checker.check_figure(replace(figure, notes=(*figures.notes,)))
        return responses.CheckResponse.of(result, figure.context, None)

    def edit(self, request: requests.EditRequest) -> responses.EditResponse:
        """Prepare the form that opens the wiki's “Show changes”. Nothing is saved."""
        article = self._read(request)
        rows = []
        for choice in request.choices:
            figure = _figure_at(article.figures + article.in_templates, choice.position)
            name, seen = figure.context.file_name, (figure.caption, figure.alt_text)
            change = Change(name, choice.caption, choice.alt, figure.use, *seen)
            rows.append(Chosen(change, revision=article.revision))
        page = Editable.read(article.url, self._client)
        result = page.edited(rows, self._client)
        if not result.made or not page.revision:
            raise WitcapError(" ".join(result.errors or result.notes) or "Nothing would change.")
        form = page.revision.show_changes(result.text, _summary(result.made, request.choices))
        changes = diff(page.text, result.text, page.title)
        return responses.EditResponse(form.url, form.fields, changes, result.notes, result.errors)

    def _read(self, request: requests.ArticleRequest) -> Article:
        """Requests that name a revision all see one text, however the page changes."""
        url = self._access.checked(request.article)
        if kept := self._kept.get((url, request.revision)):
            return kept
        if request.revision:
            pinned = f"{addresses.origin(url)}/w/index.php?oldid={request.revision}"
            article = replace(read_article(pinned, self._client), notes=())
        else:
            article = read_article(url, self._client)
        with self._keeping:
            if article.revision:
                self._kept[article.url, article.revision] = article
            if len(self._kept) > _KEPT_ARTICLES:
                del self._kept[next(iter(self._kept))]
        return article

    def _with_preview(self, figure: FigureReview) -> responses.FigureWithPreview:
        with_wikitext, name = responses.CaptionWithWikitext.of, figure.file_name
        fields: dict[str, Any] = vars(figure) | {
            "captions": [with_wikitext(caption, name) for caption in figure.captions],
            "alts": [with_wikitext(alt, name, figure.caption) for alt in figure.alts],
            "marks": list(pieces(figure.caption, figure.claims)),
        }
        if not figure.error:
            fields["preview"] = preview(ImageRef(figure.image, figure.image), self._client.images)
        return responses.FigureWithPreview(**fields)


def _figure_at(figures: list[Figure], position: int) -> Figure:
    if position > len(figures):
        raise UsageError(f"the article has no figure {position}; check it again")
    return figures[position - 1]


def _summary(made: list[Change], choices: list[requests.Choice]) -> str:
    """A caption from another page must be credited."""
    kinds = ["Caption"] * any(change.chosen_caption for change in made)
    kinds += ["alt text"] * any(change.chosen_alt for change in made)
    subject = made[0].file_name.replace("_", " ") if len(made) == 1 else f"{len(made)} images"
    credits = dict.fromkeys(choice.copied_from for choice in choices if choice.copied_from)
    summary = f"{' and '.join(kinds).capitalize()} of {subject}"
    return f"{summary}; wording from {', '.join(credits)}" if credits else summary
