"""HTTP within Wikimedia's rules: a named client, two connections, 25 Mbit/s and `Retry-After`."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from email.utils import formatdate, parsedate_to_datetime
from functools import cached_property

import httpx
import tenacity

from witcap.errors import FetchError
from witcap.progress import notes
from witcap.version import __version__
from witcap.wiki.addresses import is_wikimedia
from witcap.wiki.client import pace

CONNECTIONS = 2
BYTES_PER_SECOND = 25_000_000 / 8
MAX_BYTES = 200_000_000
MAX_REDIRECTS = 8
ATTEMPTS = 4
STALL_SECONDS = 20.0
# PetScan sends nothing until its query is done.
QUERY_SECONDS = 600.0
# Long enough for the largest allowed download at the allowed rate, on a shared connection.
DEADLINE_SECONDS = 180.0
# Wikimedia asks for at least this wait after a 429 or 503 that names none.
BACKOFF_SECONDS = 5.0
# A server that asks for a longer wait is left alone until then, and its rows fail as passing.
LONGEST_WAIT_SECONDS = 120.0
# An address that has stalled on every try is given up at once for this long.
STALLED_FOR_SECONDS = 60.0
_ACTION_API, _REST_API = "/w/api.php", "/w/rest.php/"
_STALLED = "the server stalled; try again later"

_UNNAMED = (
    "{} asks for fewer requests, so witcap is waiting. Wikimedia allows 10 a minute until you set "
    "WITCAP_CONTACT to your e-mail or user page, and start witcap again."
)

_ADVICE = {
    403: "the server refuses this client; set WITCAP_CONTACT to your e-mail or user page",
    404: "there is no such file or page; check the address",
    429: "the server asks for fewer requests; set WITCAP_CONTACT to your e-mail or user page, "
    "and try again later",
}


def user_agent() -> str:
    contact = os.environ.get("WITCAP_CONTACT") or "caption suggestions for Wikipedia images"
    contact = contact.encode("ascii", "backslashreplace").decode()
    return f"witcap-bot/{__version__} ({contact}) httpx/{httpx.__version__}"


class Fetcher:
    """One budget of connections and bandwidth, shared by every thread that uses it."""

    def __init__(
        self, allows: Callable[[httpx.URL], bool] = lambda url: True, is_unattended: bool = False
    ) -> None:
        """A job that `is_unattended` stands back while a wiki's databases lag."""
        self._allows, self._is_unattended = allows, is_unattended
        self._slots = threading.BoundedSemaphore(CONNECTIONS)
        self._lock = threading.Lock()
        self._paid_until = 0.0  # when the bytes read so far will have fitted in the bandwidth
        self._stalled_until: dict[str, float] = {}
        self.notice = ""  # why it has become slow, if the user can mend that

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(
            headers={"User-Agent": user_agent()},
            limits=httpx.Limits(max_connections=CONNECTIONS),
            event_hooks={"request": [self._admit]},  # runs for each redirect too
        )

    def get(self, url: str, since: float = 0) -> bytes:
        """The whole body, after bounded retries of whatever may pass.

        If it hasn't changed `since` that time, the error's status is 304.
        """
        if time.monotonic() < self._stalled_until.get(url, 0):
            raise FetchError(f"{url}: {_STALLED}", True)
        try:
            return self.retrying()(self._get_once, url, since)
        except FetchError as error:
            if isinstance(error.__cause__, httpx.TimeoutException):
                now, stalled = time.monotonic(), list(self._stalled_until.items())
                self._stalled_until = {other: until for other, until in stalled if until > now}
                self._stalled_until[url] = now + STALLED_FOR_SECONDS
            raise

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
            site = _api_site(httpx.URL(url))
            with pace.api_lock(site) if site else nullcontext(), self._slots:
                response = self._follow(url, headers)
                try:
                    self._check_status(url, response)
                    yield response
                finally:
                    response.close()
        except httpx.TimeoutException as error:
            raise FetchError(f"{url}: {_STALLED}", True) from error
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise FetchError(f"{url}: not a valid address ({error}); check it") from error
        except httpx.HTTPError as error:
            message = f"{url}: the connection failed ({error}); check the network and try again"
            raise FetchError(message, True) from error

    def _follow(self, url: str, headers: dict[str, str] | None) -> httpx.Response:
        # httpx's own redirects read each body whole, which would get round the size limit.
        timeout = QUERY_SECONDS if "doit" in httpx.URL(url).params else STALL_SECONDS
        request = self._client.build_request("GET", url, headers=headers, timeout=timeout)
        if self._is_unattended and request.url.path == _ACTION_API:
            request.url = request.url.copy_add_param("maxlag", "5")
        for _ in range(MAX_REDIRECTS + 1):
            response = self._client.send(request, stream=True)
            if response.next_request is None:
                return response
            response.close()
            request = response.next_request
        raise FetchError(f"{url}: the server redirects in a loop; check the address")

    def _get_once(self, url: str, since: float) -> bytes:
        too_large = FetchError(f"{url}: it is over {MAX_BYTES // 10**6} MB; use a smaller copy")
        headers = {"If-Modified-Since": formatdate(since, usegmt=True)} if since else None
        with self.stream(url, headers) as response:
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
            raise FetchError(
                f"the host {url.host} isn't allowed; serve with --allow-host {url.host}"
            )
        while (wait := pace.quiet_for(url.netloc.decode())) > 0:
            if wait > LONGEST_WAIT_SECONDS:
                message = f"{url.host} asked for no requests for {wait:.0f} s; try again later"
                raise FetchError(message, True, 429, wait)
            time.sleep(wait)
        if site := _api_site(url):
            pace.wait_for_api(site)

    def _check_status(self, url: str, response: httpx.Response) -> None:
        status = response.status_code
        if response.url.path == _ACTION_API and status == 200 and "Retry-After" in response.headers:
            status = 503  # this is how the API refuses for lag
        elif response.is_success:
            return
        wait = None
        if status in (429, 503):
            wait = _retry_after(response.headers.get("Retry-After", ""))
            pace.keep_quiet(response.url.netloc.decode(), wait)
        if status == 429 and not self.notice and not os.environ.get("WITCAP_CONTACT"):
            self.notice = _UNNAMED.format(response.url.host)
            notes.warning("%s", self.notice)
        passing = status in (408, 429) or status >= 500
        advice = _ADVICE.get(status, "try again later" if passing else "check the address")
        raise FetchError(f"{url}: HTTP {status}, {advice}", passing, status, wait)

    def _throttle(self, size: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._paid_until = max(self._paid_until, now) + size / BYTES_PER_SECOND
            wait = self._paid_until - now
        time.sleep(wait)


def _api_site(url: httpx.URL) -> str:
    """Whose API this asks, if anyone's. Wikimedia's wikis count as one."""
    if not url.path.startswith((_ACTION_API, _REST_API)):
        return ""
    return "wikimedia" if is_wikimedia(url.host) else url.netloc.decode()


def _retry_after(header: str) -> float:
    """Seconds to wait, from a count of seconds or an HTTP date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return BACKOFF_SECONDS
