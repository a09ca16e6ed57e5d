"""The checker's rules, as they are applied to one figure's candidates.

A generator copies its words, so there is no paraphrase for the entailment model to recognise.
"""

from collections.abc import Sequence

from witcap.check.claims import Claim, verdict_of
from witcap.check.evidence import Evidence
from witcap.check.findings import Opinion
from witcap.check.judge import claims_of
from witcap.check.sight import Sight
from witcap.embed.embedder import Embedder
from witcap.figure import Context
from witcap.images.file import ImageFile
from witcap.text.file_wording import file_wording
from witcap.text.language import ENGLISH

# In the reranker's points, for the first unverified claim and for each further one.
_FIRST_DOUBT, _FURTHER_DOUBT = 1.0, 0.25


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


def cost_of(claims: Sequence[Claim]) -> float:
    if verdict_of(claims) == "supported":
        return 0.0
    doubts = sum(claim.status != "supported" for claim in claims)
    return _FIRST_DOUBT + _FURTHER_DOUBT * max(doubts - 1, 0)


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
