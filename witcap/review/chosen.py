"""The captions that a person chose in a batch's sheet, each with its file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from witcap.errors import WitcapError
from witcap.figure import BadRow, Figure, text_of
from witcap.sources.read import Sources
from witcap.store.table_writing import unguarded
from witcap.text.language import figure_language, wanted_language


@dataclass(frozen=True)
class ChosenCaption:
    place: str  # in its sheet, for messages
    figure: Figure
    text: str
    language: str


def chosen_captions(sheet: Sources) -> Iterator[ChosenCaption]:
    """A row that can't be read may have held a choice, so it counts as a failure."""
    table = sheet.table()
    if not table or (column := table.columns.place_of("chosen_caption")) is None:
        raise WitcapError(
            f"{sheet}: it has no column chosen_caption; give the sheet that `witcap caption "
            "--batch` wrote"
        )
    places = column, table.columns.place_of("chosen_language")
    for record, row in zip(table.records(), sheet.rows(), strict=True):
        if isinstance(row, BadRow):
            sheet.failures.add(row.error)
            continue
        text, language = (cell_at(record.cells, place) for place in places)
        place = f"{table.name}, line {record.line}"
        try:
            if text:
                language = wanted_language(language) or row.language or figure_language(row)
                yield ChosenCaption(place, row, text, language)
        except WitcapError as error:
            sheet.failures.add(f"{place}: {error}")


def cell_at(cells: Sequence[Any], place: int | None) -> str:
    return "" if place is None or place >= len(cells) else unguarded(text_of(cells[place]))
