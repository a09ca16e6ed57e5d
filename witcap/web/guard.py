"""What keeps a local server safe from other sites' pages and from too much work."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 40_000_000  # a 30 MB image, in base64
MAX_WAITING = 8

# Any other name that leads here is a rebound DNS entry of someone else's.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.I)
_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'"
# Swagger UI starts from an inline script, and sets inline styles.
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def refusal(status: int, error: str) -> JSONResponse:
    headers = {"Retry-After": "2"} if status == 503 else None
    return JSONResponse({"error": error.encode(errors="replace").decode()}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._working = 0  # only the event loop's thread touches it

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = (
                    _DOCS_POLICY if scope["path"] == "/docs" else _POLICY
                )
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
            await send(message)

        is_work = scope["method"] == "POST"
        if refused := self._check(Headers(scope=scope), is_work):
            await refused(scope, receive, send_with_policy)
            return
        self._working += is_work
        try:
            await self._app(scope, receive, send_with_policy)
        finally:
            self._working -= is_work

    def _check(self, headers: Headers, is_work: bool) -> JSONResponse | None:
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return refusal(403, "this server answers only as 127.0.0.1 or localhost")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(403, "this server takes no requests from other sites' pages")
        if "transfer-encoding" in headers:
            return refusal(411, "the body's size isn't stated; send a Content-Length")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return refusal(
                413, f"the request is over {MAX_BODY_BYTES // 10**6} MB; send a smaller image"
            )
        if is_work and self._working >= MAX_WAITING:
            return refusal(503, "witcap is busy; try again in a moment")
        return None
