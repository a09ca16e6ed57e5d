"""HTTP within Wikimedia's rules: a named client, two connections, 25 Mbit/s and `Retry-After`."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from functools import cached_property
from importlib import metadata

import httpx
import tenacity

from witcap.errors import FetchError
from witcap.version import __version__

CONNECTIONS = 2
BYTES_PER_SECOND = 25_000_000 / 8
MAX_BYTES = 200_000_000
MAX_REDIRECTS = 8
ATTEMPTS = 4
STALL_SECONDS = 20.0
# Long enough for the largest allowed download at the allowed rate, on a shared connection.
DEADLINE_SECONDS = 180.0
# Wikimedia asks for at least this wait after a 429 or 503 that names none.
BACKOFF_SECONDS = 5.0
# A server that asks for a longer wait is left alone until then, and its rows fail as passing.
LONGEST_WAIT_SECONDS = 120.0

_ADVICE = {
    403: "the server refuses this client; set WITCAP_CONTACT to your e-mail or user page",
    404: "there is no such file or page; check the address",
    429: "the server asks for fewer requests; try again later",
}


def user_agent() -> str:
    contact = os.environ.get("WITCAP_CONTACT") or "caption suggestions for Wikipedia images"
    contact = contact.encode("ascii", "backslashreplace").decode()
    return f"witcap-bot/{__version__} ({contact}) httpx/{metadata.version('httpx')}"


class Fetcher:
    """One budget of connections and bandwidth, shared by every thread that uses it."""

    def __init__(self, allows: Callable[[httpx.URL], bool] = lambda url: True) -> None:
        self._allows = allows
        self._slots = threading.BoundedSemaphore(CONNECTIONS)
        self._lock = threading.Lock()
        self._paid_until = 0.0  # when the bytes read so far will have fitted in the bandwidth
        self._quiet_until: dict[str, float] = {}

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(
            headers={"User-Agent": user_agent()},
            timeout=STALL_SECONDS,
            limits=httpx.Limits(max_connections=CONNECTIONS),
            event_hooks={"request": [self._admit]},  # runs for each redirect too
        )

    def get(self, url: str) -> bytes:
        """The whole body, after bounded retries of whatever may pass."""
        return self.retrying()(self._get_once, url)

    def retrying(self) -> tenacity.Retrying:
        def may_pass(error: BaseException) -> bool:
            return (
                isinstance(error, FetchError)
                and error.passing
                and (error.retry_after or 0) <= LONGEST_WAIT_SECONDS
            )

        # `_admit` adds the wait that a server asked for.
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(may_pass),
            wait=tenacity.wait_exponential(multiplier=BACKOFF_SECONDS / 10),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            reraise=True,
        )

    @contextmanager
    def stream(self, url: str, headers: dict[str, str] | None = None) -> Iterator[httpx.Response]:
        """One try at a successful response, with every transport fault as a `FetchError`."""
        try:
            with self._slots:
                response = self._follow(url, headers)
                try:
                    self._check_status(url, response)
                    yield response
                finally:
                    response.close()
        except httpx.TimeoutException as error:
            raise FetchError(f"{url}: the server stalled; try again later", True) from error
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise FetchError(f"{url}: not a valid address ({error}); check it") from error
        except httpx.HTTPError as error:
            message = f"{url}: the connection failed ({error}); check the network and try again"
            raise FetchError(message, True) from error

    def _follow(self, url: str, headers: dict[str, str] | None) -> httpx.Response:
        # httpx's own redirects read each body whole, which would get round the size limit.
        request = self._client.build_request("GET", url, headers=headers)
        for _ in range(MAX_REDIRECTS + 1):
            response = self._client.send(request, stream=True)
            if response.next_request is None:
                return response
            response.close()
            request = response.next_request
        raise FetchError(f"{url}: the server redirects in a loop; check the address")

    def _get_once(self, url: str) -> bytes:
        too_large = FetchError(f"{url}: it is over {MAX_BYTES // 10**6} MB; use a smaller copy")
        with self.stream(url) as response:
            if int(response.headers.get("Content-Length", 0)) > MAX_BYTES:
                raise too_large
            deadline = time.monotonic() + DEADLINE_SECONDS
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise too_large
                if time.monotonic() > deadline:
                    raise FetchError(f"{url}: the server is too slow; try again later", True)
                self._throttle(len(chunk))
            return bytes(body)

    def _admit(self, request: httpx.Request) -> None:
        url = request.url
        if not self._allows(url):
            raise FetchError(f"{url}: this host isn't allowed; serve with --allow-host {url.host}")
        while (wait := self._quiet_until.get(url.host, 0) - time.monotonic()) > 0:
            if wait > LONGEST_WAIT_SECONDS:
                message = f"{url}: the server asked for no requests for {wait:.0f} s; try later"
                raise FetchError(message, True, 429, wait)
            time.sleep(wait)

    def _check_status(self, url: str, response: httpx.Response) -> None:
        status = response.status_code
        if response.is_success:
            return
        wait = None
        if status in (429, 503):
            wait = _retry_after(response.headers.get("Retry-After", ""))
            with self._lock:
                host = response.url.host
                until = time.monotonic() + wait
                self._quiet_until[host] = max(self._quiet_until.get(host, 0), until)
        passing = status in (408, 429) or status >= 500
        advice = _ADVICE.get(status, "try again later" if passing else "check the address")
        raise FetchError(f"{url}: HTTP {status}, {advice}", passing, status, wait)

    def _throttle(self, size: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now) + size / BYTES_PER_SECOND
            wait = self._paid_until - now
        time.sleep(wait)


def _retry_after(header: str) -> float:
    """Seconds to wait, from a count of seconds or an HTTP date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return BACKOFF_SECONDS
