"""What the reranker knows about each candidate, before it compares any with the image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from witcap.figure import Context
from witcap.generate.interface import Proposal
from witcap.rank.agreement import agreement, share
from witcap.text.file_wording import file_wording
from witcap.text.names import Support
from witcap.text.tokens import split
from witcap.text.words import FUNCTION_WORDS, content_words, words


@dataclass(frozen=True)
class Signal:
    name: str
    group: str  # the part of the score that `--json` reports it under
    prior: float = 0.0  # its weight before training


SIGNALS = (
    Signal("likelihood per word", "likelihood", 0.5),
    Signal("likelihood", "likelihood", 0.2),
    Signal("likelihood of ending there", "likelihood", 0.3),
    Signal("agreement with samples", "consensus", 1.5),
    Signal("log agreement with samples", "consensus", 2.0),
    Signal("agreement with likely candidates", "consensus"),
    Signal("words", "length"),
    Signal("log words", "length"),
    Signal("repeated words", "length", -1.0),
    Signal("file name's words used", "context"),
    Signal("words from the file name", "context"),
    Signal("title's words used", "context"),
    Signal("words from the context", "context"),
    Signal("word pairs from the context", "context"),
    Signal("file-name words that the article lacks", "context"),
    Signal("numbers", "context"),
    Signal("names cut short", "context", -0.5),
    Signal("agreement with neighbours", "neighbours", 0.5),
    Signal("unsupported names", "unsupported", -2.0),
    Signal("match with the image", "image", 0.5),
)
NAMES = [signal.name for signal in SIGNALS]
IMAGE = len(SIGNALS) - 1
SITUATIONS = ("file name", "article only", "no context")
# Below 1, so that long captions, which are each unlikely, still count in the consensus.
_BELIEF_SHARPNESS = 0.5


def situation(context: Context) -> int:
    if file_wording(context):
        return 0
    return 1 if context.title or context.text else 2


def measure(
    texts: Sequence[str],
    proposals: Sequence[Proposal],
    context: Context,
    neighbours: Sequence[str],
    support: Support,
) -> np.ndarray:
    """(candidates, signals), each of about unit scale. The image's column is left at zero."""
    if not texts:
        return np.zeros((0, len(SIGNALS)), np.float32)
    # Every generator judges every candidate, so the signals don't depend on who proposed it.
    judged = np.array([[(j.total, j.ending) for j in p.judge(texts)] for p in proposals])
    likelihoods, endings = judged.mean(axis=0).T
    consensus = np.mean(
        [agreement(texts, p.samples).sum(axis=1) / max(len(p.samples), 1) for p in proposals],
        axis=0,
    )
    beliefs = np.exp(_BELIEF_SHARPNESS * (likelihoods - likelihoods.max()))
    centrality = agreement(texts, texts) @ (beliefs / beliefs.sum())
    phrase = file_wording(context)
    in_file, in_title = set(content_words(phrase)), set(content_words(context.page_title))
    article = words(f"{context.title} {context.text}")
    in_article, pairs = set(article), {*pairwise(article), *pairwise(words(phrase))}
    nearby = [set(content_words(text)) for text in neighbours]
    unfinished = _name_openers(f"{phrase} . {context.title} . {context.text}")
    rows = []
    for number, (text, agreed) in enumerate(zip(texts, consensus, strict=True)):
        all_words, content = words(text), content_words(text)
        own = set(content)
        rows.append(
            [
                likelihoods[number] / (len(all_words) + 1),
                likelihoods[number] / 5,
                endings[number],
                10 * agreed,
                math.log(agreed + 0.003),
                5 * centrality[number],
                len(all_words) / 5,
                math.log(len(all_words)),
                len(content) - len(own),
                share(in_file, own),
                share(own, in_file),
                share(in_title, own),
                share(own, in_article | in_file),
                sum(pair in pairs for pair in pairwise(all_words)) / len(all_words),
                len(own & in_file - in_article) / 2 * bool(article),
                sum(word.isdigit() and len(word) != 4 for word in content),
                sum(
                    word in unfinished and not after[:1].isupper()
                    for word, after in pairwise([*split(text), ""])
                ),
                3 * sum(share(own, other) for other in nearby) / max(len(nearby), 1),
                len(support.unsupported(text)),
                0,
            ]
        )
    return np.array(rows, np.float32)


def _name_openers(text: str) -> set[str]:
    """Capitalised words that another always follows, like the first of `River Thames`."""
    pairs = [(word, after[:1].isupper()) for word, after in pairwise([*split(text), ""])]
    followed = {word for word, goes_on in pairs if goes_on and word[0].isupper()}
    alone = {word for word, goes_on in pairs if not goes_on}
    return {word for word in followed - alone if word.lower() not in FUNCTION_WORDS}
