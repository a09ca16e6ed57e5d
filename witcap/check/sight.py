"""What the pixels can vouch for: the kind of picture, and the kind of thing in it."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from witcap.check.claims import Claim, Status
from witcap.check.evidence import Evidence, Passage
from witcap.images.file import ImageFile
from witcap.text.words import FUNCTION_WORDS, stems

if TYPE_CHECKING:
    from witcap.embed.embedder import Embedder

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
# One noun: the backbone can't count, and takes a colour or a side for a hint.
_OPENING = re.compile(
    r"(?P<article>(?:An?|The) )?(?P<noun>(?(article)|[A-Z])[a-z]{2,})"
    r"(?=\.?$|,| (?:of|in|at|on|from|by|near|with|showing) )"
)


class Sight:
    """It judges only a caption's opening words, which say what is shown, and never a name."""

    def __init__(self, embedder: Callable[[], "Embedder"], image: ImageFile) -> None:
        self._embedder, self._image = embedder, image
        self._scores: dict[str, float] = {}

    def opening(self, caption: str, evidence: Evidence) -> list[Claim]:
        """The claim that the picture settles, if the record is silent on it."""
        found = _OPENING.match(caption)
        if not found or (noun := found["noun"].lower()) in FUNCTION_WORDS:
            return []
        is_recorded = any(stems(noun) <= passage.stems for passage in evidence.record)
        kind = _SYNONYMS.get(noun, noun)
        if is_recorded or not (found["article"] or kind in _KINDS or evidence.is_common(noun)):
            return []
        if kind in _KINDS and (scores := self._kinds()):
            best = max(scores, key=scores.__getitem__)
            if best == kind or scores[best] - scores[kind] > _CLEAR_LEAD:
                status: Status = "supported" if best == kind else "conflict"
                return [_seen(best).settles(caption, found.span(), status)]
        return [_seen(noun).settles(caption, found.span(), "supported")] * self._shows(noun)

    def _shows(self, thing: str) -> bool:
        if len(others := (embedder := self._embedder()).sample_images()) < _FEWEST_IMAGES:
            return False
        (vector,) = embedder.captions([_seen(thing).text])
        own = embedder.images([self._image])[0] @ vector
        return bool((own > others @ vector).mean() > _SEEN_SHARE)

    def _kinds(self) -> dict[str, float]:
        from witcap.frozen.features import image_features, text_features

        backbone, kinds = self._embedder().backbone, [*_KINDS, *_OTHER_KINDS]
        if backbone and not self._scores:
            texts = text_features(backbone, [f"a {kind}" for kind in kinds])
            scores = texts @ image_features(backbone, [self._image])[0]
            self._scores = dict(zip(kinds, scores.tolist(), strict=True))
        return self._scores


def _seen(words: str) -> Passage:
    return Passage.of("image", f"{'an' if words[0] in 'aeiou' else 'a'} {words}")
