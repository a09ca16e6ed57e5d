"""What the pixels can vouch for: the kind of picture, and the kind of thing in it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from witcap.check.contrasts import kind_of
from witcap.check.findings import Finding
from witcap.check.phrases import Sentence
from witcap.check.relations import LIKENESSES
from witcap.check.terms import Term
from witcap.embed.embedder import Embedder
from witcap.frozen.features import image_features, text_features
from witcap.images.file import ImageFile

_KINDS = """map diagram chart logo flag painting drawing engraving statue coin stamp poster
    screenshot portrait""".split()  # noqa: SIM905
_OTHER_KINDS = """building landscape animal plant vehicle document photograph""".split()  # noqa: SIM905
_OTHER_KINDS += ["coat of arms", "group of people", "album cover"]
_SYNONYMS = {"graph": "chart", "sculpture": "statue", "sketch": "drawing"}
# Of 328 real captions that open with a kind, none was this far behind the backbone's best.
_CLEAR_LEAD = 0.07
# A thing is seen if it suits this image better than this share of the embedder's training images.
_SEEN_SHARE = 0.995
_FEWEST_IMAGES = 1000
_MOST_WORDS = 2


class Sight:
    """It judges only a caption's opening words, which say what is shown, and never a name."""

    def __init__(self, embedder: Embedder, image: ImageFile) -> None:
        self.embedder = embedder
        self.image = image
        self._scores: dict[str, float] = {}

    def of_kinds(self, sentence: Sentence, findings: list[Finding]) -> list[Finding]:
        """An opinion that costs nothing after the first."""
        if not (self.embedder.backbone and findings and findings[0].kind == "words"):
            return findings
        first, terms = findings[0], findings[0].terms(sentence)
        kind = _SYNONYMS.get(terms[0].key, terms[0].key)
        is_the_head = sentence.phrases[0].terms == tuple(terms) and not sentence.verbs
        if first.status != "unverified" or len(terms) > 1 or kind not in _KINDS or not is_the_head:
            return findings
        scores = self._scores = self._scores or self._score_kinds()
        best = max(scores, key=scores.__getitem__)
        seen = replace(first, source="image", quote=_with_article(best))
        if best == kind:
            first = replace(seen, status="supported")
        elif scores[best] - scores[kind] > _CLEAR_LEAD:
            first = replace(seen, status="conflict")
        return [first, *findings[1:]]

    def of_things(self, sentence: Sentence, findings: list[Finding]) -> list[Finding]:
        """An opinion that runs the backbone on the words."""
        heads = sentence.phrases[:1]
        if heads and heads[0].terms[-1].key in LIKENESSES:
            heads += [phrase for phrase in sentence.phrases[1:2] if phrase.connector == "of"]
        ends = [phrase.end for phrase in heads if not sentence.verbs]
        return [
            replace(f, status="supported", source="image", quote=_with_article(text))
            if f.kind == "words" and f.status == "unverified" and f.end in ends
            and (text := _plain(f.terms(sentence))) and self._shows(text)
            else f
            for f in findings
        ]  # fmt: skip

    def _shows(self, thing: str) -> bool:
        if len(self._others) < _FEWEST_IMAGES:
            return False
        (vector,) = self.embedder.captions([_with_article(thing)])
        own = self.embedder.images([self.image])[0] @ vector
        return (own > np.einsum("iw,w->i", self._others, vector)).mean() > _SEEN_SHARE

    @cached_property
    def _others(self) -> np.ndarray:
        return self.embedder.sample_images()

    def _score_kinds(self) -> dict[str, float]:
        backbone, kinds = self.embedder.backbone, [*_KINDS, *_OTHER_KINDS]
        assert backbone
        texts = text_features(backbone, [f"a {kind}" for kind in kinds])
        scores = texts @ image_features(backbone, [self.image])[0]
        return dict(zip(kinds, scores.tolist(), strict=True))


def _plain(terms: Sequence[Term]) -> str:
    """The backbone can't count, and takes a colour or a side for a hint."""
    is_plain = len(terms) <= _MOST_WORDS and not any(map(kind_of, terms))
    return " ".join(term.text.lower() for term in terms) if is_plain else ""


def _with_article(words: str) -> str:
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
