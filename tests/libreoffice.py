"""Workbooks that LibreOffice really wrote, and what it shows of witcap's."""

import csv
import os
import shutil
import subprocess
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

_AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true"
_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}"'
    for prefix, name in {
        **{name: f"{name}:1.0" for name in ("office", "table", "text", "style")},
        "number": "datastyle:1.0",
        "of": "of:1.2",
    }.items()
)
_DAY = (
    '<number:date-style style:name="dmy"><number:day/><number:text>/</number:text><number:month/>'
    "<number:text>/</number:text><number:year/></number:date-style>"
    '<style:style style:name="day" style:family="table-cell" style:data-style-name="dmy"/>'
)


class LibreOffice:
    def __init__(self, folder: Path):
        if not shutil.which("soffice"):
            reason = "LibreOffice isn't installed: apt-get install libreoffice-calc-nogui"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        self._profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"

    def convert(self, paths, kind, folder):
        command = ["soffice", self._profile, "--headless", "--convert-to", kind, "--outdir", folder]
        environment = os.environ | {"LC_ALL": "en_US.UTF-8"}
        subprocess.run([*command, *paths], check=True, capture_output=True, env=environment)

    def shows(self, *names):
        """The rows of each file's first sheet. Their stems must differ."""
        self.convert(names, _AS_SHOWN, "shown")
        texts = (Path("shown", Path(name).stem + ".csv").read_text("utf-8") for name in names)
        return [list(csv.reader(text.splitlines(keepends=True))) for text in texts]


def cell(text="", **attributes):
    """`office_value_type="date"` stands for `office:value-type`. Text may hold markup."""
    names = (name.replace("_", ":", 1).replace("_", "-") for name in attributes)
    pairs = (f"{n}={quoteattr(str(v))}" for n, v in zip(names, attributes.values(), strict=True))
    inside = f"<text:p>{text}</text:p>" if text else ""
    return f"<table:table-cell {' '.join(pairs)}>{inside}</table:table-cell>"


def row(*cells, times=1):
    inside = "".join(own if own.startswith("<table:") else cell(own) for own in cells or [""])
    return f'<table:table-row table:number-rows-repeated="{times}">{inside}</table:table-row>'


def flat(**sheets):
    """The text of a `.fods` file. Its style `day` shows 17/4/31."""
    tables = (
        f'<table:table table:name="{n}">{"".join(r)}</table:table>' for n, r in sheets.items()
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {_NAMESPACES} office:version="1.2" '
        'xmlns:xlink="http://www.w3.org/1999/xlink" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet">'
        f"<office:automatic-styles>{_DAY}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{''.join(tables)}</office:spreadsheet></office:body>"
        "</office:document>"
    )
