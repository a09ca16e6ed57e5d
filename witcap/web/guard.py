"""What keeps a local server safe from other sites' pages and from too much work."""

import asyncio
import re
from collections import deque

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 40_000_000  # a 30 MB image, in base64
MAX_WAITING = 8
STALL_SECONDS = 10.0

# Any other name that leads here is a rebound DNS entry of someone else's.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.I)
_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'"
# Swagger UI starts from an inline script, and sets inline styles.
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def refusal(status: int, error: str) -> JSONResponse:
    headers = {503: {"Retry-After": "2"}, 408: {"Connection": "close"}}.get(status)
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

        if refused := self._check(Headers(scope=scope)):
            await refused(scope, receive, send_with_policy)
        elif scope["method"] == "POST":
            await self._work(scope, receive, send_with_policy)
        else:
            await self._app(scope, receive, send_with_policy)

    async def _work(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request takes a place only once all of it has come."""
        messages: deque[Message] = deque()
        try:
            while not messages or messages[-1].get("more_body"):
                messages.append(await asyncio.wait_for(receive(), STALL_SECONDS))
        except TimeoutError:
            await refusal(408, "the upload stopped part of the way; send it again")(
                scope, receive, send
            )
            return
        if self._working >= MAX_WAITING:
            await refusal(503, "witcap is busy; try again in a moment")(scope, receive, send)
            return

        async def replay() -> Message:
            return messages.popleft() if messages else await receive()

        self._working += 1
        try:
            await self._app(scope, replay, send)
        finally:
            self._working -= 1

    def _check(self, headers: Headers) -> JSONResponse | None:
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
        return None
