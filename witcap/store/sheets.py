"""Opening a workbook, whatever its format."""

import io
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from witcap.errors import WitcapError
from witcap.store.reading import open_bytes
from witcap.store.workbooks.sheet import Sheet

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path = path
        with open_bytes(path) as file:
            self.data = file.read()
        try:
            self.sheets = _sheets_in(self.data)
        except (ImportError, MemoryError):
            raise
        except WitcapError as error:
            raise WitcapError(f"{path}: {error}") from error
        except Exception as error:  # a damaged file can make a parser raise anything
            raise WitcapError(
                f"{path}: the spreadsheet is damaged or has a password ({error}); "
                "save it again as .xlsx, .ods or CSV"
            ) from error
        self.names = list(self.sheets)  # the hidden ones last

    def rows(self, name: str) -> Iterator[list[str]]:
        """Those that aren't blank, each from column A to its last cell."""
        return map(self.sheets[name].row, self.sheets[name].cells)


@lru_cache(maxsize=1)  # a command goes over its table several times
def _sheets_in(data: bytes) -> dict[str, Sheet]:
    from witcap.store.workbooks import ods, xls, xlsx

    if not data:
        raise WitcapError("the file is empty; save or download it again")
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        sheets = (ods if "content.xml" in archive.namelist() else xlsx).read(archive)
    else:
        sheets = xls.read(data)
    return {sheet.name: sheet.settled() for sheet in sorted(sheets, key=lambda s: s.is_hidden)}
