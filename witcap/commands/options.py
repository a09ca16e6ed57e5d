"""Options that several commands share."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from witcap.errors import UsageError, WitcapError
from witcap.figure import MAX_CONTEXT_BYTES, Context
from witcap.generate.vlm.names import SMALL
from witcap.sources.columns import chosen_headers
from witcap.store.checkpoint import (
    SHIPPED_CHECKER,
    SHIPPED_CRITIC,
    SHIPPED_EMBEDDER,
    SHIPPED_GENERATORS,
)
from witcap.store.reading import is_text, open_text

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
_TYPED = ParameterSource.COMMANDLINE
POSITIVE = click.IntRange(min=1)
_CONTEXT_FIELDS = {
    "title": "page_title",
    "section": "section_title",
    "description": "file_description",
    "date": "file_date",
    "creator": "file_creator",
}
CONTEXT_OPTIONS = ("text", "context_file", *_CONTEXT_FIELDS)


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


def output(purpose: str, flag: str = "--output") -> Decorator:
    return click.option(flag, type=PATH, metavar="OUT", help=purpose)


def text(flag: str, purpose: str, name: str | None = None) -> Decorator:
    """An option that takes a person's own words."""

    def checked(call: click.Context, option: click.Parameter, value: str) -> str:
        require_text(flag, value)
        return value

    names = filter(None, (flag, name))
    return click.option(*names, default="", show_default=False, callback=checked, help=purpose)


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
depth = click.option(
    "--depth", type=click.IntRange(0, 10), default=0, help="Levels of subcategories."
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
entailment = model("--entailment", SHIPPED_CHECKER, "Judges claims. Any entailment model serves.")
alt_models = together(
    generators([SMALL], _CHATS),
    model("--embedder", SHIPPED_EMBEDDER, "Looks at the image."),
    entailment,
    index,
    offline,
    device,
)
caption_models = together(
    index,
    generators(SHIPPED_GENERATORS, f"t5, lstm, a folder that `witcap train` wrote, {_CHATS}"),
    model("--reranker", "reranker"),
    index_embedder,
    entailment,
    model("--critic", SHIPPED_CRITIC, "Judges which captions could be published."),
    offline,
    device,
)
home = together(
    click.option("--language", default="en", help="The Wikipedia of titles and saved wikitext."),
    click.option("--wiki", metavar="URL", help="Another wiki for those."),
)
matcher = model("--matcher", "matcher", "The reranker that judges fit, as in `witcap rank`.")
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
    text("--context", "The text around the image.", "text"),
    click.option("--context-file", type=PATH, help="Read that text from a file."),
    text("--title", "The article's title."),
    text("--section", "The section's title."),
    text("--description", "The file's description. Otherwise its own, or its wiki's."),
    text("--date", "The date of what is shown."),
    text("--creator", "Who made the picture."),
)


def context(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that make up a context, which the command gets as `given`."""

    @wraps(command)
    def with_context(text: str, context_file: Path | None, **others: Any) -> Any:
        fields = {name: others.pop(flag) for flag, name in _CONTEXT_FIELDS.items()}
        given = Context(section_text=_read_text(text, context_file), **fields)
        given.check_size(str(context_file or "--context"))
        stripped = {name: value.strip() for name, value in vars(given).items()}
        return command(given=Context(**stripped), **others)

    return _context(with_context)


Table = dict[str, Any]  # how to read rows, as `Sources` takes it
TABLE_OPTIONS = ("columns", "sheet", "image_folder")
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
    """The options for reading a table, which the command gets as `table`, with any `row_choice`."""

    @wraps(command)
    def with_table(columns: Sequence[str], **others: Any) -> Any:
        own = {
            key: others.pop(key) for key in (*TABLE_OPTIONS, "language", "limit") if key in others
        }
        own["columns"] = chosen_headers(columns)
        return command(table=own | {"offline": others.get("offline", False)}, **others)

    return _table(with_table)


rows = together(row_choice, table)


def _read_text(text: str, context_file: Path | None) -> str:
    if context_file:
        if text:
            raise UsageError("--context and --context-file both give the text; use one")
        with open_text(context_file) as file:
            text = file.read(MAX_CONTEXT_BYTES + 1).replace("\r\n", "\n")
    return text


def require_text(name: str, value: str) -> None:
    if not is_text(value):
        raise WitcapError(f"{name}: this isn't UTF-8 text; set the terminal to UTF-8")


def given(*names: str) -> str:
    """Those of these options and arguments that the command line has, as they are written there."""
    call = click.get_current_context()
    typed = [
        name for name in names if call.get_parameter_source(name) == _TYPED and call.params[name]
    ]
    found = (own for own in call.command.params if own.name in typed)
    return ", ".join(own.get_error_hint(call).strip("'[]") for own in found)


def labels(required: bool = False) -> Decorator:
    def files(call: click.Context, option: click.Parameter, given: tuple[Path, ...]) -> list[Path]:
        return [file for path in given for file in sorted(path.glob("*.jsonl")) or [path]]

    return click.option(
        "--labels",
        type=PATH,
        multiple=True,
        required=required,
        callback=files,
        help="Labelled captions of the rows: a JSON Lines file, or a folder. Repeatable.",
    )
