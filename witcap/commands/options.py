"""Options that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypedDict

import click
from click.core import ParameterSource

from witcap.errors import UsageError, WitcapError
from witcap.figure import MAX_CONTEXT_BYTES, Context
from witcap.frozen.catalogue import ENTAILMENT
from witcap.generate.vlm.names import SMALL
from witcap.store.checkpoint import SHIPPED_EMBEDDER, SHIPPED_GENERATORS
from witcap.store.reading import is_text, open_text

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)
_CONTEXT_FIELDS = {
    "title": "page_title",
    "section": "section_title",
    "description": "file_description",
    "date": "file_date",
    "creator": "file_creator",
}


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def without(choices: Sequence[str]) -> Decorator:
    return click.option(
        "--without", type=click.Choice(choices), multiple=True, help="Withhold this. Repeatable."
    )


def model(flag: str, default: str | None, purpose: str = "") -> Decorator:
    help_text = f"{purpose} A shipped name, or a folder that `witcap train` wrote.".strip()
    return click.option(flag, metavar="NAME", default=default, help=help_text)


device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"]),
    default="auto",
    help="Where models run.",
)
offline = click.option("--offline", is_flag=True, help="Use cached images only.")
count = click.option(
    "-n", "count", type=click.IntRange(1, 50), default=5, help="How many captions."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
index = click.option(
    "--index", type=PATH, metavar="DIR", help="The index. Otherwise $WITCAP_INDEX, then ./index."
)
index_embedder = model("--embedder", None, "Refuse an index that another embedder built.")
row_choice = together(
    click.option("--language", default="en", help="Take rows in this language, or `all`."),
    click.option("--limit", type=POSITIVE, metavar="N", help="Take a random N of the rows."),
)


def generators(default: Sequence[str], choices: str) -> Decorator:
    help_text = f"{choices} Repeat it to pool candidates."
    return click.option(
        "--generator", "generators", metavar="NAME", multiple=True, default=default, help=help_text
    )


trained_generators = generators(
    SHIPPED_GENERATORS, "A shipped name, or a folder that `witcap train` wrote."
)
_CHATS = "vlm, vlm:MODEL, or api:MODEL at $WITCAP_API_URL."
alt_models = together(
    generators([SMALL], _CHATS),
    model("--embedder", SHIPPED_EMBEDDER, "Looks at the image."),
    index,
    offline,
    device,
)
caption_models = together(
    index,
    generators(SHIPPED_GENERATORS, f"t5, lstm, a folder that `witcap train` wrote, {_CHATS}"),
    model("--reranker", "reranker"),
    index_embedder,
    offline,
    device,
)
batch_output = click.option(
    "--output", type=PATH, metavar="OUT", help="Where --batch writes: .jsonl, .csv, .xlsx, .ods…"
)
home = together(
    click.option("--language", default="en", help="The Wikipedia of titles and saved wikitext."),
    click.option(
        "--wiki", metavar="URL", default="", show_default=False, help="Another wiki for those."
    ),
)
matcher = model("--matcher", "matcher", "The reranker that judges fit, as in `witcap rank`.")
entailment = click.option(
    "--entailment", metavar="NAME", default=ENTAILMENT, help="The model that knows a paraphrase."
)
check_models = together(
    model("--embedder", SHIPPED_EMBEDDER, "Looks at the image."), entailment, offline, device
)
rank_models = together(
    model("--embedder", None, "Rank with this embedder, not the reranker's own."),
    model("--reranker", "matcher", "Weighs the context."),
    offline,
    device,
)
_context = together(
    click.option(
        "--context", "text", default="", show_default=False, help="The text around the image."
    ),
    click.option("--context-file", type=PATH, help="Read that text from a file."),
    click.option("--title", default="", show_default=False, help="The article's title."),
    click.option("--section", default="", show_default=False, help="The section's title."),
    click.option(
        "--description",
        default="",
        show_default=False,
        help="The file's description. Otherwise its own, or its wiki's.",
    ),
    click.option("--date", default="", show_default=False, help="The date of what is shown."),
    click.option("--creator", default="", show_default=False, help="Who made the picture."),
)


def context(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that make up a context, which the command gets as `given`."""

    @wraps(command)
    def with_context(text: str, context_file: Path | None, **others: Any) -> Any:
        fields = {name: others.pop(flag) for flag, name in _CONTEXT_FIELDS.items()}
        for flag, name in _CONTEXT_FIELDS.items():
            require_text(f"--{flag}", fields[name])
        given = Context(section_text=_read_text(text, context_file), **fields)
        given.check_size(str(context_file or "--context"))
        stripped = {name: value.strip() for name, value in vars(given).items()}
        return command(given=Context(**stripped), **others)

    return _context(with_context)


class Table(TypedDict, total=False):
    """How to read a table, as `Sources` takes it."""

    columns: dict[str, str]
    sheet: str | None
    image_folder: Path | None


_table = together(
    click.option(
        "--column",
        "columns",
        metavar="FIELD=HEADER",
        multiple=True,
        help="Read a table's column as this field, such as description=Notes. Repeatable.",
    ),
    click.option("--sheet", metavar="NAME", help="Read this sheet of a workbook."),
    click.option(
        "--image-folder", type=PATH, metavar="DIR", help="Where the images that a table names are."
    ),
)


def table(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options for reading a table, which the command gets as `table`."""

    @wraps(command)
    def with_table(
        columns: Sequence[str], sheet: str | None, image_folder: Path | None, **others: Any
    ) -> Any:
        if wrong := [column for column in columns if "=" not in column]:
            raise UsageError(f"--column {wrong[0]}: write FIELD=HEADER, such as description=Notes")
        pairs = (column.split("=", 1) for column in columns)
        chosen = {field.strip().lower(): header.strip() for field, header in pairs}
        return command(
            table=Table(columns=chosen, sheet=sheet, image_folder=image_folder), **others
        )

    return _table(with_table)


def _read_text(text: str, context_file: Path | None) -> str:
    if context_file:
        if text:
            raise UsageError("--context and --context-file both give the text; use one")
        with open_text(context_file) as file:
            text = file.read(MAX_CONTEXT_BYTES + 1).replace("\r\n", "\n")
    require_text("--context", text)
    return text


def require_batch(output: Path | None, has_more: bool, takes: str, leave_out: str) -> Path:
    """Its --output. `has_more` is whether the call also gave what is for one image alone."""
    if has_more:
        raise UsageError(f"--batch takes {takes}; leave out {leave_out}")
    if not output:
        raise UsageError("--batch needs --output OUT.jsonl")
    return output


def require_text(name: str, value: str) -> None:
    if not is_text(value):
        raise WitcapError(f"{name}: this isn't UTF-8 text; set the terminal to UTF-8")


def any_given(*names: str) -> bool:
    """Whether the command line has one of these options, even with its default value."""
    source = click.get_current_context().get_parameter_source
    return any(source(name) == ParameterSource.COMMANDLINE for name in names)
