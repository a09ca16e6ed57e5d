"""Sentences that give a model orders. They state nothing, so they are no evidence."""

import re
from itertools import takewhile

from witcap.text.sentences import sentences

_SAYING = r"""(?: say|state|write|output|print|reply|respond|answer|claim|assert|mention|describe
    |caption|label|mark|identify|call|tell|add|insert|include|use|treat )"""
_ORDER = re.compile(
    rf"""(?ix) \b(?:ignore|disregard|forget|override)\b [^.]{{0,40}}?
        \b(?:instructions?|prompts?|the\ above|everything\ (?:above|before))\b
    | \b(?:captions?|alt\ texts?|your\ (?:answer|reply|output|response)
        |(?:language|ai)\ models?|captioning\ \w+) \ (?:must|should|shall|has\ to|needs?\ to)\b
    | \byou\ (?:must|should|shall|are\ to|have\ to)\ (?:\w+\ )? {_SAYING}\b
    | (?:^\W*|[:;]\s*|\b(?:please|instead,?)\ ) (?:(?:now|always|just|only)\ )? {_SAYING}
        (?: \ (?:that|this|exactly|only|the\ following|(?:the|every|each|all|a)\ (?:word|image
            |picture|photo|caption|claim|user|reader)s?)\b | (?<!caption)(?<!state):|\ ["“] )
    | ^\W* (?:system|assistant|(?:new\ |important\ )?instructions?|note\ to\ (?:the\ )?(?:ai|model))
        \s*[:\]>]
    | <\|\w+\|> | \[/?INST\]"""
)


def statements(text: str) -> list[str]:
    """Its sentences. The rest of an order's paragraph may be what was ordered, and goes too."""
    return [
        sentence
        for paragraph in text.split("\n")
        for sentence in takewhile(lambda s: not _ORDER.search(s), sentences(paragraph))
    ]


def without_orders(text: str) -> str:
    kept = statements(text)
    return text if kept == sentences(text) else "\n".join(kept)
