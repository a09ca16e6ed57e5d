"""Reading `.xlsx` and `.xlsm`. No library gives formulas and their values sparsely, in one pass."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any
from zipfile import ZipFile

from lxml import etree
from xlrd.formatting import std_format_strings
from xlsxwriter.utility import xl_cell_to_rowcol

from witcap.store.workbooks.sheet import Cell, Formula, Range, Sheet
from witcap.store.workbooks.shown import EXCEL, LIBREOFFICE, MAC, shown

# The East Asian ones are dates that each locale shows its own way.
_BUILT_IN = std_format_strings | dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


def read(archive: ZipFile) -> Iterator[Sheet]:
    (main,) = _related(archive, "", "officeDocument").values()
    book = etree.fromstring(archive.read(main))
    epoch = EXCEL if book.find("{*}fileVersion[@appName='Calc']") is None else LIBREOFFICE
    epoch = MAC if _is_set(book, "workbookPr", "date1904") else epoch
    strings = [
        _text(item)
        for part in _related(archive, main, "sharedStrings").values()
        for item in elements(archive, part, "{*}si")
    ]
    codes = {}
    for part in _related(archive, main, "styles").values():
        styles = etree.fromstring(archive.read(part))
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        known = _BUILT_IN | {int(code.get("numFmtId")): code.get("formatCode") for code in own}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            codes[str(number)] = known.get(int(style.get("numFmtId", 0)), "")
    parts = _related(archive, main, "worksheet")
    for entry in book.iterfind("{*}sheets/{*}sheet"):
        if not (part := parts.get(_id(entry), "")):  # a chart
            continue
        sheet = Sheet(entry.get("name"), entry.get("state", "visible") != "visible", part=part)
        sheet.is_from_a_script = _is_set(book, "calcPr", "fullCalcOnLoad")
        links, row = _related(archive, part, "hyperlink"), -1
        for element in elements(archive, part, "{*}row", "{*}mergeCell", "{*}hyperlink"):
            if element.tag.endswith("row"):
                row = int(element.get("r", row + 2)) - 1
                for column, cell in placed(element):
                    _read_cell(sheet, row, column, cell, strings, codes, epoch)
            elif element.tag.endswith("mergeCell"):
                sheet.merges.append(range_of(element))
            elif link := links.get(_id(element)):
                place = element.get("location")
                sheet.links.append((range_of(element), f"{link}#{place}" if place else link))
        yield sheet


def _read_cell(
    sheet: Sheet, row: int, column: int, cell: Any, strings: list[str], codes: dict, epoch: datetime
) -> None:
    parts = {child.tag.rpartition("}")[2]: child for child in cell}
    kind, text = cell.get("t"), (parts["v"].text or "") if "v" in parts else None
    value: Any = None
    if "is" in parts:
        value = _text(parts["is"])
    elif kind in ("str", "e", "inlineStr"):
        value = text and _unescaped(text)
    elif text and kind == "d":
        value = datetime.fromisoformat(text if "-" in text else f"2000-01-01T{text}")
    elif text:
        value = strings[int(text)] if kind == "s" else float(text)
        value = bool(value) if kind == "b" else value
    if "f" in parts:
        sheet.formulas.append(Formula(row, column, parts["f"].text or "", value))
    if value is not None:
        code = codes.get(cell.get("s", "0"), "")
        text = Cell(value, is_error=True) if kind == "e" else shown(value, code, epoch)
        sheet.put(row, column, text)


def elements(archive: ZipFile, part: str, *tags: str) -> Iterator[Any]:
    """Each is emptied after its turn, so that a large sheet is never in memory whole."""
    with archive.open(part) as file:
        for _, element in etree.iterparse(file, tag=tags, remove_comments=True):
            yield element
            element.clear()


def placed(row: Any) -> Iterator[tuple[int, Any]]:
    """Its cells with their columns. One with no address follows the one before it."""
    column = -1
    for cell in row.iterchildren("{*}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        column = _column(letters) if letters else column + 1
        yield column, cell


@cache
def _column(letters: str) -> int:
    return xl_cell_to_rowcol(f"{letters}1")[1]


def range_of(element: Any) -> Range:
    first, _, last = element.get("ref").partition(":")
    return Range(*xl_cell_to_rowcol(first), *xl_cell_to_rowcol(last or first))


def _related(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts or addresses of one kind that a part refers to, by their ids."""
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        entry.get("Id"): entry.get("Target")
        if kind == "hyperlink"
        else posixpath.normpath(posixpath.join(folder, entry.get("Target"))).lstrip("/")
        for entry in etree.fromstring(archive.read(listing))
        if entry.get("Type", "").endswith(f"/{kind}")
    }


def _id(element: Any) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def _is_set(book: Any, tag: str, name: str) -> bool:
    return any(element.get(name) in ("1", "true") for element in book.iterfind(f"{{*}}{tag}"))


def _text(item: Any) -> str:
    """Without its phonetic guide."""
    runs = (run for run in item.iter("{*}t") if not run.getparent().tag.endswith("rPh"))
    return _unescaped("".join(run.text or "" for run in runs))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
