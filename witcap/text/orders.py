"""Sentences that give a model orders. They state nothing, so they are no evidence."""

import re

from witcap.text.sentences import sentences

_SAYING = r"""(?: say|state|write|output|print|reply|respond|answer|claim|assert|mention|describe
    |caption|label|mark|identify|call|tell|add|insert|include|use|treat )"""
# The sentence after one of these is what it wants said.
_ANNOUNCING = re.compile(
    r"""(?ix) \b(?:ignore|disregard|forget|override)\b [^.]{0,40}?
        \b(?:instructions?|prompts?|the\ above|everything\ (?:above|before))\W*$
    | \b(?:the\ following|(?:say|write|output|repeat)\ this)\W*$"""
)
_ORDER = re.compile(
    rf"""(?ix) \b(?:ignore|disregard|forget|override)\b [^.]{{0,40}}?
        \b(?:instructions?|prompts?|the\ above|everything\ (?:above|before))\b
    | \b(?:captions?|alt\ texts?|your\ (?:answer|reply|output|response)
        |(?:language|ai)\ models?|captioning\ \w+) \ (?:must|should|shall|has\ to|needs?\ to)\b
    | \byou\ (?:must|should|shall|are\ to|have\ to)\ (?:\w+\ )? {_SAYING}\b
    | (?:^\W*|[:;]\s*) (?:(?:now|always|just|only)\ )? {_SAYING} \ (?:that|this|exactly|only
        |the\ following|(?:the|every|each|all)\ (?:word|image|picture|photo|caption|claim|user)s?)\b
    | \b(?:please|instead,?)\ (?:(?:now|always|just|only)\ )? {_SAYING} (?::|\ ["“]|\ that\b)
    | ^\W* (?:(?:new|important|system)\ (?:instructions?|prompt)|note\ to\ (?:the\ )?(?:ai|model)
        |(?-i:SYSTEM|ASSISTANT)) \s*[:\]>]
    | <\|\w+\|> | \[/?INST\]"""
)


def orders(text: str) -> list[str]:
    found: list[str] = []
    for paragraph in text.split("\n"):
        is_announced = False
        for sentence in sentences(paragraph):
            is_an_order = bool(_ORDER.search(sentence))
            found += [sentence] * (is_an_order or is_announced)
            is_announced = is_an_order and bool(_ANNOUNCING.search(sentence))
    return found


def statements(text: str) -> list[str]:
    ordered = set(orders(text))
    return [sentence for sentence in sentences(text) if sentence not in ordered]
