"""A collection's own way of writing captions: `{caption}. Harlan Museum, {Accession}`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

from witcap.caption.suggestions import Caption, Suggestions
from witcap.errors import UsageError
from witcap.figure import BadRow, text_of
from witcap.sources.columns import Columns
from witcap.sources.tables import Table
from witcap.text.words import one_line

_FIELD = re.compile(r"\{([^{}]*)\}")
_CAPTION = "caption"


class HouseStyle:
    def __init__(self, template: str, columns: Columns | None = None) -> None:
        self._parts = _FIELD.split(template)  # fixed words and fields, in turn
        fields = [name.strip() for name in self._parts[1::2]]
        if fields.count(_CAPTION) != 1 or re.search("[{}]", "".join(self._parts[::2])):
            raise UsageError(
                f"{template}: a template needs {{caption}} once, and other braces only around a "
                "column's header"
            )
        self._place = 2 * fields.index(_CAPTION) + 1
        self._columns, self._is_for_commons = {}, columns and "commons-id" in columns.places
        for number, name in enumerate(fields):
            if name != _CAPTION:
                place = columns.place_of(name) if columns else None
                if place is None:
                    own = ", ".join(filter(None, (_CAPTION, *(columns.headers if columns else ()))))
                    raise UsageError(f"{template}: there is no column “{name}”; choose from {own}")
                self._columns[2 * number + 1] = place

    def applied(self, result: Suggestions, cells: Sequence[Any] = ()) -> Suggestions:
        """A verdict stays that of the caption's own words."""
        from witcap.wiki.read.record_markup import record_text  # slow to import

        parts = [*self._parts]
        for number, place in self._columns.items():
            parts[number] = one_line(record_text(text_of(cells[place]) if cells[place:] else ""))
        for number in (number for number in self._columns if not parts[number]):
            _close_gap(parts, number)
        before, after = "".join(parts[: self._place]), "".join(parts[self._place + 1 :])
        result = replace(result, captions=[_between(before, c, after) for c in result.captions])
        return result.within_commons_limit() if self._is_for_commons else result

    def applied_to_rows(
        self, results: Iterable[Suggestions | BadRow], table: Table | None
    ) -> Iterator[Suggestions | BadRow]:
        rows = (record.cells for record in table.records()) if table else repeat(())
        for result, cells in zip(results, rows, strict=False):
            yield result if isinstance(result, BadRow) else self.applied(result, cells)


def _close_gap(parts: list[str], empty: int) -> None:
    """An empty cell takes its brackets or its separator with it."""
    before, after = parts[empty - 1], parts[empty + 1]
    if before.endswith(("(", "[")) and after.startswith((")", "]")):
        parts[empty - 1], parts[empty + 1] = before[:-1].rstrip(), after[1:]
    elif any(parts[:empty]):
        parts[empty - 1] = before.rstrip(" ,;:/|–—-")
    else:
        parts[empty + 1] = after.lstrip(" ,.;:/|–—-")


def _between(before: str, caption: Caption, after: str) -> Caption:
    if caption.text.endswith((".", "!", "?")):
        after = after.removeprefix(".")
    claims = [
        replace(c, start=c.start + len(before), end=c.end + len(before)) for c in caption.claims
    ]
    return replace(caption, text=f"{before}{caption.text}{after}", claims=claims)
