"""`witcap apply`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from witcap.commands import options, terminal
from witcap.errors import UsageError, WitcapError
from witcap.progress import notes
from witcap.sources.read import Failures

if TYPE_CHECKING:
    from witcap.review.sheet import Chosen
    from witcap.wiki.client.pages import Home


@click.command(epilog="Example: witcap apply review.xlsx")
@click.argument("names", metavar="[ARTICLE]", nargs=-1)
@click.argument("sheet", type=options.PATH)
@click.option("--diff", "as_diff", is_flag=True, help="Print only the lines that change.")
@click.option("--wikitext", is_flag=True, help="The chosen captions are wikitext, not plain text.")
@options.home
def apply(
    names: tuple[str, ...], sheet: Path, as_diff: bool, wikitext: bool, language: str, wiki: str
) -> None:
    """Print the diff of each article that SHEET has choices for. It never saves.

    With an ARTICLE, print that one's whole wikitext. SHEET is what `witcap page --output` wrote,
    with chosen_caption or chosen_alt filled in. It says which wiki it is for, unless --language or
    --wiki does.
    """
    from witcap.review.editing import home_of
    from witcap.review.sheet import chosen_rows
    from witcap.wiki.client.pages import Home

    if len(names) > 1:
        raise UsageError("give one ARTICLE, or none for all of the sheet's")
    rows = chosen_rows(sheet, wikitext)
    if not rows:
        notes.warning("No row has a chosen_caption or a chosen_alt.")
    given = Home(language, wiki or "") if options.given("language", "wiki") else None
    if names:
        made, failed = _show(names[0], rows, given or home_of(rows, names[0]), as_diff, sheet)
    else:
        made, failed = _show_each(rows, given, sheet)
    summary = f"Changed {made} figure{'s' * (made != 1)}. Nothing is saved."
    terminal.finish(summary, Failures(failed))


def _show_each(rows: list["Chosen"], home: "Home | None", sheet: Path) -> tuple[int, int]:
    from witcap.review.editing import by_article
    from witcap.wiki.client.pages import Home

    made = failed = 0
    for url, own in by_article(rows, home).items():
        try:
            changed, refused = _show(url, own, Home(), True, sheet)
        except WitcapError as error:
            notes.warning("Not changed: %s", error)
            changed, refused = 0, len(own)
        made, failed = made + changed, failed + refused
    return made, failed


def _show(
    name: str, rows: list["Chosen"], home: "Home", as_diff: bool, sheet: Path
) -> tuple[int, int]:
    """It gives the numbers of figures changed and refused."""
    from witcap.review.editing import Editable
    from witcap.wiki.client.cached import Client
    from witcap.wiki.edit.changes import diff

    page = Editable.read(home.located(name), client := Client(), home)
    own = page.own_rows(rows)
    others = list(dict.fromkeys(row.article for row in rows if row not in own))
    if others and not own:
        raise WitcapError(
            f"{sheet}: it chooses nothing for {page.title}; name one of {', '.join(others[:10])}"
        )
    result = page.edited(own, client)
    text = diff(page.text, result.text, page.title) if as_diff else result.text
    if sys.stdout.isatty():
        for line in text.splitlines():
            terminal.show(line)
    else:
        terminal.show_exactly(text)
    for note in (*result.notes, *(f"Not changed: {error}" for error in result.errors)):
        notes.warning("%s: %s", page.title, note)
    if others:
        notes.info("The sheet also has choices for %s.", ", ".join(others))
    return len(result.made), len(result.errors)
