import pytest
from libreoffice import LibreOffice, flat
from toy import image_bytes
from workbooks import SHEETS, write_formatted, write_uncalculated


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    return LibreOffice(tmp_path_factory.mktemp("office"))


@pytest.fixture(scope="session", params=["xlsx", "xls", "ods"])
def saved(request, office, tmp_path_factory):
    """Gives the path of a workbook by its stem, as LibreOffice saved it in each format."""
    folder = tmp_path_factory.mktemp("saved")
    (folder / "scans").mkdir()
    (folder / "scans/old weir.png").write_bytes(image_bytes())
    (folder / "book.fods").write_text(flat(**SHEETS))
    write_formatted(folder / "formatted.xlsm")
    write_uncalculated(folder / "zeros.xlsm")
    office.convert([folder / "book.fods", *folder.glob("*.xlsm")], request.param, folder)
    return lambda stem: folder / f"{stem}.{request.param}"
