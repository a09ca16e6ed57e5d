"""The checker's rules, as they are applied to one figure's candidates.

A generator copies its words, so there is no paraphrase for the entailment model to recognise.
"""

from collections.abc import Sequence

from witcap.check.claims import Claim, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.findings import Opinion
from witcap.check.judge import claims_of
from witcap.check.sight import Sight
from witcap.check.terms import terms_of
from witcap.embed.embedder import Embedder
from witcap.figure import Context
from witcap.images.file import ImageFile
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH

# What being unverified costs in the reranker's points, by the worst that a caption adds to the
# record and the title. Their own words in a new order are seldom false, and often read better.
_NEW_NAME, _NEW_WORD, _NEW_ORDER = 1.0, 0.5, 0.1


class Vetter:
    def __init__(
        self, context: Context, embedder: Embedder, image: ImageFile | None, language: str = ENGLISH
    ) -> None:
        self.evidence = Evidence(context, language)
        sight = Sight(embedder, image) if image and language == ENGLISH else None
        self._quick: list[Opinion] = [sight.of_kinds] if sight else []
        self._slow: list[Opinion] = [sight.of_things] if sight else []

    def screen(self, text: str) -> list[Claim]:
        """Cheap enough for every candidate. It finds each conflict that `claims` would."""
        return claims_of(text, self.evidence, self._quick)

    def claims(self, text: str) -> list[Claim]:
        return claims_of(text, self.evidence, [*self._quick, *self._slow])

    def cost_of(self, claims: Sequence[Claim]) -> float:
        if verdict_of(claims) == "supported":
            return 0.0
        doubted = (terms_of(claim.text) for claim in claims if claim.status != "supported")
        given = self.evidence.record_roots | self.evidence.title.roots
        added = [t for terms in doubted for t in terms if not (t.is_connector or t.root in given)]
        if any(
            term.is_number or (term.is_capitalised and not self.evidence.is_common(term.key))
            for term in added
        ):
            return _NEW_NAME
        return _NEW_WORD if added else _NEW_ORDER


def note_on_thin_evidence(context: Context) -> str:
    """For when nothing about the picture itself is supported but its file's name."""
    what = "the file's name and the title" if file_wording(context) else "the title"
    if context.is_described:
        return (
            f"Nothing more than {what} could be supported. An English description that says who "
            "or what is shown, where and when, would allow more."
        )
    lacks = "description and date" + ("" if context.text else ", and the article's text,")
    return f"Nothing more than {what} could be supported. The file's {lacks} would allow more."
