"""Reading a workbook's sheets as rows of values."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.store.reading import open_bytes

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class Workbook:
    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.path = path
        with open_bytes(path) as file, self._explained():
            self._book = CalamineWorkbook.from_filelike(file)
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        self.names = [sheet.name for sheet in sheets]  # the hidden ones last

    def rows(self, name: str) -> list[list[Any]]:
        """From A1. A formula gives the value that was saved with it."""
        with self._explained():
            return self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from python_calamine import CalamineError

        try:
            yield
        except CalamineError as error:
            raise WitcapError(
                f"{self.path}: the spreadsheet is damaged or has a password ({error}); "
                "save it again as .xlsx, .ods or CSV"
            ) from error
