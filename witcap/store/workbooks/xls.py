"""Reading `.xls`."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import xlrd
from xlrd.biffh import XL_EOF, XL_FORMULA, XL_HLINK
from xlrd.formula import FMLA_TYPE_CELL, decompile_formula

from witcap.store.workbooks.sheet import Cell, Formula, Range, Sheet
from witcap.store.workbooks.shown import EXCEL, LIBREOFFICE, MAC, shown

_SUMMARY = "SummaryInformation".encode("utf-16-le")  # every spreadsheet program saves one
_FILE_LINK = bytes.fromhex("0303000000000000c000000000000046")


def read(data: bytes) -> Iterator[Sheet]:
    options = {"formatting_info": True, "ragged_rows": True, "on_demand": True}
    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
    epoch = MAC if book.datemode else LIBREOFFICE if book.user_name == "Calc" else EXCEL
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for own in book:
        sheet = Sheet(own.name, bool(own.visibility), _SUMMARY not in data)
        for row in range(own.nrows):
            for column, cell in enumerate(own.row(row)):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    text: str = Cell(xlrd.error_text_from_code[cell.value], is_error=True)
                else:
                    value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
                    text = shown(value, codes[cell.xf_index], epoch) if value != "" else ""
                sheet.put(row, column, text)
        for top, below, left, beyond in own.merged_cells:
            sheet.merges.append(Range(top, left, below - 1, beyond - 1))
        links = iter(own.hyperlink_list)
        for kind, record in _records(book, own.number):
            if kind == XL_FORMULA:
                row, column = struct.unpack_from("<HH", record)
                saved = own.cell_value(row, column)
                saved = None if saved == "" and sheet.is_from_a_script else saved
                sheet.formulas.append(Formula(row, column, _formula(book, record), saved))
            elif kind == XL_HLINK and (link := next(links)).url_or_path:
                area = Range(link.frowx, link.fcolx, link.lrowx, link.lcolx)
                sheet.links.append((area, _target(link, record)))
        yield sheet


def _records(book: Any, sheet: int) -> Iterator[tuple[int, bytes]]:
    """xlrd doesn't say which cells are formulas, so the sheet is gone over again."""
    book._position = book._sh_abs_posn[sheet]
    while (parts := book.get_record_parts())[0] != XL_EOF:
        yield parts[0], parts[2]


def _formula(book: Any, record: bytes) -> str:
    row, column, size = struct.unpack_from("<HH16xH", record)
    with suppress(Exception):  # xlrd knows only the commoner kinds
        text = decompile_formula(book, record[22:], size, FMLA_TYPE_CELL, row, column) or ""
        for name in book.sheet_names():  # or `R&D!A1` would pass for joined text
            text = text.replace(f"{name}!", f"'{name}'!")
        return text
    return ""


def _target(link: Any, record: bytes) -> str:
    target = link.url_or_path
    if isinstance(target, bytes):
        target = target.decode("cp1252", "replace")
    elif after := record.partition(_FILE_LINK)[2]:  # xlrd forgets how many folders up it is
        target = "../" * after[0] + target
    return f"{target}#{link.textmark}" if link.textmark else target
