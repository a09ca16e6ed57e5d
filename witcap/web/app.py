"""The routes."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from witcap.version import __version__
from witcap.web import requests, responses
from witcap.web.faults import explain_faults
from witcap.web.guard import Guard
from witcap.web.reports import render
from witcap.web.service import Service

_STATIC = Path(__file__).with_name("static")
_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": responses.ErrorResponse, "description": description}
    for status, description in {
        400: "Input that witcap can't use",
        403: "A request from another site",
        408: "A body that stopped arriving",
        413: "A body over the size limit",
        422: "A missing or malformed field",
        502: "A fetch, or a model's server, that failed",
        503: "Too many requests at once",
    }.items()
}


def create_app(service: Service) -> FastAPI:
    # FastAPI's own OpenAPI page would load its scripts from another site.
    app = FastAPIOffline(
        title="witcap",
        version=__version__,
        redoc_url=None,
        responses=_ERRORS,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.add_middleware(Guard)
    explain_faults(app)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    def home() -> HTMLResponse:
        return HTMLResponse(render("index.html"))

    @app.post("/api/caption")
    def caption(request: requests.CaptionRequest) -> responses.CaptionResponse:
        """Suggest captions for an image."""
        return service.caption(request)

    @app.post("/api/alt")
    def alt(request: requests.AltRequest) -> responses.CaptionResponse:
        """Suggest alt text for an image."""
        return service.alt(request)

    @app.post("/api/check")
    def check(request: requests.CheckRequest) -> responses.CheckResponse:
        """Check each claim of a caption against the evidence."""
        return service.check(request)

    @app.post("/api/rank")
    def rank(request: requests.RankRequest) -> responses.RankResponse:
        """Rank candidate captions for an image."""
        return service.rank(request)

    @app.post("/api/search")
    def search(request: requests.SearchRequest) -> responses.SearchResponse:
        """Find the index's best images for a caption."""
        return service.search(request)

    @app.post("/api/preview")
    def preview(request: requests.ImageRequest) -> responses.PreviewResponse:
        """Turn an image into one that a browser can show."""
        return service.preview(request)

    @app.post("/api/articles")
    def articles(request: requests.ArticlesRequest) -> responses.ArticlesResponse:
        """List the articles of titles, categories and lists."""
        return service.articles.listed(request)

    @app.post("/api/page")
    def page(request: requests.PageRequest) -> responses.PageResponse:
        """Check an article's captions, and suggest others."""
        return service.articles.page(request)

    @app.post("/api/page/check")
    def check_figure(request: requests.FigureCheckRequest) -> responses.CheckResponse:
        """Check a new caption for one of an article's figures."""
        return service.articles.check(request)

    @app.post("/api/page/edit")
    def edit(request: requests.EditRequest) -> responses.EditResponse:
        """Prepare the form that opens the wiki's “Show changes”. Nothing is saved."""
        return service.articles.edit(request)

    return app
