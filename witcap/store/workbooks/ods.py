"""Reading `.ods`, which holds the text that each cell shows."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import product
from typing import Any
from zipfile import ZipFile

from witcap.errors import WitcapError
from witcap.figure import text_of
from witcap.store.workbooks.sheet import Cell, Formula, Range, Sheet
from witcap.store.workbooks.shown import date_cell
from witcap.store.workbooks.xlsx import elements

MAX_COPIES = 5_000_000  # a few bytes can repeat a cell a billion times
_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "table", "text", "style")
)
_OWN_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def read(archive: ZipFile) -> Iterator[Sheet]:
    sheet, hidden, top, copies = Sheet("", False), set(), 0, 0
    tags = (f"{_STYLE}table-properties", f"{_TABLE}table", f"{_TABLE}table-row")
    for element in elements(archive, "content.xml", *tags):
        if element.get(f"{_TABLE}display") == "false":
            hidden.add(element.getparent().get(f"{_STYLE}name"))
        elif element.tag == f"{_TABLE}table":
            sheet.name = element.get(f"{_TABLE}name", "")
            sheet.is_hidden = element.get(f"{_TABLE}style-name") in hidden
            yield sheet
            sheet, top = Sheet("", False), 0
        elif element.tag == f"{_TABLE}table-row":
            rows, left = range(top, top := top + _count(element, "rows-repeated")), 0
            for own in element:
                columns = range(left, left := left + _count(own, "columns-repeated"))
                down, across = _count(own, "rows-spanned") - 1, _count(own, "columns-spanned") - 1
                if down or across:
                    first = rows.start, columns.start
                    sheet.merges.append(Range(*first, first[0] + down, first[1] + across))
                cell, formula = _cell(own), own.get(f"{_TABLE}formula", "").partition("=")[2]
                if not cell and not formula:
                    continue
                if (copies := copies + len(rows) * len(columns) - 1) > MAX_COPIES:
                    raise WitcapError(f"it repeats cells over {MAX_COPIES:,} times; clear them")
                for row, column in product(rows, columns):
                    sheet.put(row, column, cell or "")
                    if formula:
                        saved = 0 if getattr(cell, "value", None) == 0 else cell
                        sheet.formulas.append(Formula(row, column, formula, saved))


def _count(element: Any, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _cell(element: Any) -> str | None:
    kind, lines = element.get(f"{_OFFICE}value-type"), list(element.iterchildren(f"{_TEXT}p"))
    if not kind and not lines:
        return None
    text = "\n".join(map(_text, lines)) or element.get(f"{_OFFICE}string-value", "")
    if element.get(_OWN_TYPE) == "error":
        return Cell(text, is_error=True)
    if kind in ("float", "percentage", "currency"):
        value = float(element.get(f"{_OFFICE}value"))
        text = Cell(text.strip() if lines else text_of(value), value=value)
    elif kind == "boolean":
        truth = element.get(f"{_OFFICE}boolean-value") == "true"
        text = Cell(text or str(truth).upper(), value=truth)
    elif kind == "date":
        with suppress(ValueError):  # a year before 1
            when = datetime.fromisoformat(element.get(f"{_OFFICE}date-value"))
            text = date_cell(text or text_of(when), when)
    for link in (link for line in lines if len(line) for link in line.iter(f"{_TEXT}a")):
        # A relative link starts inside the file, as if that were a folder.
        target = link.get("{http://www.w3.org/1999/xlink}href", "").removeprefix("../")
        return Cell(text, link=target)
    return text


def _text(element: Any) -> str:
    own = _SPACES.get(element.tag, "") * int(element.get(f"{_TEXT}c", 1)) or element.text or ""
    return own + "".join(_text(child) + (child.tail or "") for child in element)
