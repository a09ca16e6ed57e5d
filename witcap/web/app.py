"""The routes."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from witcap.errors import FetchError, ServerError, WitcapError
from witcap.version import __version__
from witcap.web import schemas
from witcap.web.guard import Guard, refusal
from witcap.web.service import Service

_STATIC = Path(__file__).with_name("static")
_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.ErrorResponse, "description": description}
    for status, description in {
        400: "Input that witcap can't use",
        403: "A request from another site",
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
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    def home() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.post("/api/caption")
    def caption(request: schemas.CaptionRequest) -> schemas.CaptionResponse:
        """Suggest captions for an image."""
        return service.caption(request)

    @app.post("/api/alt")
    def alt(request: schemas.AltRequest) -> schemas.CaptionResponse:
        """Suggest alt text for an image."""
        return service.alt(request)

    @app.post("/api/check")
    def check(request: schemas.CheckRequest) -> schemas.CheckResponse:
        """Check each claim of a caption against the evidence."""
        return service.check(request)

    @app.post("/api/rank")
    def rank(request: schemas.RankRequest) -> schemas.RankResponse:
        """Rank candidate captions for an image."""
        return service.rank(request)

    @app.post("/api/search")
    def search(request: schemas.SearchRequest) -> schemas.SearchResponse:
        """Find the index's best images for a caption."""
        return service.search(request)

    @app.post("/api/page")
    def page(request: schemas.PageRequest) -> schemas.PageResponse:
        """Check an article's captions, and suggest others."""
        return service.page(request)

    @app.exception_handler(WitcapError)
    def explain(request: Request, error: WitcapError) -> JSONResponse:
        return refusal(502 if isinstance(error, FetchError | ServerError) else 400, str(error))

    @app.exception_handler(RequestValidationError)
    def explain_fields(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own reply would echo the whole upload.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return refusal(422, "; ".join(faults))

    return app
