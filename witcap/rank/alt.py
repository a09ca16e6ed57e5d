"""Scoring alt texts. The weights are set by hand, as there are too few labelled pictures to fit."""

from collections.abc import Sequence

import numpy as np

from witcap.embed.embedder import Embedder
from witcap.figure import Context
from witcap.images.file import ImageFile
from witcap.rank.agreement import agreement, share
from witcap.rank.reranker import Scored
from witcap.text.file_wording import file_wording
from witcap.text.words import content_words, stem

# The backbone takes longer over each text than all the rest does.
_SEEN = 10
_READ_CHARACTERS = 5000
_IMAGE_SCALE = 40
_DETAIL, _MOST_DETAILS = 0.3, 7
_LONE_WORD, _REPEATED_WORD, _CAPTION_SHARE = 0.7, 1.0, 2.0
# How slowly a text's chance of being the one wanted falls with its score, and that score's worth
# beside the logarithm of what the text adds.
_TEMPERATURE, _SCORE_WORTH = 4.0, 0.1


def rank_alts(
    texts: Sequence[str],
    answers: Sequence[str],
    context: Context,
    caption: str,
    embedder: Embedder,
    image: ImageFile,
    count: int,
) -> list[Scored]:
    """The best `count` that differ enough, best first. `texts` were cut from `answers`."""
    said = [set(_stems(answer)) for answer in answers]
    record = f"{file_wording(context)} {context.file_description[:_READ_CHARACTERS]}"
    given = {*_stems(f"{record} {context.page_title} {context.text[:_READ_CHARACTERS]}")}
    parts = [_by_wording(text, said, given, {*_stems(caption)}) for text in texts]
    order = sorted(range(len(texts)), key=lambda number: -sum(parts[number].values()))
    seen = order[: max(_SEEN, count)]
    matches = embedder.matches([texts[number] for number in seen], image)
    scored = []
    for number, match in zip(seen, (matches - matches.mean()).tolist(), strict=True):
        own = parts[number] | {"image": _IMAGE_SCALE * match}
        own = {name: round(part, 4) + 0.0 for name, part in own.items()}
        scored.append(Scored(number, round(sum(own.values()), 4), own))
    scores = np.array([one.score for one in scored])
    chosen = _varied([texts[number] for number in seen], scores, count)
    return sorted((scored[place] for place in chosen), key=lambda one: -one.score)


def _varied(texts: Sequence[str], scores: np.ndarray, count: int) -> list[int]:
    """The best, then whichever adds most of the likely wording that those chosen lack."""
    beliefs = np.exp((scores - scores.max()) / _TEMPERATURE)
    likeness, chosen = agreement(texts, texts), [int(scores.argmax())]
    while len(chosen) < min(count, len(texts)):
        gains = (likeness - likeness[chosen].max(axis=0)).clip(min=0) @ (beliefs / beliefs.sum())
        worth = np.log(gains + 1e-9) + _SCORE_WORTH * scores
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return chosen


def _by_wording(
    text: str, said: Sequence[set[str]], given: set[str], caption: set[str]
) -> dict[str, float]:
    """What a model makes up, it seldom makes up twice."""
    stems = _stems(text)
    lone = sum(sum(word in other for other in said) == 1 for word in {*stems} - given)
    return {
        "length": _DETAIL * min(len({*stems}), _MOST_DETAILS)
        - _REPEATED_WORD * (len(stems) - len({*stems})),
        "consensus": -_LONE_WORD * lone * (len(said) > 1),
        "caption": -_CAPTION_SHARE * share({*stems}, caption),
    }


def _stems(text: str) -> list[str]:
    return [stem(word) for word in content_words(text)]
