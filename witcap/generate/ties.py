"""Fuller captions, which tie a short one to the article by quoting it.

What they add is a statement of the article's own, so their length never comes from invention.
"""

import re
from collections.abc import Iterator

from witcap.figure import Context
from witcap.generate.wording import finish, is_whole
from witcap.text.clauses import beginnings, without_asides, without_full_stop
from witcap.text.lexicon import usage
from witcap.text.sentences import sentences
from witcap.text.words import FUNCTION_WORDS, PICTURE_WORDS, content_words, gist, stem, words

ARTICLE = "article"  # stands where a generator's name does
FULLER_WORDS = 9
_SENTENCES_READ = 40
_STATEMENT_WORDS, _LONG_STATEMENT_WORDS = range(6, 25), range(25, 35)
_DEFINITION_WORDS, _INSET_WORDS = range(3, 17), range(3, 9)  # at a caption's end, and inside one
_DEFINITION = re.compile(r"(?P<subject>.{1,200}?),? (?:is|was) (?P<what>(?:an?|the|one of) .+)")
# `A poet who…` is still a poet when it is cut there. `The first woman who…` isn't the first woman.
_RELATIVE = re.compile(
    r"\s(?=(?:who|which|that|whose|(?:best )?known|located|situated|used|consisting) )"
)
_NEW_CLAUSE = re.compile(r"\b(?:and|but),? (?:\w+ly |also )?(?:is|was|has|had|it|he|she)\b")
# A statement is as true without these.
_CONNECTIVE = re.compile(
    r"""(?x) ^(?:However|Moreover|Furthermore|Additionally|Also|Similarly|Likewise|Nevertheless
      |Meanwhile|Consequently|In\ (?:addition|particular|fact)|As\ a\ result),\s
    | ,\ however,"""
)
# Of running English: below the first a word names a subject, and above the second it can't.
_RARE, _COMMON = 1e-6, 1e-4
# These lean on a sentence that the caption wouldn't have.
_LEANS = re.compile(
    r"""(?x) ^(?:He|She|It|They|His|Her|Its|Their|But|And|Also|Such|Another|Other|Others|Then|Thus
      |Hence|So|Here|Both|Each|Some|Later|Yet|Instead|Meanwhile|Similarly|Likewise|Moreover|See
      |Furthermore|Additionally|Conversely|Consequently|Finally|Nevertheless|That|Those|If|Let
      |For\ (?:example|instance)|In\ (?:addition|contrast|turn|particular|fact)|As\ a\ result)\b
    | (?i: \b(?:this|these|however|therefore|latter|following|follows|below|above|we|you)\b )
    | ^[^,]{0,60},\ (?:he|she|it|they|his|her|its|their)\b | [=\\{}|]"""
)
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|became)\b|[^,] [a-z]{3,}ed (?:the|an?) ")
_AFTER_A_NAME = re.compile(r"$|, (?=(?:c\. )?\d{4}$)| (?=(?:in|at|on|from|during|with) )")


def tie(caption: str, context: Context) -> str:
    """`caption` with what its subject is, or with the sentence that says most about it, if any."""
    short = without_full_stop(caption)
    texts = (*_with_definition(short, context), *_with_statement(short, context))
    return next((t for t in texts if len(words(t)) >= max(FULLER_WORDS, len(words(short)) + 3)), "")


def _with_definition(caption: str, context: Context) -> Iterator[str]:
    """`View of Poros, a small Greek island`, where the caption names the article's subject."""
    title = without_asides(context.page_title)
    lead = sentences((context.page_description or context.section_text)[:2000])[:1]
    defined = _DEFINITION.fullmatch(without_asides(lead[0])) if title and lead else None
    if not defined or not {*content_words(title.partition(",")[0])} <= {*words(defined["subject"])}:
        return
    name = re.search(rf"(?<![\w-]){re.escape(title)}(?![\w-])", caption, re.I)
    after = _AFTER_A_NAME.match(caption, name.end()) if name else None
    if not name or not after or not _stands_alone(caption[: name.start()]):
        return
    cuts = beginnings(defined["what"])
    if defined["what"].startswith("a"):
        cuts += beginnings(defined["what"], _RELATIVE)
    lengths = _INSET_WORDS if after[0] else _DEFINITION_WORDS
    fit = [cut for cut in cuts if len(words(cut)) in lengths and not _NEW_CLAUSE.search(cut)]
    fit = list(filter(is_whole, fit))
    if fit:
        parts = (caption[: name.end()], max(fit, key=len), caption[after.end() :])
        yield finish(", ".join(filter(None, parts)))


def _stands_alone(before: str) -> bool:
    """`New York` isn't `York`, and a comma before a name makes it the place of something else."""
    return not before or before.split()[-1].lower() in FUNCTION_WORDS - {"and", "or"}


def _with_statement(caption: str, context: Context) -> Iterator[str]:
    usages = {word: usage(word) for word in content_words(caption) if word not in PICTURE_WORDS}
    subject = set(map(stem, usages))
    uncommon = {stem(word) for word, share in usages.items() if share < _COMMON}
    rare = {w for w, share in usages.items() if share < _RARE and w.isalpha() and len(w) > 3}
    in_title, years = set(map(stem, words(context.page_title))), {*_YEAR.findall(caption)}

    def relevance(statement: str) -> float:
        """Words that this picture has and its article's title lacks count most."""
        said = words(statement)
        shared = subject & set(map(stem, said))
        # One word may be shared by chance, as `gardens` is by two different gardens.
        is_enough = len(shared) >= 2 or (len(subject) <= 2 and shared & uncommon)
        is_about_it = is_enough or shared & in_title or rare.intersection(said)
        if not is_about_it or not any(word.isalpha() for word in shared):
            return 0
        is_long = len(said) not in _STATEMENT_WORDS
        its_years = {*_YEAR.findall(statement)}
        is_of_another_time = bool(years and its_years) and years.isdisjoint(its_years)
        return (len(shared) + 2 * len(shared - in_title)) / (1 + is_long + 2 * is_of_another_time)

    # Of sentences that only share the title, the lead's first most likely bears on a picture.
    text = context.text[: 400 * _SENTENCES_READ]
    read = [*sentences(context.page_description[:2000])[:1], *sentences(text)[:_SENTENCES_READ]]
    best = max(filter(None, map(_statement, read)), key=relevance, default="")
    if relevance(best):
        opening = gist(best)[: len(gist(caption)) + 1]
        says_it_all = {*map(stem, gist(caption))} <= {*map(stem, opening)}
        yield _stopped(best) if says_it_all else f"{_stopped(caption)} {_stopped(best)}"


def _statement(sentence: str) -> str:
    """As much of a sentence as fits in a caption, if it can be read alone."""
    plain = re.sub(r" (?=[,.;](?:\s|$))", "", without_asides(sentence))
    if not (plain.lstrip('"')[:1].isupper() and plain.endswith((".", '."'))):
        return ""
    plain = re.sub(r"^[a-z](?![A-Z])", lambda first: first[0].upper(), _CONNECTIVE.sub("", plain))
    *cuts, whole = beginnings(plain) or [""]
    clauses = [cut for cut in cuts if _has_verb(cut) and "not only" not in cut]
    fit = [text for text in (*clauses, whole) if len(words(text)) in _STATEMENT_WORDS]
    longer = [text for text in (*clauses, whole) if len(words(text)) in _LONG_STATEMENT_WORDS]
    chosen = next(iter(fit[-1:] or longer), "")
    return chosen if is_whole(chosen, chosen == whole) and not _LEANS.search(chosen) else ""


def _has_verb(text: str) -> bool:
    """In its main clause, as far as that can be told: `Although it was…` waits for one."""
    if re.match(r"(?:Although|Though|While|When|After|Before|Because|Since|As|With|\w+ing) ", text):
        return False
    main = re.split(r"\b(?:which|who|that)\b", text)[0]
    return bool(_VERB.search(main))


def _stopped(text: str) -> str:
    return text if text.endswith((".", "!", "?", '."')) else f"{text}."
