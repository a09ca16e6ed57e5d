"""The server's work: requests to responses, through models that serve one thread at a time."""

import io
import os
import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from uuid import uuid4

from PIL import Image

from witcap.api.captioner import Captioner, Describer
from witcap.api.checker import Checker
from witcap.api.ranker import Ranker
from witcap.caption.suggestions import Suggestions
from witcap.errors import WitcapError
from witcap.figure import Context, Figure, ImageRef
from witcap.images.previews import preview
from witcap.review.links import Link
from witcap.review.reviewer import Reviewer
from witcap.sources.caption_list import caption_lines
from witcap.web import requests, responses
from witcap.web.access import Access
from witcap.web.articles import Articles
from witcap.web.choosing import Choosing
from witcap.wiki import addresses, policy
from witcap.wiki.client.cached import Client
from witcap.wiki.client.fetch import Fetcher
from witcap.wiki.read.links import figure_for

_AboutAFigure = (
    requests.CaptionRequest | requests.AltRequest | requests.CheckRequest | requests.RankRequest
)
_PREVIEW_SIDE = 640
_NO_IMAGES = (
    "There is no index of images to search. With your folder for PICTURES, run "
    "`witcap index build PICTURES --images --index pictures-index`, and then start again with "
    "`witcap serve --index pictures-index`."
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
        self._access = Access(hosts)
        self.fetcher = Fetcher(self._access.allows)
        self._client = Client(offline, self.fetcher, reads_paths=False, is_live=True)
        self._checker = checker or Checker(ranker.embedder)
        captioner.client = ranker.client = self._checker.client = self._client
        self._captioner, self._ranker = captioner, ranker
        self._models = threading.Lock()
        reviewer = Reviewer(ranker, self._checker, captioner, turn=self._models)
        self.articles = Articles(reviewer, lambda: self._describer, self._access)
        self.choosing = Choosing(captioner, self._access, self._models)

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
            self._captioner.caption_figures([figure])

    def caption(self, request: requests.CaptionRequest) -> responses.CaptionResponse:
        """Suggest captions for an image."""
        figure = self._figure(request, with_uses=True)
        with self._models:
            (result,) = self._captioner.caption_figures([figure], request.n, request.without)
        link = Link.of(figure, self._client)
        return self._suggested(result, figure, link, link.saying)

    def alt(self, request: requests.AltRequest) -> responses.CaptionResponse:
        """Suggest alt text for an image."""
        figure = self._figure(request)
        link, typed = Link.of(figure, self._client), request.caption.strip()
        figure = replace(figure, caption=typed or link.caption)
        with self._models:
            result = self._describer.alt_figure(figure, count=request.n, without=request.without)
        return self._suggested(result, figure, link, lambda alt: link.saying(typed, alt))

    @cached_property
    def _describer(self) -> Describer:
        return Describer.beside(self._captioner)

    def _suggested(
        self, result: Suggestions, figure: Figure, link: Link, wikitext: Callable[[str], str]
    ) -> responses.CaptionResponse:
        return responses.CaptionResponse(
            result.image,
            [responses.CaptionWithWikitext.of(c, wikitext(c.text)) for c in result.captions],
            result.neighbours,
            result.related,
            result.from_starter,
            result.existing,
            figure.context,
            [*result.notes, *link.notes],
            self._preview(figure.image),
            addresses.wiki_name(link.file_name),
            policy.forbids_generated(figure.page_url),
            policy.rule(figure.page_url),
        )

    def check(self, request: requests.CheckRequest) -> responses.CheckResponse:
        """Check each claim of a caption against the evidence."""
        figure = replace(self._figure(request), caption=request.caption, alt_text=request.alt)
        with self._models:
            result = self._checker.check_figure(figure, without=request.without)
        return responses.CheckResponse.of(result, figure.context, self._preview(figure.image))

    def rank(self, request: requests.RankRequest) -> responses.RankResponse:
        """Rank candidate captions for an image."""
        figure = self._figure(request)
        lines = list(caption_lines(request.captions))
        with self._models:
            result = self._ranker.rank_figure(figure, lines, without=request.without)
        return responses.RankResponse(
            **vars(result),
            preview=self._preview(figure.image),
            context=figure.context,
            notes=list(figure.notes),
        )

    def search(self, request: requests.SearchRequest) -> responses.SearchResponse:
        """Find the index's best images for a caption."""
        with self._models:
            index = self._captioner.index
            if not index.manifest.images:
                raise WitcapError(_NO_IMAGES)
            found = index.images(request.text, request.top)
            images = [ImageRef(hit.image, hit.image, index.preview(hit.image)) for hit in found]
        # These paths come from the index, never from a request.
        cached = Client(offline=True).images
        ranking = [
            responses.FoundImageWithPreview(**vars(hit), preview=preview(image, cached))
            for hit, image in zip(found, images, strict=True)
        ]
        return responses.SearchResponse(request.text, ranking)

    def preview(self, request: requests.ImageRequest) -> responses.PreviewResponse:
        """Turn an image into one that a browser can show."""
        image = self._loaded(self._image(request))
        name = addresses.wiki_name(addresses.file_name(image.name))
        return responses.PreviewResponse(self._preview(image), name)

    def _preview(self, image: ImageRef | None) -> str | None:
        return preview(image, self._client.images, _PREVIEW_SIDE)

    def _figure(self, request: _AboutAFigure, with_uses: bool = False) -> Figure:
        """The image is fetched and checked here, so that a slow host doesn't hold the models."""
        image, given = self._image(request), request.given_context()
        figure = figure_for(image, given, self._client, request.without, with_uses)
        return replace(figure, image=self._loaded(image))

    def _image(self, request: requests.ImageRequest) -> ImageRef:
        if request.image_base64 is None:
            return ImageRef(request.image, self._access.checked(request.image))
        return ImageRef(request.image or "image", "", request.image_base64)

    def _loaded(self, image: ImageRef) -> ImageRef:
        file = self._client.images.load(image)
        file.picture()
        return replace(image, data=file.data)
