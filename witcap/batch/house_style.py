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
_OWN, _FILLED, _EMPTY = "\1", "\2", "\3"  # these stand for the caption and the cells
# An empty cell takes with it its label, such as `box` or `Photo:`, its separator and its brackets.
_LABEL = r"(?:\b[a-z]+\.? |\b\w+: )?"
_GAPS = (
    (rf" ?[,;/|–—-] ?{_LABEL}{_EMPTY}", ""),
    (rf"(^|[(\[]|\. ){_LABEL}{_EMPTY} ?[,.;:/|–—-]? ?", r"\1"),
    (rf" ?{_LABEL}{_EMPTY}| ?(?:\(\)|\[\])", ""),
    (r"\. $", ""),
)


class HouseStyle:
    def __init__(self, template: str, columns: Columns | None = None) -> None:
        self._parts = _FIELD.split(template)  # fixed words and fields, in turn
        fields = [name.strip() for name in self._parts[1::2]]
        if fields.count(_CAPTION) != 1 or re.search("[{}\1-\3]", "".join(self._parts[::2])):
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

        values = {
            number: one_line(record_text(text_of(cells[place]) if cells[place:] else ""))
            for number, place in self._columns.items()
        }
        marks = {n: _FILLED if text else _EMPTY for n, text in values.items()} | {self._place: _OWN}
        form = "".join(marks.get(number, part) for number, part in enumerate(self._parts))
        for pattern, replacement in _GAPS if _EMPTY in form else ():
            form = re.sub(pattern, replacement, form)
        texts = filter(None, values.values())
        before, after = (re.sub(_FILLED, lambda _: next(texts), half) for half in form.split(_OWN))
        result = replace(result, captions=[_between(before, c, after) for c in result.captions])
        return result.within_commons_limit() if self._is_for_commons else result

    def applied_to_rows(
        self, results: Iterable[Suggestions | BadRow], table: Table | None
    ) -> Iterator[Suggestions | BadRow]:
        rows = (record.cells for record in table.records()) if table else repeat(())
        for result, cells in zip(results, rows, strict=False):
            yield result if isinstance(result, BadRow) else self.applied(result, cells)


def _between(before: str, caption: Caption, after: str) -> Caption:
    if caption.text.endswith((".", "!", "?")):
        after = after.removeprefix(".")
    claims = [
        replace(c, start=c.start + len(before), end=c.end + len(before)) for c in caption.claims
    ]
    return replace(caption, text=f"{before}{caption.text}{after}", claims=claims)
