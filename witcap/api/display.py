"""How a result looks outside the terminal: as a table's cells, and in a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any, Self, TypeVar

from witcap.api.previews import preview
from witcap.check.claims import Claim, pieces, short_quote
from witcap.figure import BadRow, ExistingCaption, ImageRef
from witcap.wiki.client.cached import Client

_RESULTS_SHOWN = 20
_UNDERLINES = {"unverified": "dotted #b8860b", "conflict": "wavy #d33"}


class Shown:
    """A result that knows its picture. A slot keeps that out of JSON, `vars` and `==`."""

    __slots__ = ("_picture",)
    image: str

    def __getstate__(self) -> tuple[dict[str, Any], ImageRef | None]:
        return vars(self), getattr(self, "_picture", None)

    def __setstate__(self, state: Any) -> None:
        fields, picture = state if isinstance(state, tuple) else (state, None)  # an older pickle
        vars(self).update(fields)
        self.showing(picture)

    def showing(self, picture: ImageRef | None) -> Self:
        object.__setattr__(self, "_picture", picture)
        return self

    def cells(self) -> dict[str, Any]:
        """Its columns in a table."""
        raise NotImplementedError

    def _body(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        address = preview(getattr(self, "_picture", None), Client(offline=True).images)
        name = escape(self.image)
        picture = f'<img src="{address}" alt="{name}" style="max-width:40%">' if address else name
        style = "display:flex;gap:1em;align-items:flex-start;margin:.5em 0"
        # The classes keep Jupyter from typesetting what lies between two dollar signs.
        opening = f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">'
        return f"{opening}{picture}<div>{self._body()}</div></div>"


R = TypeVar("R", bound=Shown)


class Results(list[R | BadRow]):
    """One result for each row, in order. A row that failed has a `BadRow`."""

    def __init__(self, results: Iterable[R | BadRow] = (), given: Any = None) -> None:
        super().__init__(results)
        self._given = given  # the DataFrame that the rows came from

    def to_frame(self) -> Any:
        """A pandas DataFrame: the one that was given, with the results' columns after its own."""
        import pandas

        from witcap.sources.annotated import added_columns

        own = self._given
        if own is None:
            own = pandas.DataFrame({"image": [result.image for result in self]})
        headers, rows = added_columns(own.columns, [cells_of(result) for result in self])
        return pandas.concat([own, pandas.DataFrame(rows, own.index, headers)], axis=1)

    def _repr_html_(self) -> str:
        shown = (
            remarks([result.error]) if isinstance(result, BadRow) else result._repr_html_()
            for result in self[:_RESULTS_SHOWN]
        )
        more = len(self) - _RESULTS_SHOWN
        return "".join(shown) + remarks([f"{more} more"] * (more > 0))


def cells_of(result: Shown | BadRow) -> dict[str, Any]:
    return {"error": result.error} if isinstance(result, BadRow) else result.cells() | {"error": ""}


def evidence(claims: Iterable[Claim]) -> str:
    """A line for each piece of evidence, with the claims that rest on it."""
    resting: dict[tuple[str, str], list[str]] = {}
    for claim in claims:
        quote = short_quote(claim)
        source = f" ({claim.source}: {quote})" if claim.source and quote else ""
        resting.setdefault((claim.status, source), []).append(f"“{claim.text}”")
    return "\n".join(f"{status}: {', '.join(own)}{why}" for (status, why), own in resting.items())


def with_pages(captions: Iterable[ExistingCaption]) -> str:
    return "\n".join(f"{caption.text} ({caption.page_title})" for caption in captions)


def marked(caption: str, claims: Sequence[Claim], verdict: str) -> str:
    """HTML, with what isn't supported underlined, and the evidence as a tooltip."""

    def parts() -> Iterator[str]:
        for text, status in pieces(caption, claims):
            style = f"text-decoration:underline {_UNDERLINES.get(status)}"
            is_plain = status == "supported"
            yield escape(text) if is_plain else f'<span style="{style}">{escape(text)}</span>'

    return f'{"".join(parts())} <small title="{escape(evidence(claims))}">{verdict}</small>'


def numbered(items: Iterable[str]) -> str:
    return f"<ol>{''.join(f'<li>{item}</li>' for item in items)}</ol>"


def remarks(texts: Iterable[str]) -> str:
    return "".join(f"<p><small>{escape(text)}</small></p>" for text in texts)
