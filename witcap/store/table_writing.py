"""Writing rows of values as CSV, TSV, `.xlsx` or `.ods`. Text never becomes a formula."""

import codecs
import csv
import datetime
import io
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from witcap.errors import WitcapError
from witcap.figure import text_of

SUFFIXES = (".csv", ".tsv", ".xlsx", ".ods")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_FIRST_YEAR = 1901  # spreadsheet programs disagree on earlier dates, so those are written as text
_ABSOLUTE = re.compile(r"[a-z]+:|[/\\#]", re.I)
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![\d.,]*\s*\Z))")  # a signed number is none
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"
_ODS_MANIFEST = f"""<manifest:manifest xmlns:manifest="{_ODF}:manifest:1.0" manifest:version="1.2">
<manifest:file-entry manifest:full-path="/" manifest:media-type="{_ODS_TYPE}"/>
<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>
</manifest:manifest>"""
_ODS_CONTENT = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document-content office:version="1.2" xmlns:xlink="http://www.w3.org/1999/xlink"
 xmlns:office="{_ODF}:office:1.0" xmlns:table="{_ODF}:table:1.0" xmlns:text="{_ODF}:text:1.0"
 xmlns:style="{_ODF}:style:1.0" xmlns:number="{_ODF}:datastyle:1.0"><office:automatic-styles>
<number:date-style style:name="iso"><number:year number:style="long"/><number:text>-</number:text
><number:month number:style="long"/><number:text>-</number:text><number:day number:style="long"
/></number:date-style><style:style style:name="day" style:family="table-cell"
 style:data-style-name="iso"/></office:automatic-styles><office:body><office:spreadsheet
><table:table table:name="Sheet1"><table:table-column table:number-columns-repeated="{{width}}"
/>{{rows}}</table:table></office:spreadsheet></office:body></office:document-content>"""

Rows = Iterable[Sequence[Any]]


def looks_like_a_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def as_text(cell: str) -> str:
    """For CSV and TSV."""
    return f"'{cell}" if looks_like_a_formula(cell) else cell


def unguarded(cell: str) -> str:
    """The reverse, trimmed."""
    return (cell[1:] if cell[:1] == "'" and looks_like_a_formula(cell[1:]) else cell).strip()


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
        case ".xlsx":  # in memory first, as a zip that meets a full disk complains again later
            file.write(_as_xlsx(rows))
        case ".ods":
            file.write(_as_ods(rows))
        case ".tsv":
            _write_text(file, rows, "\t", "utf-8")
        case _:  # without the byte-order mark, Excel garbles accents
            _write_text(file, rows, ",", "utf-8-sig")


def _write_text(file: IO[bytes], rows: Rows, delimiter: str, encoding: str) -> None:
    csv.writer(codecs.getwriter(encoding)(file), delimiter=delimiter).writerows(
        [as_text(text_of(cell)) for cell in row] for row in rows
    )


def _typed(cell: Any) -> Any:
    """The number, truth or day that shows the same as the cell, or else its text."""
    value, text = getattr(cell, "value", cell), text_of(cell)
    if isinstance(value, int | float) and text_of(value).upper() == text.upper():
        return value
    if isinstance(value, datetime.date) and value.year >= _FIRST_YEAR and text == str(value)[:10]:
        return datetime.date.fromisoformat(text)
    return str(text)


def _as_xlsx(rows: Rows) -> bytes:
    from xlsxwriter import Workbook

    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd"}
    with Workbook(saved := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                if (link := getattr(cell, "link", "")) and not link.startswith("#"):
                    is_web = re.match("(https?|ftp)://|mailto:", link)
                    path = unquote(re.sub("^file://(/(?=.:))?", "", link))
                    sheet.write_url(line, column, link if is_web else f"external:{path}")
                if isinstance(value := _typed(cell), datetime.date):
                    sheet.set_column(column, column, len("yyyy-mm-dd") + 1)  # or it shows ####
                if value != "":
                    write = sheet.write_string if isinstance(value, str) else sheet.write
                    write(line, column, value)
    return saved.getvalue()


def _as_ods(rows: Sequence[Sequence[Any]]) -> bytes:
    """Written as text, which is many times faster than a library's tree on a large table."""
    lines = ("".join(map(_ods_cell, row or [None])) for row in rows)
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    content = _ODS_CONTENT.format(width=max([1, *map(len, rows)]), rows=table)
    with ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr(ZipInfo("mimetype"), _ODS_TYPE)
        archive.writestr(ZipInfo("META-INF/manifest.xml"), _ODS_MANIFEST)
        archive.writestr(ZipInfo("content.xml"), _NOT_IN_XML.sub("\ufffd", content), ZIP_DEFLATED)
    return saved.getvalue()


def _ods_cell(cell: Any) -> str:
    value, text = _typed(cell), escape(text_of(cell))
    if not text:
        return "<table:table-cell/>"
    if isinstance(value, bool):
        kind, text = f'"boolean" office:boolean-value="{text.lower()}"', text.upper()
    elif isinstance(value, datetime.date):
        kind = f'"date" office:date-value="{value}" table:style-name="day"'
    else:
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    text = re.sub(r"(?<!\S) ", "<text:s/>", text).replace("\t", "<text:tab/>")
    lines = re.split(r"\r\n?|\n", text)
    if link := getattr(cell, "link", ""):
        # A relative link starts inside the file, as if that were a folder.
        target = escape(link if _ABSOLUTE.match(link) else f"../{link}")
        lines = [f'<text:a xlink:type="simple" xlink:href="{target}">{s}</text:a>' for s in lines]
    text = "".join(f"<text:p>{line}</text:p>" for line in lines)
    return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"
