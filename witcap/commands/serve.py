"""`witcap serve`."""

import socket
from typing import Any

import click

from witcap.commands import loading, options
from witcap.errors import WitcapError
from witcap.progress import notes

_LOOPBACK = "127.0.0.1"


@click.command(epilog="Example: witcap serve --port 8080")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, help="0 takes any free one.")
@click.option(
    "--allow-host",
    "hosts",
    metavar="HOST[:PORT]",
    multiple=True,
    help="Also fetch images and articles from here, not only from Wikimedia. Repeatable.",
)
@options.caption_models
@options.matcher
def serve(port: int, hosts: tuple[str, ...], matcher: str, **models: Any) -> None:
    """Serve the web page and its JSON API on this computer, with the models kept warm."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise WitcapError(
            f"port {port}: it is in use or not allowed; choose another with --port"
        ) from error
    with listener:
        captioner = loading.load_captioner(**models)
        ranker = loading.load_ranker(None, matcher, models["offline"], models["device"])
        import uvicorn

        from witcap.api.checker import Checker
        from witcap.web.app import create_app
        from witcap.web.service import Service

        checker = Checker(ranker.embedder, models["entailment"], device=models["device"])
        service = Service(captioner, ranker, hosts, models["offline"], checker)
        service.warm_up()
        server = uvicorn.Server(uvicorn.Config(create_app(service), log_config=None))
        notes.info("witcap is at http://%s:%d/ (Ctrl-C stops it)", *listener.getsockname())
        try:
            server.run([listener])
        except KeyboardInterrupt:
            return
