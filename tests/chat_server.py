"""A loopback server that speaks OpenAI's chat API, and says what it is told to."""

import json
import threading
from http.server import ThreadingHTTPServer

from wiki_server import Handler, Reply


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return Reply(json.dumps({"choices": [choice]}).encode())


class ChatHandler(Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"path": self.path, "headers": dict(self.headers)})
        self.do_GET()


class ChatServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.says("A red house")
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def says(self, *replies):
        """Answer with each in turn, and then go on with the last."""
        self._replies = [completion(r) if isinstance(r, str) else r for r in replies]

    def reply_to(self, path, headers):
        return self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]

    @property
    def prompt(self):
        return self.requests[-1]["messages"][0]["content"][-1]["text"]
