"""Opening files, compressed or not, as UTF-8 text."""

import bz2
import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

from witcap.errors import WitcapError

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def inner_suffix(path: Path) -> str:
    """The extension under any compression: `.tsv` for `rows.TSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise WitcapError(
            f"{path}: the archive is cut off or damaged; download it again"
        ) from error
    except OSError as error:
        raise WitcapError(f"{path}: {error.strerror or error}; check the path") from error


@contextmanager
def as_text(file: IO[bytes], name: str | Path) -> Iterator[IO[str]]:
    try:
        yield TextIOWrapper(file, encoding="utf-8-sig", newline="")
    except UnicodeDecodeError as error:
        raise WitcapError(f"{name}: this isn't UTF-8 text; save it as UTF-8") from error


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as file, as_text(file, path) as text:
        yield text


def first_line(path: Path) -> str:
    """The start of the first line that isn't blank."""
    with open_text(path) as file:
        lines = iter(lambda: file.readline(4096), "")
        return next((line.strip() for line in lines if line.strip()), "")
