"""Opening files, compressed or not, as UTF-8 text."""

import bz2
import gzip
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path, PurePath
from typing import IO, Any

from witcap.errors import WitcapError

MAX_LINE_CHARACTERS = 16_000_000
# What Synology, QNAP, macOS and Windows leave among people's files.
_SYSTEM_NAMES = {"@eadir", "#recycle", "@recycle", "__macosx", "$recycle.bin", "thumbs.db"}


def is_hidden(name: str) -> bool:
    """For a path within a folder or an archive. `~$` starts the name of Excel's lock."""
    parts = (part for part in PurePath(name).parts if part != "..")
    return any(part.startswith((".", "~$")) or part.lower() in _SYSTEM_NAMES for part in parts)


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not name.endswith("/") and not is_hidden(name)]


def _open_zip(path: Path, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:  # its member keeps the file open
        if len(names := _members(archive)) != 1:
            raise WitcapError(f"{path}: it holds {len(names)} files, not one; unzip it first")
        try:
            return archive.open(names[0])
        except RuntimeError as error:
            raise WitcapError(f"{path}: {error}; unzip it first") from error


_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def inner_suffix(path: Path) -> str:
    """The extension under any compression: `.tsv` for `rows.TSV.gz`."""
    if path.suffix.lower() == ".zip":
        with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
            if len(names := _members(archive)) == 1:
                return PurePath(names[0]).suffix.lower()
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile) as error:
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


def is_text(text: str) -> bool:
    """Not so with a lone surrogate, which is how Python passes on a byte that it can't decode."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def lines_in(file: IO[bytes], name: str | Path) -> Iterator[str]:
    """With their ends. A fault is reported with its line, once the lines before it are out."""
    text = TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if not is_text(line) or (number == 1 and "\0" in line):
            raise WitcapError(f"{name}, line {number}: this isn't UTF-8 text; save it as UTF-8")
        if len(line) > MAX_LINE_CHARACTERS:
            raise WitcapError(
                f"{name}, line {number}: it is over {MAX_LINE_CHARACTERS:,} characters long; "
                "put each row on a line of its own"
            )
        yield line


def read_lines(path: Path) -> Iterator[str]:
    with open_bytes(path) as file:
        yield from lines_in(file, path)


def first_line(path: Path) -> str:
    """The start of the first line that isn't blank. It only tells a format, so any bytes do."""
    with open_bytes(path) as file:
        text = TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
        lines = iter(lambda: text.readline(4096), "")
        return next((line.strip() for line in lines if line.strip()), "")


def parse_json(text: str | bytes) -> Any:
    """Every fault is a ValueError."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def read_json(path: Path) -> Any:
    try:
        with open_text(path) as file:
            return parse_json(file.read())
    except ValueError as error:
        raise WitcapError(f"{path}: the JSON is damaged ({error}); download it again") from error
