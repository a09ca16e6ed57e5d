"""The workbooks that tests read and write again."""

import datetime
from pathlib import Path

import openpyxl
import xlsxwriter
from libreoffice import cell, row

from witcap import Sources
from witcap.sources import annotated

DAY = datetime.date(1931, 4, 17)
EVENING = datetime.datetime(1931, 4, 17, 18, 5)
FORMATTED = [
    (DAY, "yyyy", "1931"),
    (DAY, "mmm yyyy", "Apr 1931"),
    (DAY, "mmmm d, yyyy", "April 17, 1931"),
    (DAY, "d. mmmm yyyy", "17. April 1931"),
    (DAY, "[$-809]dd mmmm yyyy;@", "17 April 1931"),
    (DAY, "mmm-yy", "Apr 1931"),
    (DAY, "mm/yyyy", "1931-04"),
    (DAY, "d-mmm", "17-Apr"),
    (DAY, '"c. "yyyy', "c. 1931"),
    (DAY, "mm-dd-yy", "1931-04-17"),  # which openpyxl saves as Excel's built-in 14
    (DAY, "dd/mm/yyyy", "1931-04-17"),
    (DAY, "d.m.yy", "1931-04-17"),
    (DAY, "ddd dd/mm/yy", "Fri 1931-04-17"),
    (DAY, "ddd dd/mm", "Fri 17/04"),
    (DAY, "d-mmm-yy", "1931-04-17"),
    (DAY, "yyyy-mm-dd hh:mm:ss", "1931-04-17"),
    (EVENING, "dd/mm/yy hh:mm", "1931-04-17 18:05"),
    (EVENING, "h:mm AM/PM", "6:05 PM"),
    (datetime.date(1885, 6, 12), "yyyy-mm-dd", "1885-06-12"),
    (datetime.date(1885, 6, 12), "dddd d mmmm yyyy", "Friday 12 June 1885"),
    (42, "0000", "0042"),
    (42, '"IMG_"0000', "IMG_0042"),
    (1930, '"c. "0', "c. 1930"),
    (1930, '0"s"', "1930s"),
    (1234.5, "#,##0.00", "1,234.50"),
    (0.25, "0%", "25%"),
    (1.5, "General", "1.5"),
    (190304170001, "General", "190304170001"),
    (True, "General", "TRUE"),
    ("007", '"No. "@', "No. 007"),
]


def link(target, text):
    return f'<text:a xlink:type="simple" xlink:href="{target}">{text}</text:a>'


def formula(text):
    return cell(table_formula=f"of:={text}")


def merged(text, rows=1, columns=1):
    return cell(text, table_number_rows_spanned=rows, table_number_columns_spanned=columns)


def covered(text=""):
    return f"<table:covered-table-cell><text:p>{text}</text:p></table:covered-table-cell>"


def dated(day):
    return cell(office_value_type="date", office_date_value=day, table_style_name="day")


SHEETS = {
    "Dates": [row("Image", "Date"), *(row("a.png", dated(f"{day}-01-01")) for day in (1850, 1900))],
    "Formulas": [
        row("Image", "Caption", "Title", "Notes"),
        row(formula('"a"&".png"'), formula("1-1"), formula('""'), formula("1/0")),
        row("b.png", formula("NA()"), "Weirs"),
        row("c.png", "A weir", formula("1/0")),
    ],
    "R&amp;D": [row("Image", "Caption"), row("a.png", formula("[$'R&D'.C9]"))],
    "Merged": [
        row(merged("Image", columns=3), covered(), covered()),
        row(merged("Image", 2), merged("Description", 2), merged("When", columns=2), covered()),
        row(covered(), covered(), "From", "To"),
        row("a.png", merged("A weir", 4), "1903", "1904"),
        row("b.png", covered("Old words")),
        row("", covered()),
        row("c.png", covered()),
        row("d.png"),
    ],
    "Links": [
        row("Image", "Caption", "page_url"),
        row(
            link("scans/old%20weir.png", "view"),
            link("http://127.0.0.1/x", "A weir"),
            link("http://127.0.0.1/wiki/Weir", "Weir"),
        ),
        row(formula('HYPERLINK("scans/old weir.png";"view")')),
        row(formula('HYPERLINK("file:///C:/Scans/old%20weir.png";"view")')),
        row(link("http://127.0.0.1/record/7", "old weir.png")),
        row(link("../up.png", "view")),
        row(link("http://127.0.0.1/a%20b.png", "view")),
    ],
    "Stray": [
        row("Image", "Caption", cell(table_number_columns_repeated=253), "x"),
        row("a.png", "A weir"),
        row(times=65_000),
        row(cell(table_number_columns_repeated=7), "y"),
    ],
}


def write_formatted(path, cases=FORMATTED, **options):
    book = openpyxl.Workbook(**options)
    book.active.append(["Image", "Caption"])
    for number, (value, code, _) in enumerate(cases, 2):
        book.active.append(["a.png", value])
        book.active.cell(number, 2).number_format = code
    book.save(path)


def write_uncalculated(path, cells=("a.png", '=A2&" in 1903"')):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Image", "Caption", "Notes"])
        sheet.write_row(1, 0, cells)


def read(path, **options):
    return list(Sources(path, **options).rows())


def annotate(source, name, result=None, **options):
    table = Sources(source, **options).table()
    annotated.check_fits(table, Path(name))
    with Path(name).open("wb") as file:
        results = [result or {"verdict": "fine"} for _ in table.records()]
        annotated.write_annotated(file, Path(name), table, results)
