"""The one way to write a command's file. It replaces no input, and nobody's choices."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from witcap.errors import UsageError, WitcapError
from witcap.figure import text_of
from witcap.sources.choices import Choices
from witcap.sources.read import Sources
from witcap.sources.tables import find_table
from witcap.store import sheets
from witcap.store.files import is_same_file, replacing, sole_writer

Input = Sources | str | Path | None  # a folder that is no source, such as a model's, counts whole
_CHOSEN = re.compile(r"\s*chosen[\W_]*(caption|alt)\s*", re.I)
_HEADER_BYTES = 1 << 16


@contextmanager
def writing(path: Path, inputs: Sequence[Input]) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place only once it is whole."""
    if path.is_dir():
        raise WitcapError(f"{path}: this is a folder; give a file name to write to")
    if not path.parent.is_dir():
        raise WitcapError(f"{path}: the folder {path.parent} doesn't exist; create it first")
    if path.exists() and any(_is_in(path, given) for given in inputs if given):
        raise UsageError(f"{path}: this is also an input; give another file to write to")
    _keep_choices(path, inputs)
    lock = path.with_name(f".{path.name}.lock")
    with sole_writer(path, lock):
        try:
            with replacing(path, sole=True) as partial, partial.open("wb") as file:
                yield file
                _keep_choices(path, inputs)  # someone may have started on it meanwhile
        finally:
            with suppress(OSError):  # Windows removes it itself, and won't while it is held
                lock.unlink()


def _is_in(path: Path, given: Sources | str | Path) -> bool:
    if isinstance(given, Sources):
        return given.reads(path)
    named = "/dev/stdin" if given == "-" else given
    return any(is_same_file(named, own) for own in (path, *path.resolve().parents))


def _keep_choices(path: Path, inputs: Sequence[Input]) -> None:
    """Choices that were only copied from the rows' own table are written again."""
    try:
        chosen = _choices(path)
    except WitcapError as error:
        raise WitcapError(
            f"{path}: it may hold captions that you chose, and can't be read to find out; "
            "write to another file"
        ) from error
    for given in inputs if chosen else ():
        if isinstance(given, Sources) and given.names and given.table():
            chosen -= _choices(Path(given.names[0]), given.sheet)
    if chosen:
        raise WitcapError(f"{path}: it holds captions that you chose; write to another file")


def _choices(path: Path, sheet: str | None = None) -> Counter[str]:
    """What stands under `chosen_caption` and `chosen_alt`."""
    found: Counter[str] = Counter()
    for rows in _grids(path, sheet) if path.is_file() and path.stat().st_size else ():
        places: list[int] = []
        for cells in rows:
            texts = [text_of(cell).strip() for cell in cells]
            found.update(texts[n] for n in places if n < len(texts) and texts[n])
            places = places or [n for n, text in enumerate(texts) if _CHOSEN.fullmatch(text)]
    return found


def _grids(path: Path, sheet: str | None) -> Iterator[Iterable[Sequence[Any]]]:
    if path.suffix.lower() in sheets.SUFFIXES:
        book = sheets.Workbook(path)
        yield from (book.rows(name) for name in book.names if sheet in (None, name))
        return
    with path.open("rb") as file:  # a spreadsheet may have saved it in any encoding
        start = file.read(_HEADER_BYTES).replace(b"\0", b"").decode("latin-1")
    if re.search(r"chosen_(caption|alt)|Chosen [Cc]aption[\"\t,;\r\n]", start):
        table = find_table(path, Choices(columns={"caption": "chosen_caption"}, quiet=True))
        if not table or any(record.error for record in table.records()):
            raise WitcapError(f"{path}: its rows can't all be read")
        yield (line.cells for line in table.lines())
