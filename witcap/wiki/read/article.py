"""An article as it was read, from HTML or from wikitext."""

from collections import Counter
from dataclasses import dataclass, replace

from witcap.figure import Figure
from witcap.wiki.addresses import file_title


@dataclass(frozen=True)
class Article:
    title: str
    url: str
    language: str
    lead: str
    figures: list[Figure]
    in_templates: list[Figure]  # laid out by other templates or by tables; captions are a guess
    passed_over: int = 0  # icons, sounds, and images in running text
    revision: str = ""  # the wiki's number, or the digest of a saved file's wikitext
    notes: tuple[str, ...] = ()

    def uses(self, file_name: str) -> list[Figure]:
        """In the page's order."""
        figures, name = (*self.figures, *self.in_templates), file_title(file_name)
        own = (figure for figure in figures if file_title(figure.context.file_name) == name)
        return sorted(own, key=lambda figure: figure.use)


class Uses:
    """Numbers the figures that show one file."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def counted(self, figure: Figure) -> Figure:
        self._counts[name := file_title(figure.context.file_name)] += 1
        return replace(figure, use=self._counts[name])
