"""The server's work on articles: listing and reviewing them, and preparing an editor's edit."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from witcap.api.captioner import Describer
from witcap.check.claims import pieces
from witcap.errors import FetchError, ImageError, UsageError, WitcapError
from witcap.figure import ImageRef, is_url
from witcap.images.previews import preview
from witcap.review.article_figures import ArticleFigures
from witcap.review.editing import Editable, summary
from witcap.review.links import Link
from witcap.review.reviewer import Reviewer
from witcap.review.reviews import FigureReview
from witcap.review.sheet import Chosen
from witcap.web import requests, responses
from witcap.web.access import Access
from witcap.wiki import addresses
from witcap.wiki.client.pages import Home
from witcap.wiki.client.work_list import WorkList
from witcap.wiki.dialect import Dialect
from witcap.wiki.edit.changes import diff
from witcap.wiki.edit.targets import Change
from witcap.wiki.read.article import Article
from witcap.wiki.read.plain import Renderer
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
        """Check a new caption for one of an article's figures, and say what the edit would lose."""
        article = self._read(request)
        figures = ArticleFigures(article, self._client, templates=True)
        choice = requests.Choice(**request.model_dump(exclude={"article", "revision"}))
        warnings = self._warnings(article, _chosen(article, choice))
        figure = figures.described(request.position - 1)
        caption = _shown(request.caption, article) if request.wikitext else request.caption
        figure = replace(figure, caption=caption, alt_text=request.alt)
        try:
            self._client.images.load(figure.image)
        except ImageError:  # which its review has told of
            figure = replace(figure, image=None)
        with self._reviewer.turn:
            figure = replace(figure, notes=(*warnings, *figures.notes))
            result = self._reviewer.checker.check_figure(figure)
        return responses.CheckResponse.of(result, figure.context, None)

    def edit(self, request: requests.EditRequest) -> responses.EditResponse:
        """Prepare the form that opens the wiki's “Show changes”. Nothing is saved."""
        article, rows = self._read(request), []
        newest = cache(lambda: read_article(article.url, self._client, fresh=True))
        for choice in request.choices:
            row = _chosen(article, choice)
            rows.append(_amending(row, choice.earlier, newest()) if choice.earlier else row)
        page = Editable.read(article.url, self._client)
        result = page.edited(rows, self._client)
        if not result.made or not page.revision:
            raise WitcapError(" ".join(result.errors or result.notes) or "Nothing would change.")
        credits = dict.fromkeys(filter(None, (choice.copied_from for choice in request.choices)))
        form = page.revision.show_changes(result.text, summary(result.made, credits, page.dialect))
        changes = diff(page.text, result.text, page.title)
        return responses.EditResponse(form.url, form.fields, changes, result.notes, result.errors)

    def _warnings(self, article: Article, row: Chosen) -> list[str]:
        if not article.revision:
            return []
        try:
            page = Editable.as_reviewed(article.url, int(article.revision), self._client)
        except FetchError:  # the edit itself will tell of it
            return []
        result, name = page.edited([row], self._client), f"{row.change.file_name}: "
        return [said.removeprefix(name) for said in (*result.errors, *result.notes)]

    def _read(self, request: requests.ArticleRequest) -> Article:
        """Requests that name a revision all see one text, however the page changes."""
        url = self._access.checked(request.article)
        if kept := self._kept.get((url, request.revision)):
            return kept
        if request.revision:
            pinned = f"{addresses.origin(url)}/w/index.php?oldid={request.revision}"
            article = replace(read_article(pinned, self._client), notes=())
        else:
            article = read_article(url, self._client, fresh=True)
        with self._keeping:
            if article.revision:
                self._kept[article.url, article.revision] = article
            if len(self._kept) > _KEPT_ARTICLES:
                del self._kept[next(iter(self._kept))]
        return article

    def _with_preview(self, figure: FigureReview) -> responses.FigureWithPreview:
        with_wikitext = responses.CaptionWithWikitext.of
        link = Link(figure.file_name, caption=figure.caption).saying
        fields: dict[str, Any] = vars(figure) | {
            "captions": [with_wikitext(one, link(one.text)) for one in figure.captions],
            "alts": [with_wikitext(one, link(alt=one.text)) for one in figure.alts],
            "marks": list(pieces(figure.caption, figure.claims)),
        }
        if not figure.error:
            fields["preview"] = preview(ImageRef(figure.image, figure.image), self._client.images)
        return responses.FigureWithPreview(**fields)


def _chosen(article: Article, choice: requests.Choice) -> Chosen:
    if choice.position > len(figures := article.figures + article.in_templates):
        raise UsageError(f"the article has no figure {choice.position}; check it again")
    figure = figures[choice.position - 1]
    name, seen = figure.context.file_name, (figure.caption, figure.alt_text)
    change = Change(name, choice.caption, choice.alt, figure.use, *seen)
    return Chosen(replace(change, is_wikitext=choice.wikitext), revision=article.revision)


def _amending(row: Chosen, earlier: list[str], newest: Article) -> Chosen:
    """A figure that only the editor's own `earlier` choices have changed counts as reviewed."""
    change, own = row.change, {*earlier, *(_shown(text, newest) for text in earlier)}
    now = next((use for use in newest.uses(change.file_name) if use.use == change.use), None)
    if not now or now.caption not in {change.caption, *own}:
        return row
    if change.chosen_alt and now.alt_text not in {change.alt, *own}:
        return row
    chosen = change.chosen_caption
    if chosen in earlier and _shown(chosen, newest) == now.caption != change.caption:
        chosen = ""  # it is saved, and its links may have been improved since
    change = replace(change, chosen_caption=chosen, caption=now.caption, alt=now.alt_text)
    return Chosen(change, revision=newest.revision)


def _shown(wikitext: str, article: Article) -> str:
    return Renderer(Dialect.of(article.language)).shown(wikitext) or wikitext
