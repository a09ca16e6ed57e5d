"""A table's records as figures."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath
from unicodedata import normalize
from urllib.parse import unquote

from witcap.errors import WitcapError
from witcap.figure import BadRow, ImageRef, Row, is_url, text_of
from witcap.sources.catalogue import fields_of, language_of_rows
from witcap.sources.choices import Choices
from witcap.sources.listing import IMAGE_SUFFIXES, is_file, list_folder
from witcap.sources.records import image_ref, names_an_image, wit_figure
from witcap.sources.tables import Table
from witcap.store.table_writing import unguarded


def read_table(table: Table, folder: Path, choices: Choices) -> Iterator[Row]:
    """One row for each record."""
    named = (text_of(table.columns.fields(r.cells).get("image_url")) for r in table.records())
    images = Images(folder, choices, named)
    language = language_of_rows(table.columns, (record.cells for record in table.records()))
    for record in table.records():
        fields = fields_of(table.columns, record.cells, language)
        page, cell = fields.get("page_url", ""), fields.get("image_url", "")
        if is_url(link := getattr(page, "link", "")) and not is_url(page.strip()):
            fields["page_url"] = link
        if record.error:
            yield BadRow(cell.strip(), record.error)
        else:
            yield wit_figure(fields, images.find_linked(unguarded(cell), getattr(cell, "link", "")))


class Images:
    """Finds the files that a table names.

    A name with no folder, or a path from another computer, is also sought one folder down, or
    anywhere under `--image-folder`. Case and a missing extension don't matter there.
    """

    def __init__(self, folder: Path, choices: Choices, named: Iterable[str] = ()) -> None:
        """`named` are all the table's images, which are read only if one has to be sought."""
        self._named = named
        self._choices, self._folder = choices, choices.image_folder or folder
        if not self._folder.is_dir():
            raise WitcapError(f"{self._folder}: there is no such folder; check the path")

    def find(self, name: str) -> ImageRef | None:
        image = image_ref(name, self._folder)
        if not image or is_url(name) or self._has(image.location):
            return image
        written = PureWindowsPath(name)  # either slash divides it
        if self._has(path := self._folder / written.as_posix()):
            return ImageRef(name, str(path.absolute()))
        is_elsewhere = written.anchor or len(written.parts) == 1
        found = self._by_name.get(_key(written.name), []) if is_elsewhere else []
        if (
            len(written.parts) > 1
            and found
            and (found[1:] or self._folders[_key(written.name)][1:])
        ):
            # `box1/001.jpg` is not `box2/001.jpg`.
            own = [path for path in found if _key(path.parent.name) == _key(written.parent.name)]
            found = own or found * bool(found[1:])
        if len(found) > 1:
            self._choices.note(f"{name} could be {found[0]} or {found[1]}; give its whole path.")
        elif found:
            self._choices.note(f"Taking images from {found[0].parent}.")
            return ImageRef(name, str(found[0].absolute()))
        return image

    def find_linked(self, name: str, link: str) -> ImageRef | None:
        """The link's target, unless the text names the image."""
        image = self.find(name)
        if (
            not link
            or link.startswith("#")
            or is_url(name)
            or (image and self._has(image.location))
        ):
            return image
        if names_an_image(name) and not names_an_image(link, False):  # such as a catalogue's page
            return image
        path = re.sub(r"^file:(//localhost|//(?=/))?(/(?=\w:|\\))?", "", link, flags=re.I)
        return self.find(link if is_url(link) else unquote(path))

    def _has(self, path: str | Path) -> bool:
        root = self._choices.confined_to
        return (not root or Path(os.path.normpath(path)).is_relative_to(root)) and is_file(path)

    @cached_property
    def _folders(self) -> dict[str, list[PureWindowsPath]]:
        """Those that the table gives each name."""
        folders = defaultdict(list)
        for path in dict.fromkeys(map(PureWindowsPath, map(str.strip, self._named))):
            folders[_key(path.name)].append(path.parent)
        return folders

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for path in list_folder(self._folder, None if self._choices.image_folder else 1).files:
            if path.suffix.lower() in IMAGE_SUFFIXES:
                by_name[_key(path.name)].append(path)
                by_name[_key(path.stem)].append(path)
        return by_name


def _key(name: str) -> str:
    """macOS writes an accent apart from its letter."""
    return normalize("NFC", name).casefold()
