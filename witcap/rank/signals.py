"""What the reranker knows about each candidate, before it compares any with the image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from witcap.figure import Context
from witcap.generate.cuts import description_cuts
from witcap.generate.interface import Proposal
from witcap.index.keywords import Precedent
from witcap.rank import precedents as by_precedents
from witcap.rank.agreement import agreement, share
from witcap.text.file_wording import file_wording
from witcap.text.grounds import Grounds
from witcap.text.names import Support
from witcap.text.record import record_sentences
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
    Signal("pretrained decoder's lead in likelihood", "likelihood", 0.2),
    Signal("agreement with samples", "consensus", 1.5),
    Signal("log agreement with samples", "consensus", 2.0),
    Signal("pretrained decoder's lead in agreement", "consensus", 1.0),
    Signal("agreement with likely candidates", "consensus"),
    Signal("words", "length"),
    Signal("log words", "length"),
    Signal("repeated words", "length", -1.0),
    Signal("file name's words used", "context"),
    Signal("words from the file name", "context"),
    Signal("agreement with the file name", "context"),
    Signal("title's words used", "context"),
    Signal("words from the context", "context"),
    Signal("word pairs from the context", "context"),
    Signal("file-name words that the article lacks", "context"),
    Signal("numbers", "context"),
    Signal("names cut short", "context", -0.5),
    Signal("description's words used", "description", 0.3),
    Signal("word pairs from the description", "description", 0.3),
    Signal("agreement with the description", "description", 0.3),
    Signal("agreement with neighbours", "neighbours", 0.5),
    Signal("agreement with precedents", "neighbours", 0.2),
    Signal("form of precedents", "neighbours", 0.3),
    Signal("length unlike precedents", "neighbours", -0.2),
    Signal("file-name words that precedents keep", "neighbours", 0.5),
    Signal("unsupported names", "unsupported", -2.0),
    Signal("names that only the article has", "unsupported", -0.3),
    Signal("numbers that only the article has", "unsupported", -1.0),
    Signal("words that no input has", "unsupported", -0.3),
    Signal("splices", "unsupported", -0.7),
    Signal("match with the image", "image", 1.0),
)
NAMES = [signal.name for signal in SIGNALS]
IMAGE = NAMES.index("match with the image")
SITUATIONS = ("file name", "article only", "no context", "description")
# Below 1, so that long captions, which are each unlikely, still count in the consensus.
_BELIEF_SHARPNESS = 0.5
# Chat models give no likelihood, and the weights expect one that falls with length.
_USUAL_PER_WORD = -1.0


def situation(context: Context) -> int:
    if record_sentences(context):
        return 3
    if file_wording(context):
        return 0
    return 1 if context.title or context.text else 2


def measure(
    texts: Sequence[str],
    proposals: Sequence[Proposal],
    context: Context,
    neighbours: Sequence[str],
    precedents: Sequence[Precedent],
    support: Support,
    grounds: Grounds,
) -> np.ndarray:
    """(candidates, signals), each of about unit scale. The image's column is left at zero."""
    if not texts:
        return np.zeros((0, len(SIGNALS)), np.float32)
    nearby = [set(content_words(text)) for text in neighbours]
    shares = [sum(share({*content_words(text)}, other) for other in nearby) for text in texts]
    columns = {
        **_by_generators(texts, proposals),
        **_by_wording(texts, context),
        **_by_description(texts, context),
        **_by_grounds(texts, support, grounds),
        **by_precedents.measure(texts, context, precedents),
        "agreement with neighbours": 3 * np.array(shares) / max(len(nearby), 1),
        "match with the image": np.zeros(len(texts)),
    }
    return np.stack([columns[name] for name in NAMES], axis=1).astype(np.float32)


def _by_generators(texts: Sequence[str], proposals: Sequence[Proposal]) -> dict[str, np.ndarray]:
    """Every generator that can judges every candidate, so these don't depend on who proposed it."""
    tokens = np.array([len(words(text)) + 1 for text in texts])
    judged = np.array(
        [[(j.total, j.ending) for j in p.judge(texts)] for p in proposals if p.judge]
        or [[(_USUAL_PER_WORD * count, 0.0) for count in tokens]]
    )
    agreed = np.array(
        [agreement(texts, p.samples).sum(axis=1) / max(len(p.samples), 1) for p in proposals]
    )
    (likelihoods, endings), consensus = judged.mean(axis=0).T, agreed.mean(axis=0)
    beliefs = np.exp(_BELIEF_SHARPNESS * (likelihoods - likelihoods.max()))
    # With one kind of generator there is no lead.
    pretrained = [n for n, p in enumerate(proposals) if p.is_pretrained] or slice(None)
    judges = [n for n, p in enumerate(p for p in proposals if p.judge) if p.is_pretrained]
    lead = judged[judges or slice(None), :, 0].mean(axis=0) - likelihoods
    return {
        "likelihood per word": likelihoods / tokens,
        "likelihood": likelihoods / 5,
        "likelihood of ending there": endings,
        "pretrained decoder's lead in likelihood": (lead / tokens).clip(-2, 2),
        "agreement with samples": 10 * consensus,
        "log agreement with samples": np.log(consensus + 0.003),
        "pretrained decoder's lead in agreement": 10
        * (agreed[pretrained].mean(axis=0) - consensus),
        "agreement with likely candidates": 5 * agreement(texts, texts) @ (beliefs / beliefs.sum()),
    }


def _by_wording(texts: Sequence[str], context: Context) -> dict[str, np.ndarray]:
    phrase = file_wording(context)
    in_file, in_title = set(content_words(phrase)), set(content_words(context.page_title))
    article = words(" ".join((context.title, context.text, *record_sentences(context))))
    in_article, pairs = set(article), {*pairwise(article), *pairwise(words(phrase))}
    unfinished = _name_openers(f"{phrase} . {context.title} . {context.text}")

    def row(text: str) -> dict[str, float]:
        all_words, content = words(text), content_words(text)
        own = set(content)
        return {
            "words": len(all_words) / 5,
            "log words": math.log(len(all_words)),
            "repeated words": len(content) - len(own),
            "file name's words used": share(in_file, own),
            "words from the file name": share(own, in_file),
            "title's words used": share(in_title, own),
            "words from the context": share(own, in_article | in_file),
            "word pairs from the context": sum(pair in pairs for pair in pairwise(all_words))
            / len(all_words),
            "file-name words that the article lacks": len(own & in_file - in_article)
            / 2
            * bool(article),
            "numbers": sum(word.isdigit() and len(word) != 4 for word in content),
            "names cut short": sum(
                word in unfinished and not after[:1].isupper()
                for word, after in pairwise([*split(text), ""])
            ),
        }

    return _columns([row(text) for text in texts]) | {
        "agreement with the file name": 2 * agreement(texts, [phrase])[:, 0]
    }


def _by_description(texts: Sequence[str], context: Context) -> dict[str, np.ndarray]:
    record = record_sentences(context)
    in_first = set(content_words(" ".join(record[:1])))
    pairs = {pair for sentence in record for pair in pairwise(words(sentence))}
    cuts = [cut.text for cut in description_cuts(context)] or [""]
    return {
        "description's words used": np.array([share(in_first, {*words(t)}) for t in texts]),
        "word pairs from the description": np.array(
            [sum(p in pairs for p in pairwise(words(t))) / len(words(t)) for t in texts]
        ),
        "agreement with the description": 2 * agreement(texts, cuts).max(axis=1),
    }


def _by_grounds(texts: Sequence[str], support: Support, grounds: Grounds) -> dict[str, np.ndarray]:
    def row(text: str) -> dict[str, float]:
        borrowed = grounds.borrowed_names(text)
        numbers = sum(name[0].isdigit() for name in borrowed)
        return {
            "unsupported names": len(support.unsupported(text)),
            "names that only the article has": min(len(borrowed) - numbers, 3),
            "numbers that only the article has": min(numbers, 2),
            "words that no input has": min(len(grounds.invented_words(text)), 3),
            "splices": min(grounds.splices(text), 3),
        }

    return _columns([row(text) for text in texts])


def _columns(rows: Sequence[dict[str, float]]) -> dict[str, np.ndarray]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _name_openers(text: str) -> set[str]:
    """Capitalised words that another always follows, like the first of `River Thames`."""
    pairs = [(word, after[:1].isupper()) for word, after in pairwise([*split(text), ""])]
    followed = {word for word, goes_on in pairs if goes_on and word[0].isupper()}
    alone = {word for word, goes_on in pairs if not goes_on}
    return {word for word in followed - alone if word.lower() not in FUNCTION_WORDS}
