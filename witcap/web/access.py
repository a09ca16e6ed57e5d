"""Where the server may fetch from."""

from collections.abc import Collection

import httpx

from witcap.errors import UsageError
from witcap.wiki.addresses import is_wikimedia

LIST_TOOLS = ("petscan.wmcloud.org", "petscan.wmflabs.org", "pagepile.toolforge.org")


class Access:
    def __init__(self, hosts: Collection[str] = ()) -> None:
        """`hosts` may be fetched from as well as Wikimedia's."""
        self._hosts = {host.lower() for host in hosts}

    def allows(self, url: httpx.URL) -> bool:
        if {url.host, url.netloc.decode()} & self._hosts:
            return True
        return (is_wikimedia(url.host) or url.host in LIST_TOOLS) and url.port is None

    def checked(self, address: str) -> str:
        try:
            url = httpx.URL(address.strip())
        except httpx.InvalidURL as error:
            raise UsageError(f"{address}: not a valid address; check it") from error
        if url.scheme not in ("http", "https"):
            raise UsageError(
                f"{address}: this isn't a web address; paste a link or upload the file"
            )
        if not self.allows(url):
            raise UsageError(
                f"{url.host}: only Wikimedia's hosts are allowed; upload the file, or restart "
                f"with --allow-host {url.netloc.decode()}"
            )
        return address.strip()
