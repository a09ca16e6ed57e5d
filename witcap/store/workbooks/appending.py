"""Adding columns to one sheet of an `.xlsx` or `.xlsm`, while all else stays byte for byte."""

import io
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from witcap.errors import WitcapError
from witcap.store.workbooks.xlsx import placed, range_of

_COLUMNS, _WIDTH = 16_384, "30"
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Excel refuses an .xlsx that holds macros, or says that it does.
_MACROS = re.compile(rb"<[^<>]*vbaProject[^<>]*/>")
_MACRO_TYPE = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_PLAIN_TYPE = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"

Added = Mapping[int, Sequence[Any]]  # by row, from 0
Filled = Mapping[tuple[int, int], Any]  # by row and column


def append_columns(
    file: IO[bytes], book: bytes, part: str, width: int, added: Added, filled: Filled
) -> None:
    """They go in the first columns from `width` on that hold nothing. `filled` replaces cells."""
    with ZipFile(io.BytesIO(book)) as old, ZipFile(saved := io.BytesIO(), "w") as new:
        for entry in old.infolist():
            data = old.read(entry)
            if entry.filename == part:
                data = _with_columns(etree.fromstring(data), width, added, filled)
            elif entry.filename.endswith(("[Content_Types].xml", "workbook.xml.rels")):
                data = _MACROS.sub(b"", data).replace(_MACRO_TYPE, _PLAIN_TYPE)
            if "vbaProject" not in entry.filename:
                new.writestr(entry, data, ZIP_DEFLATED)
    file.write(saved.getvalue())


def _with_columns(sheet: Any, start: int, added: Added, filled: Filled) -> bytes:
    prefix, count = sheet.tag.removesuffix("worksheet"), max(map(len, added.values()))
    rows, number, header = {}, -1, min(added)
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        number = int(row.get("r", number + 2)) - 1
        if number >= header:
            rows[number] = row
    taken = {n for row in rows.values() for n, cell in placed(row) if len(cell)}
    for merge in sheet.iterfind("{*}mergeCells/{*}mergeCell"):
        top, left, bottom, right = range_of(merge)
        if bottom >= header and left < start and right == _COLUMNS - 1:  # a whole row's heading
            merge.set("ref", xl_range(top, left, bottom, start - 1))
        elif bottom >= header:
            taken.update(range(left, right + 1))
    for column in sorted(taken):
        start = column + 1 if start <= column < start + count else start
    if start + count > _COLUMNS:
        raise WitcapError("the sheet has no free columns for the results; write .csv or .ods")
    own: dict[int, dict[int, Any]] = {n: dict(enumerate(row, start)) for n, row in added.items()}
    for (number, column), value in filled.items():
        own[number][column] = value
    for number, values in own.items():
        row, cells = rows[number], dict(placed(rows[number]))
        row.attrib.pop("spans", None)
        cells |= {n: _cell(prefix, value) for n, value in values.items()}
        for column, cell in cells.items():
            cell.set("r", cell.get("r") or xl_rowcol_to_cell(number, column))
        row[:] = [cells[column] for column in sorted(cells)]
    for dimension in sheet.iterfind("{*}dimension"):
        _, _, bottom, right = range_of(dimension)
        dimension.set("ref", xl_range(0, 0, max(bottom, *added), max(right, start + count - 1)))
    _show_columns(sheet, prefix, start + 1, start + count)
    return etree.tostring(sheet, encoding="UTF-8", xml_declaration=True, standalone=True)


def _cell(prefix: str, value: Any) -> Any:
    cell = etree.Element(f"{prefix}c")
    if isinstance(value, int | float):
        cell.set("t", "b" if isinstance(value, bool) else "n")
        etree.SubElement(cell, f"{prefix}v").text = f"{value:.16g}"
    elif value:
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{prefix}is"), f"{prefix}t")
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        text.text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    return cell


def _show_columns(sheet: Any, prefix: str, first: int, last: int) -> None:
    """People hide the columns beside a table. Here they are counted from 1."""
    if (columns := sheet.find("{*}cols")) is None:
        sheet.find("{*}sheetData").addprevious(columns := etree.Element(f"{prefix}cols"))
    kept = [etree.Element(f"{prefix}col", min=str(first), max=str(last), width=_WIDTH)]
    for old in columns.iterchildren("{*}col"):
        low, high = int(old.get("min")), int(old.get("max"))
        for ends in ((low, min(high, first - 1)), (max(low, last + 1), high)):
            if ends[0] <= ends[1]:
                kept.append(deepcopy(old))
                kept[-1].attrib.update({"min": str(ends[0]), "max": str(ends[1])})
    columns[:] = sorted(kept, key=lambda column: int(column.get("min")))
