"""A loopback server that behaves as Wikimedia's do, refusals included."""

import json
import re
import select
import socket
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote

API = "/w/api.php"
ALLOWED_WIDTHS = {20, 40, 60, 120, 250, 330, 500, 960, 1280, 1920, 3840}


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    fault: str = ""  # "stall" sends nothing; "cut" sends half; "endless" states no length
    modified: float = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        reply = self.server.reply_to(self.path, self.headers)
        self.close_connection = bool(reply.fault)
        if reply.fault == "stall":
            select.select([self.connection], [], [], 10)  # until the client hangs up
            return
        self.send_response(reply.status)
        length = {} if reply.fault == "endless" else {"Content-Length": len(reply.body)}
        for name, value in (length | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if reply.fault == "cut" else reply.body)

    def log_message(self, *arguments):
        pass


class WikiServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.replies = {}
        self.files = {}  # by title, what the API says of each
        self.requests = defaultdict(list)  # for each path, when it was asked for
        self.agents = set()
        self.most_connections = 0
        self._connections = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def route(self, path, *replies):
        """Answer with each reply in turn, and then go on with the last."""
        self.replies[path] = [Reply(r) if isinstance(r, bytes) else r for r in replies]
        return self.url + path

    def upload(self, name, *replies, leaf=None):
        """Serve a file's thumbnail and redirects, and give its original's URL."""
        thumbnail = f"/wikipedia/commons/thumb/a/ab/{name}/{leaf or f'500px-{name}'}"
        self.route(thumbnail, *replies)
        location = {"Location": thumbnail.encode().decode("latin-1") + "?utm_source=wiki"}
        self.route(
            f"/wiki/Special:Redirect/file/{name}?width=500", Reply(status=301, headers=location)
        )
        return f"{self.url}/wikipedia/commons/a/ab/{name}"

    def describe(self, name, uses=(), **metadata):
        """Give a file a record, and the titles of the articles that use it."""
        values = {key: {"value": v, "source": "commons-desc-page"} for key, v in metadata.items()}
        self.files[f"File:{name.replace('_', ' ')}"] = {
            "imageinfo": [{"extmetadata": values}],
            "fileusage": [{"ns": 0, "title": title} for title in uses],
        }

    def api(self, query):
        asked = {name: value for name, (value,) in parse_qs(query).items()}
        if "titles" not in asked:
            return Reply(b'{"error": {"code": "unknown"}}')
        titles = {title: title.replace("_", " ") for title in asked["titles"].split("|")}
        pages = [
            {"title": title, "missing": True}
            | {k: v for k, v in self.files.get(title, {}).items() if k in asked["prop"].split("|")}
            for title in titles.values()
        ]
        changes = [
            {"from": given, "to": title} for given, title in titles.items() if given != title
        ]
        return Reply(json.dumps({"query": {"normalized": changes, "pages": pages}}).encode())

    def reply_to(self, address, headers):
        route, _, query = address.partition("?")
        path = route if route == API else unquote(address).partition("?utm_")[0]
        self.requests[path].append(time.monotonic())
        self.agents.add(agent := headers.get("User-Agent", ""))
        if not re.fullmatch(r"\S*bot\S*/\S+ \(.+\) \S+/\S+", agent):
            return Reply(b"Set a user-agent", 403)
        if (width := re.search(r"/thumb/.*?(\d+)px-[^/]*$", path)) and int(
            width[1]
        ) not in ALLOWED_WIDTHS:
            return Reply(b"Use the thumbnail sizes listed on https://w.wiki/GHai", 400)
        if path == API and API not in self.replies:
            return self.api(query)
        replies = self.replies.get(path, [Reply(b"Not found", 404)])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        since = headers.get("If-Modified-Since")
        if (
            since
            and reply.status == 200
            and parsedate_to_datetime(since).timestamp() > reply.modified
        ):
            return Reply(status=304)
        if (
            start := re.fullmatch(r"bytes=(\d+)-", headers.get("Range", ""))
        ) and reply.status == 200:
            return Reply(reply.body[int(start[1]) :], 206, fault=reply.fault)
        return reply

    def get_request(self):
        connection, address = super().get_request()
        self._connections = [*filter(_is_open, self._connections), connection]
        self.most_connections = max(self.most_connections, len(self._connections))
        return connection, address

    def handle_error(self, request, address):
        pass  # clients hang up on purpose


def _is_open(connection):
    with suppress(OSError):
        try:
            return connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) != b""
        except BlockingIOError:
            return True
    return False
