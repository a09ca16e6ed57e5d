"""What the index holds for one figure, without the captions that would give its own away."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from witcap.caption.evidence import FigureEvidence
from witcap.figure import Context, ExistingCaption, Figure, Neighbour, article_key
from witcap.generate.interface import Brief
from witcap.images.file import ImageFile
from witcap.index.keywords import Precedent
from witcap.index.search import Index
from witcap.rank.precedents import CHANCE_MATCH
from witcap.text.language import figure_language, plain_code
from witcap.text.words import gist

NEIGHBOURS = 5
_NEAR = 50
_PRECEDENTS = 20
_EXISTING = 10


@dataclass(frozen=True)
class Retrieved:
    neighbours: list[Neighbour] = field(default_factory=list)  # by the image
    precedents: list[Precedent] = field(default_factory=list)  # by the context's words
    existing: list[ExistingCaption] = field(default_factory=list)  # of the same picture
    from_starter: bool = False
    near: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        index: Index,
        figure: Figure,
        context: Context,
        image: ImageFile | None,
        references: Collection[str] = (),
    ) -> "Retrieved":
        """`context` is what is left of the figure's own once some of it is withheld."""
        title, own = figure.context.page_title, [figure.caption, *references]
        neighbours = index.neighbours(image, _NEAR, title, own) if image else []
        precedents = index.precedents(context, _PRECEDENTS, title, own)
        near = [neighbour.text for neighbour in neighbours if neighbour.near]
        return cls(neighbours[:NEIGHBOURS], precedents, from_starter=index.is_starter, near=near)

    def brief(self, context: Context, image: ImageFile | None) -> Brief:
        return Brief(context, image, self.texts, self.near)

    @property
    def texts(self) -> list[str]:
        return [neighbour.text for neighbour in self.neighbours]

    @property
    def related(self) -> list[Neighbour]:
        """The precedents worth showing."""
        return [
            Neighbour(found.text, round(found.score, 4), found.page_title, found.page_url)
            for found in self.precedents[:NEIGHBOURS]
            if found.score > CHANCE_MATCH
        ]


def retrieve(
    index: Index,
    figures: Sequence[Figure],
    evidence: Sequence[FigureEvidence],
    references: Sequence[Collection[str]],
) -> list[Retrieved]:
    def one(figure: Figure, given: FigureEvidence, own: Collection[str]) -> Retrieved:
        found = Retrieved.of(index, figure, given.context, given.image, own)
        indexed = index.existing(replace(figure, context=given.context), given.image)
        return replace(found, existing=of_other_pages([*figure.existing, *indexed], figure, own))

    if images := [given.image for given in evidence if given.image]:
        index.embedder.images(images)  # in one pass; each search then finds its own in the cache
    return list(map(one, figures, evidence, references))


def of_other_pages(
    found: Sequence[ExistingCaption], figure: Figure, references: Collection[str] = ()
) -> list[ExistingCaption]:
    """Each wording once, those in the article's language first."""
    language = figure_language(figure)
    seen, kept = {gist(text) for text in (figure.caption, *references)}, []
    for caption in sorted(found, key=lambda caption: plain_code(caption.language) != language):
        is_own = figure.article and article_key(caption.page_title) == figure.article
        if not is_own and gist(caption.text) not in seen:
            seen.add(gist(caption.text))
            kept.append(caption)
    return kept[:_EXISTING]
