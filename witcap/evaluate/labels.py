"""Files of true and false captions, each with the verdict that it should get."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from witcap.check.claims import STATUSES, Status
from witcap.errors import WitcapError
from witcap.evaluate.faults import REAL
from witcap.figure import Context, Figure
from witcap.generate.kinds import KINDS, Kind
from witcap.generate.wording import finish
from witcap.progress import notes
from witcap.rank.grades import GRADES, Grade
from witcap.sources.read import Sources
from witcap.store.reading import parse_json, read_lines
from witcap.text.words import one_line

_EVIDENCE = {
    "file": "file_name",
    "description": "file_description",
    "date": "file_date",
    "creator": "file_creator",
    "title": "page_title",
    "section": "section_title",
    "lead": "page_description",
    "text": "section_text",
}
_TRUE = ("true", *KINDS[1:])


@dataclass(frozen=True)
class Labelled:
    text: str
    verdict: Status
    kind: str = ""
    claims: Sequence[tuple[int, int, Status]] | None = ()  # those not supported, where known


@dataclass
class Case:
    figure: Figure
    seen: Context  # as much of its context as the labels' writer saw
    captions: list[Labelled] = field(default_factory=list)
    kinds: dict[Kind, str] = field(default_factory=dict)  # empty where the evidence allows none
    grades: dict[str, Grade] = field(default_factory=dict)

    def figures(self) -> Iterator[Figure]:
        """One for each caption, with its `fault` named."""
        for caption in self.captions:
            fault = ": ".join(filter(None, (caption.verdict, caption.kind)))
            is_true = caption.verdict == "supported"
            yield replace(self.figure, caption=caption.text, fault=REAL if is_true else fault)


def read_cases(source: Sources, paths: Iterable[Path]) -> list[Case]:
    """Each line labels the row that it names, or else brings its own evidence."""
    rows: dict[object, Figure] = {}
    for row in source.figures():
        rows.setdefault((row.image_name, row.context.page_title), row)
        rows.setdefault((row.image_name, None), row)
    cases: dict[object, Case] = {}

    def add(given: object, line: object) -> bool:
        if not isinstance(given, dict):
            raise ValueError("it isn't an object")
        seen = {name: given[key] for key, name in _EVIDENCE.items() if key in given}
        if "image_url" in given:
            if not (row := rows.get((given["image_url"], given.get("title")))):
                return False
        elif seen:
            row = Figure(context=Context(**seen))
        else:
            raise ValueError("it has no image_url, and no evidence")
        key = (row.image_name, row.context.page_title) if row.image else line
        case = cases.setdefault(key, Case(row, row.context))
        case.seen = replace(case.seen, **seen)
        case.captions += _captions(given, row)
        case.kinds = {k: (given[k] or "").strip() for k in KINDS[1:] if k in given} | case.kinds
        case.grades |= _grades(given.get("graded", {}), row)
        return True

    for path in paths:
        missing = 0
        for place, line in enumerate(read_lines(path), 1):
            try:
                missing += bool(line.strip()) and not add(parse_json(line), (path, place))
            except JSONDecodeError as error:
                raise WitcapError(
                    f"{path}: line {place} isn't JSON ({error.msg}); write one object a line"
                ) from error
            except KeyError as error:
                raise WitcapError(f"{path}: line {place}: a caption has no {error}") from error
            except (AttributeError, TypeError, ValueError, WitcapError) as error:
                raise WitcapError(f"{path}: line {place} can't be used: {error}") from error
        if missing:
            notes.warning("%s: %d lines are for other rows, and are left out.", path, missing)
    if not (found := [c for c in cases.values() if c.captions or c.kinds or c.grades]):
        raise WitcapError(f"{source}: --labels has no caption for these rows; give its own rows")
    return found


def _captions(given: dict[str, Any], row: Figure) -> Iterator[Labelled]:
    if not given.keys() & {*_TRUE, "false", "captions", "graded"}:
        raise ValueError("it has no labelled caption")
    if not given.get("guessed"):  # its true captions assume what no evidence says
        yield from (Labelled(given[k].strip(), "supported") for k in _TRUE if given.get(k))
    if given.get("false"):
        verdict = _fault(given.get("false_is", "conflict"))
        yield Labelled(given["false"].strip(), verdict, given.get("kind", ""), None)
    for caption in given.get("captions", ()):
        claims = [(int(start), int(end), _fault(said)) for start, end, said in caption["claims"]]
        verdict = STATUSES[max((STATUSES.index(status) for *_, status in claims), default=0)]
        start, end, words = caption.get("change", (0, 0, ""))
        if (text := caption.get("text", row.caption)).strip():
            text = text[:start] + words + text[end:]
            yield Labelled(text, verdict, caption.get("kind", ""), claims)


def _grades(graded: dict[str, Any], row: Figure) -> Iterator[tuple[str, Grade]]:
    """A caption that quotes the row's description may be given by its start and end there."""
    for grade, captions in graded.items():
        if grade not in GRADES or not isinstance(captions, list):
            raise ValueError(f"`graded` must hold lists named {', '.join(GRADES)}")
        for text in captions:
            if isinstance(text, list):
                text = finish(one_line(row.context.file_description)[slice(*text)])
            if text.strip():
                yield text.strip(), GRADES[GRADES.index(grade)]


def _fault(status: object) -> Status:
    if status not in STATUSES[1:]:
        raise ValueError(f"the status {status!r} must be {' or '.join(STATUSES[1:])}")
    return STATUSES[STATUSES.index(status)]
