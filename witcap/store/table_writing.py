"""Writing rows of values as CSV, TSV, `.xlsx` or `.ods`. Text never becomes a formula."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from witcap.errors import WitcapError
from witcap.figure import text_of

SUFFIXES = (".csv", ".tsv", ".xlsx", ".ods")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_FIRST_YEAR = 1_048_576, 16_384, 32_767, 1900
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*\s*\Z))")  # a signed number is none
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Rows = Iterable[Sequence[Any]]


def looks_like_a_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def check_fits(path: Path, rows: Rows) -> None:
    """Excel's limits, past which a writer would cut the table short."""
    for number, row in enumerate(rows if path.suffix.lower() == ".xlsx" else (), 1):
        is_long = any(len(cell) > _EXCEL_CHARACTERS for cell in row if isinstance(cell, str))
        if is_long or number > _EXCEL_ROWS or len(row) > _EXCEL_COLUMNS:
            raise WitcapError(
                f"{path}: row {number} is past Excel's limits of {_EXCEL_CHARACTERS:,} characters "
                f"in a cell and {_EXCEL_ROWS:,} rows; write .csv or .ods"
            )


def write_table(file: IO[bytes], path: Path, rows: Sequence[Sequence[Any]]) -> None:
    """In the format that `path` ends in."""
    check_fits(path, rows)
    match path.suffix.lower():
        case ".xlsx":
            _write_xlsx(file, rows)
        case ".ods":
            _write_ods(file, rows)
        case ".tsv":
            _write_text(file, rows, "\t", "utf-8")
        case _:  # without the byte-order mark, Excel garbles accents
            _write_text(file, rows, ",", "utf-8-sig")


def _write_text(file: IO[bytes], rows: Rows, delimiter: str, encoding: str) -> None:
    text = io.TextIOWrapper(file, encoding, newline="")
    csv.writer(text, delimiter=delimiter).writerows(
        [f"'{cell}" if looks_like_a_formula(cell) else cell for cell in map(text_of, row)]
        for row in rows
    )
    text.detach()


def _write_xlsx(file: IO[bytes], rows: Rows) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        formats = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, int | float):
                    sheet.write(line, column, cell)
                elif type(cell) in formats and cell.year >= _EXCEL_FIRST_YEAR:
                    sheet.write_datetime(line, column, cell, formats[type(cell)])
                elif text := text_of(cell):
                    sheet.write_string(line, column, text)


def _write_ods(file: IO[bytes], rows: Rows) -> None:
    from odfdo import Cell, Document, Paragraph, Row, Table

    def cell_of(value: Any) -> Any:
        if isinstance(value, int | float | datetime.date):
            return Cell(value)
        cell = Cell()
        if text := _NOT_IN_XML.sub("\ufffd", text_of(value)):
            cell.type = "string"
            for line in re.split(r"\r\n?|\n", text):
                cell.append(Paragraph(line))
        return cell

    def row_of(values: Sequence[Any]) -> Any:
        row = Row()
        row.extend_cells([cell_of(value) for value in values or [None]])
        return row

    table, document = Table("Sheet1"), Document("spreadsheet")
    table.extend_rows([row_of(values) for values in rows])  # appending each is quadratic
    document.body.clear()
    document.body.append(table)
    document.save(saved := io.BytesIO())
    file.write(saved.getvalue())
