"""The server's work: requests to responses, through models that serve one thread at a time."""

import io
import os
import threading
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any
from uuid import uuid4

import httpx
from PIL import Image

from witcap.api.captioner import Captioner, Suggestions
from witcap.api.checker import Checker
from witcap.api.describer import Describer
from witcap.api.previews import preview
from witcap.api.ranker import Ranker
from witcap.api.review import FigureReview, review_article
from witcap.check.claims import pieces
from witcap.errors import UsageError
from witcap.figure import Context, Figure, ImageRef
from witcap.sources.caption_list import caption_lines
from witcap.web import schemas
from witcap.wiki.addresses import is_wikimedia
from witcap.wiki.fetch import Fetcher
from witcap.wiki.links import figure_for, read_article
from witcap.wiki.loader import ImageLoader

_AboutAFigure = (
    schemas.CaptionRequest | schemas.AltRequest | schemas.CheckRequest | schemas.RankRequest
)


class Service:
    def __init__(
        self,
        captioner: Captioner,
        ranker: Ranker,
        hosts: Collection[str] = (),
        offline: bool = False,
        checker: Checker | None = None,
    ) -> None:
        """`hosts` may be fetched from as well as Wikimedia's."""
        self._hosts = {host.lower() for host in hosts}
        self._loader = ImageLoader(offline, Fetcher(self._allows), reads_paths=False)
        self._checker = checker or Checker(ranker.embedder)
        captioner.loader = ranker.loader = self._checker.loader = self._loader
        self._captioner, self._ranker = captioner, ranker
        self._models = threading.Lock()

    def warm_up(self) -> None:
        """Load the models that every request uses. A new noise image gets past the cache."""
        noise = io.BytesIO()
        Image.frombytes("L", (8, 8), os.urandom(64)).save(noise, "PNG")
        figure = Figure(
            ImageRef("noise", "", noise.getvalue()),
            context=Context(f"Noise {uuid4()}", file_description="A grey square of noise"),
        )
        self._ranker.rank_figure(figure, [figure.context.page_title])
        if not self._captioner.chats:  # their server may not be up yet, and may charge
            self._captioner.caption_figure(figure)

    def caption(self, request: schemas.CaptionRequest) -> schemas.CaptionResponse:
        figure = self._figure(request, with_uses=True)
        with self._models:
            result = self._captioner.caption_figure(
                figure, count=request.n, without=request.without
            )
        return self._suggested(result, figure)

    def alt(self, request: schemas.AltRequest) -> schemas.CaptionResponse:
        figure = self._figure(request)
        figure = replace(figure, caption=request.caption.strip() or figure.caption)
        with self._models:
            result = self._describer.alt_figure(figure, count=request.n, without=request.without)
        return self._suggested(result, figure, figure.caption)

    @cached_property
    def _describer(self) -> Describer:
        return Describer.beside(self._captioner)

    def _suggested(
        self, result: Suggestions, figure: Figure, alt_beside: str | None = None
    ) -> schemas.CaptionResponse:
        name = figure.context.file_name
        return schemas.CaptionResponse(
            result.image,
            [schemas.CaptionWithWikitext.of(c, name, alt_beside) for c in result.captions],
            result.neighbours,
            result.related,
            result.existing,
            figure.context,
            result.notes,
            preview(figure.image, self._loader, 640),
        )

    def check(self, request: schemas.CheckRequest) -> schemas.CheckResponse:
        figure = replace(self._figure(request), caption=request.caption, alt_text=request.alt)
        with self._models:
            result = self._checker.check_figure(figure, without=request.without)
        return schemas.CheckResponse(
            **vars(result),
            marks=list(pieces(result.text, result.claims)),
            context=figure.context,
            preview=preview(figure.image, self._loader, 640),
        )

    def rank(self, request: schemas.RankRequest) -> schemas.RankResponse:
        figure = self._figure(request)
        lines = list(caption_lines(request.captions))
        with self._models:
            result = self._ranker.rank_figure(figure, lines, without=request.without)
        return schemas.RankResponse(
            **vars(result), preview=preview(figure.image, self._loader, 640)
        )

    def search(self, request: schemas.SearchRequest) -> schemas.SearchResponse:
        with self._models:
            found = self._captioner.index.images(request.text, request.top)
        # These paths come from the index, never from a request.
        cached = ImageLoader(offline=True)
        return schemas.SearchResponse(
            request.text,
            [
                schemas.FoundImageWithPreview(
                    **vars(hit), preview=preview(ImageRef(hit.image, hit.image), cached)
                )
                for hit in found
            ],
        )

    def page(self, request: schemas.PageRequest) -> schemas.PageResponse:
        article = read_article(self._allowed(request.article), self._loader)
        part = slice(request.offset, request.limit and request.offset + request.limit)
        with self._models:
            review = review_article(
                article,
                self._captioner,
                self._ranker,
                checker=self._checker,
                describer=self._describer if request.suggest_alt else None,
                count=request.n,
                templates=request.templates,
                part=part,
            )
        figures = [self._with_preview(figure) for figure in review.figures]
        fields: dict[str, Any] = vars(review) | {"figures": figures}
        return schemas.PageResponse(**fields)

    def _with_preview(self, figure: FigureReview) -> schemas.FigureWithPreview:
        captions = [schemas.CaptionWithWikitext.of(c, figure.file_name) for c in figure.captions]
        alts = [
            schemas.CaptionWithWikitext.of(a, figure.file_name, figure.caption) for a in figure.alts
        ]
        marks = list(pieces(figure.caption, figure.claims))
        fields: dict[str, Any] = vars(figure) | {"captions": captions, "alts": alts, "marks": marks}
        if not figure.error:
            fields["preview"] = preview(ImageRef(figure.image, figure.image), self._loader)
        return schemas.FigureWithPreview(**fields)

    def _figure(
        self,
        request: _AboutAFigure,
        with_uses: bool = False,
    ) -> Figure:
        """The image is fetched and checked here, so that a slow host doesn't hold the models."""
        if request.image_base64 is None:
            image = ImageRef(request.image, self._allowed(request.image))
        else:
            image = ImageRef(request.image or "image", "", request.image_base64)
        figure = figure_for(
            image, request.given_context(), self._loader, request.without, with_uses
        )
        file = self._loader.load(image)
        file.picture()
        return replace(figure, image=replace(image, data=file.data))

    def _allowed(self, address: str) -> str:
        try:
            url = httpx.URL(address.strip())
        except httpx.InvalidURL as error:
            raise UsageError(f"{address}: not a valid address; check it") from error
        if url.scheme not in ("http", "https"):
            raise UsageError(
                f"{address}: this isn't a web address; paste a link or upload the file"
            )
        if not self._allows(url):
            raise UsageError(
                f"{url.host}: only Wikimedia's hosts are allowed; upload the file, or restart "
                f"with --allow-host {url.netloc.decode()}"
            )
        return address.strip()

    def _allows(self, url: httpx.URL) -> bool:
        if {url.host, url.netloc.decode()} & self._hosts:
            return True
        return is_wikimedia(url.host) and url.port is None
