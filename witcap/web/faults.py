"""Every fault as `{"error": …}`, in plain words."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from witcap.errors import FetchError, ServerError, WitcapError
from witcap.progress import notes
from witcap.web.guard import refusal

_FIELD_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "isn't a field that this takes",
    "string_too_long": "is over {max_length:,} characters long; shorten it",
    "string_pattern_mismatch": "is blank, or not in the form that /docs gives",
    "string_unicode": "holds half of a character; type it again",
    "too_long": "has over {max_length:,} lines; send fewer at a time",
    "too_short": "is empty",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be one of {expected}",
    "base64_decode": "isn't base64",
    "json_invalid": "isn't valid JSON",
    "value_error": "is incomplete: {error}",
}


def explain_faults(app: FastAPI) -> None:
    @app.exception_handler(WitcapError)
    def known(request: Request, error: WitcapError) -> JSONResponse:
        return refusal(502 if isinstance(error, FetchError | ServerError) else 400, str(error))

    @app.exception_handler(RequestValidationError)
    def of_fields(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own reply would echo the whole upload.
        return refusal(422, " ".join(dict.fromkeys(map(_worded, error.errors()))))

    @app.exception_handler(HTTPException)
    def of_the_route(request: Request, error: HTTPException) -> JSONResponse:
        return refusal(error.status_code, f"{error.detail}; see /docs for what this server takes")

    @app.exception_handler(Exception)
    def unforeseen(request: Request, error: Exception) -> JSONResponse:
        notes.warning("%s failed with %r; add --debug for a traceback", request.url.path, error)
        return refusal(500, "witcap failed at this; its terminal has the cause")


def _worded(fault: Mapping[str, Any]) -> str:
    names = [part for part in fault["loc"][1:] if isinstance(part, str) and "[" not in part]
    subject = f"“{names[-1]}”" if names else "The request"
    wording = _FIELD_FAULTS.get(fault["type"], "has the wrong type; see /docs")
    return f"{subject} {wording.format(**fault.get('ctx', {}))}."
