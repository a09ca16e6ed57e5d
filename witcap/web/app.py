"""The routes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from witcap.version import __version__
from witcap.web import responses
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

    @app.get("/notice", include_in_schema=False)
    def notice() -> str:
        """The page asks while it waits for another request."""
        return service.fetcher.notice

    routes: dict[str, Callable[..., Any]] = {
        "caption": service.caption,
        "alt": service.alt,
        "check": service.check,
        "rank": service.rank,
        "search": service.search,
        "preview": service.preview,
        "articles": service.articles.articles,
        "page": service.articles.page,
        "page/check": service.articles.check_figure,
        "page/edit": service.articles.edit,
    }
    for name in (
        "listed",
        "new",
        "upload",
        "open",
        "row",
        "suggest",
        "choose",
        "download",
        "remove",
    ):
        routes[f"collection/{name}"] = getattr(service.choosing, name)
    for path, answer in routes.items():  # /docs shows each one's types and docstring
        app.post(f"/api/{path}")(answer)
    return app
