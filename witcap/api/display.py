"""Results as a Python caller gets them, which a notebook shows with their pictures."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any, Self, TypeVar

from witcap.batch.results import cells_of
from witcap.caption import suggestions
from witcap.check import checker
from witcap.check.claims import Claim, evidence_lines, pieces
from witcap.figure import BadRow, Figure, ImageRef
from witcap.images.previews import preview
from witcap.rank import ranking
from witcap.sources.annotated import added_columns
from witcap.wiki.client.cached import Client

_RESULTS_SHOWN, _LINES_SHOWN = 20, 10
_UNDERLINES = {"unverified": "dotted #b8860b", "conflict": "wavy #d33"}


class Shown:
    """A result that knows its picture. A slot keeps that out of JSON, `vars` and `==`."""

    __slots__ = ("_picture",)
    image: str

    def __getstate__(self) -> tuple[dict[str, Any], ImageRef | None]:
        return vars(self), getattr(self, "_picture", None)

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state[0])
        object.__setattr__(self, "_picture", state[1])

    @classmethod
    def of(cls, result: object, figure: Figure) -> Self:
        (shown := cls.__new__(cls)).__setstate__((vars(result), figure.image))
        return shown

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


class Suggestions(Shown, suggestions.Suggestions):
    def _body(self) -> str:
        captions = (
            marked(c.text, c.claims, " · ".join(filter(None, (c.label, c.verdict))))
            for c in self.captions
        )
        return numbered(captions) + remarks(self.notes)


class Check(Shown, checker.Check):
    def _body(self) -> str:
        said = [*evidence_lines(self.claims).splitlines(), *(f.message for f in self.style)]
        return marked(self.text, self.claims, self.verdict) + remarks([*said, *self.notes])


class Ranking(Shown, ranking.Ranking):
    def _body(self) -> str:
        def item(line: ranking.Ranked) -> str:
            chance = "" if line.probability is None else f", {line.probability:.0%}"
            return f"{escape(line.text)} <small>{line.score:.3f}{chance}</small>"

        more = len(self.ranking) - _LINES_SHOWN
        said = [f"{more} more"] * (more > 0) + ["No candidate fits."] * (self.fits is False)
        if self.none_of_these is not None:
            said.append(f"None of these: {self.none_of_these:.0%}")
        return numbered(map(item, self.ranking[:_LINES_SHOWN])) + remarks(said)


R = TypeVar("R", bound=Shown)


class Results(list[R | BadRow]):
    """One result for each row, in order. A row that failed has a `BadRow`."""

    def __init__(self, results: Iterable[R | BadRow] = (), given: Any = None) -> None:
        super().__init__(results)
        self._given = given  # the DataFrame that the rows came from

    def to_frame(self) -> Any:
        """A pandas DataFrame: the one that was given, with the results' columns after its own."""
        import pandas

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


def marked(caption: str, claims: Sequence[Claim], label: str) -> str:
    """HTML, with what isn't supported underlined, and the evidence as a tooltip."""

    def parts() -> Iterator[str]:
        for text, status in pieces(caption, claims):
            style = f"text-decoration:underline {_UNDERLINES.get(status)}"
            is_plain = status == "supported"
            yield escape(text) if is_plain else f'<span style="{style}">{escape(text)}</span>'

    return f'{"".join(parts())} <small title="{escape(evidence_lines(claims))}">{label}</small>'


def numbered(items: Iterable[str]) -> str:
    return f"<ol>{''.join(f'<li>{item}</li>' for item in items)}</ol>"


def remarks(texts: Iterable[str]) -> str:
    return "".join(f"<p><small>{escape(text)}</small></p>" for text in texts)
