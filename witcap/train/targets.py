"""The captions that a generator is taught to write for a row."""

from collections.abc import Sequence
from dataclasses import replace

from witcap.generate.base import Example
from witcap.generate.kinds import Kind
from witcap.generate.settings import GeneratorSettings, SightedSettings
from witcap.generate.spans import Span
from witcap.sources.records import SEPARATOR
from witcap.text.file_wording import file_wording
from witcap.text.record import record_sentences
from witcap.text.sentences import sentences
from witcap.text.tokens import join, split_caption
from witcap.text.words import stems
from witcap.train.data import Row


def targets_of(row: Row, settings: GeneratorSettings) -> dict[Kind, tuple[str, ...]]:
    """The tokens to write. `lstm` and `t5` learn first sentences, which is what editors want."""
    caption = row.figure.caption
    if isinstance(settings, SightedSettings):
        caption = next(iter(sentences(caption)), caption)
    if settings.target == "title-and-caption":
        caption = f"{row.figure.context.page_title} {SEPARATOR} {caption}"
    texts: dict[Kind, str] = {"usual": caption} if row.figure.caption else {}
    return {kind: split_caption(text) for kind, text in (texts | dict(row.kinds)).items()}


def within_sight(example: Example, row: Row, spans: Sequence[Span]) -> Example:
    """Less the labelled captions that rest on evidence which the generator doesn't get to read."""
    context = row.figure.context
    given = stems(
        " ".join((context.title, context.text, *record_sentences(context), file_wording(context)))
    )
    unread = given - stems(" ".join(join(span.tokens) for span in spans))

    def is_readable(target: Sequence[str]) -> bool:
        lost = [token for token in target if stems(token) & unread]
        return len(lost) < 2 and all(token.islower() for token in lost)

    kept = {k: t for k, t in example.targets.items() if k == "usual" or is_readable(t)}
    return replace(example, targets=kept or example.targets)
