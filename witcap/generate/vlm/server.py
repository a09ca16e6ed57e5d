"""Answers from a server that speaks OpenAI's chat API, such as llama.cpp, Ollama or vLLM."""

import base64
import io
import json
import math
import os
import re
import time
from textwrap import shorten
from typing import Any

import httpx
from PIL import Image

from witcap.errors import ServerError, UsageError
from witcap.generate.vlm.chat import Answer, Question
from witcap.version import __version__

_SECONDS = 120.0
_MAX_BYTES = 1_000_000
_SIDE = 768
_THINKING_TOKENS = 4000
_SEVERAL = "Give {count} different ones, each on its own line, and nothing else."
_THOUGHTS = re.compile(r"(?s)^.*</think>|<think>.*")
_WANTS_ANOTHER_NAME = re.compile(rb"(?i)use \W*max_completion_tokens")
_EXAMPLE = "such as http://localhost:8080/v1"
# One prompt can earn these, as when it is too long for the model, and the next may not.
_OF_THE_ROW = (400, 413, 422)
_ADVICE = {
    401: "set $WITCAP_API_KEY to the server's key",
    403: "set $WITCAP_API_KEY to the server's key",
    404: "check the model's name, and that $WITCAP_API_URL ends as the server's docs say, in /v1",
    429: "wait, and run the same command again",
    503: "wait until it has loaded the model, and run the same command again",
}


class ServerModel:
    """The address, the key and the time limit come from the environment."""

    def __init__(self, model: str) -> None:
        self._model, self._url = model, _address(model)
        self._secret = os.environ.get("WITCAP_API_KEY", "").strip()
        if not re.fullmatch(r"[!-~]*", self._secret):
            raise UsageError("$WITCAP_API_KEY has a space or an odd character; copy the key again")
        self._seconds = _time_limit()
        self._place = str(self._url.copy_with(userinfo=b"", query=None, fragment=None))
        self.key = f"{model} at {self._place}"
        self._length, self._options = "max_tokens", {"temperature": 0, "reasoning_effort": "none"}
        self._thinking_tokens = 0

    def load(self) -> None:
        """Nothing is sent before there is a question."""

    def answers(self, picture: Image.Image | None, question: Question, count: int) -> list[Answer]:
        """One request asks for them all, as few servers can give several replies to it."""
        task = f"{question.task} {_SEVERAL.format(count=count)}"
        content: list[Any] = [{"type": "text", "text": f"{question.background}\n\n{task}".strip()}]
        if picture:
            content.insert(0, {"type": "image_url", "image_url": {"url": _data_url(picture)}})
        request = {"model": self._model, "messages": [{"role": "user", "content": content}]}
        while True:
            length = {self._length: question.most_tokens * count + self._thinking_tokens}
            status, body = self._post(request | length | self._options | {"stream": False})
            if status // 100 != 2:
                self._adapt(status, body)
                continue
            text, is_finished = self._text_of(body)
            if text:
                *lines, last = text.splitlines()
                return [*map(Answer, lines), Answer(last, is_finished)]
            if self._thinking_tokens:
                raise self._error("the model only thought", "turn its thinking off at the server")
            self._thinking_tokens = _THINKING_TOKENS

    def _adapt(self, status: int, body: bytes) -> None:
        """Do without the options that a refusal names, from now on. Any other is an error."""
        names = (self._length, *self._options) if status in _OF_THE_ROW else ()
        refused = {name for name in names if name.encode() in body}
        if "max_tokens" in refused and _WANTS_ANOTHER_NAME.search(body):  # a model that thinks
            self._length, self._thinking_tokens = "max_completion_tokens", _THINKING_TOKENS
        elif refused & self._options.keys():
            self._options = {k: v for k, v in self._options.items() if k not in refused}
        else:
            cause = f"it answered {status} {self._complaint(body)}".strip()
            advice = "check $WITCAP_API_URL, the server's log, and that the model takes images"
            raise self._error(cause, _ADVICE.get(status, advice), status in _OF_THE_ROW)

    def _post(self, request: dict[str, Any]) -> tuple[int, bytes]:
        headers = {"User-Agent": f"witcap/{__version__}"}
        if self._secret:
            headers["Authorization"] = f"Bearer {self._secret}"
        # A proxy would carry off what is meant for this computer. Nor is a redirect followed.
        is_local = bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", self._url.host))
        deadline, body = time.monotonic() + self._seconds, bytearray()
        try:
            with (
                httpx.Client(timeout=self._seconds, trust_env=not is_local) as client,
                client.stream("POST", self._url, json=request, headers=headers) as response,
            ):
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_BYTES:
                        raise self._error("its reply is over 1 MB", "check $WITCAP_API_URL")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            cause = f"it gave no whole reply in {self._seconds:g} s"
            raise self._error(cause, "raise $WITCAP_API_TIMEOUT, or use a smaller model") from None
        except httpx.HTTPError as error:
            cause = f"the request failed ({self._quoted(str(error))})"
            raise self._error(cause, "start the server, or check $WITCAP_API_URL") from None
        return response.status_code, bytes(body)

    def _text_of(self, body: bytes) -> tuple[str, bool]:
        """And whether it is finished. It is empty if the model spent its tokens on thinking."""
        try:
            choice = json.loads(body)["choices"][0]
            message, reason = choice["message"], choice.get("finish_reason")
            content = message.get("content") or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            text = self._hidden(_THOUGHTS.sub("", content)).strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cause = f"its reply isn't a chat completion {self._complaint(body)}".strip()
            raise self._error(cause, f"check $WITCAP_API_URL, {_EXAMPLE}") from None
        if text or reason == "length":
            return text, reason != "length"
        is_refusal = message.get("refusal") or reason == "content_filter"
        cause = "the model declined to answer" if is_refusal else "the model's reply is empty"
        raise self._error(cause, "try another model", is_of_the_row=True)

    def _complaint(self, body: bytes) -> str:
        """Servers put it under `error`, `error.message`, `message` or `detail`."""
        try:
            said = json.loads(body)
        except (ValueError, RecursionError):
            return ""
        while isinstance(said, dict):
            said = said.get("error") or said.get("message") or said.get("detail")
        return f"({self._quoted(said)})" if isinstance(said, str) else ""

    def _quoted(self, text: str) -> str:
        shown = "".join(c if c.isprintable() else " " for c in self._hidden(text))
        return shorten(shown, 200, placeholder="…")

    def _hidden(self, text: str) -> str:
        """A server may echo the key. A short one, such as `none`, is only a placeholder."""
        for secret in (self._secret, self._url.password, *self._url.params.values()):
            if len(secret) > len("none"):
                text = text.replace(secret, "[key]")
        return text

    def _error(self, cause: str, advice: str, is_of_the_row: bool = False) -> ServerError:
        return ServerError(f"{self.key}: {cause}; {advice}", is_of_the_row)


def _address(model: str) -> httpx.URL:
    given = os.environ.get("WITCAP_API_URL", "").strip()
    if not given:
        raise UsageError(f"api:{model}: no server is named; set $WITCAP_API_URL, {_EXAMPLE}")
    try:
        url = httpx.URL(given)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", url.host):
        raise UsageError(f"$WITCAP_API_URL isn't a web address; give one {_EXAMPLE}")
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return url.copy_with(path=f"{path}/chat/completions")


def _time_limit() -> float:
    given = os.environ.get("WITCAP_API_TIMEOUT") or _SECONDS
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise UsageError(f"$WITCAP_API_TIMEOUT is {given}; give a number of seconds, such as 300")
    return seconds


def _data_url(picture: Image.Image) -> str:
    """Only the pixels leave, without the place or camera that the file may hold."""
    if max(picture.size) > _SIDE:
        picture = picture.copy()
        picture.thumbnail((_SIDE, _SIDE))
    buffer = io.BytesIO()
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(buffer, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
