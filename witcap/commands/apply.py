"""`witcap apply`."""

import sys
from pathlib import Path

import click

from witcap.commands import options, terminal
from witcap.errors import WitcapError
from witcap.progress import notes
from witcap.sources.read import Failures


@click.command(epilog="Example: witcap apply Oslo review.xlsx --diff")
@click.argument("name", metavar="ARTICLE")
@click.argument("sheet", type=options.PATH)
@click.option("--diff", "as_diff", is_flag=True, help="Print only the lines that change.")
@options.home
def apply(name: str, sheet: Path, as_diff: bool, language: str, wiki: str) -> None:
    """Print ARTICLE's wikitext with the captions and alt text chosen in SHEET. It never saves.

    SHEET is what `witcap page --output` wrote, with chosen_caption or chosen_alt filled in. It
    says which wiki it is for, unless --language or --wiki does.
    """
    from witcap.review.editing import Editable, home_of
    from witcap.review.sheet import chosen_rows
    from witcap.wiki.client.cached import Client
    from witcap.wiki.client.pages import Home
    from witcap.wiki.edit.changes import diff

    client, rows = Client(), chosen_rows(sheet)
    home = Home(language, wiki or "") if options.given("language", "wiki") else home_of(rows, name)
    page = Editable.read(home.located(name), client, home)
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
        notes.warning("%s", note)
    if not rows:
        notes.warning("No row has a chosen_caption or a chosen_alt.")
    if others:
        notes.info("The sheet also has choices for %s.", ", ".join(others))
    count = f"{len(result.made)} figure{'s' * (len(result.made) != 1)}"
    summary = f"Changed {count} of {page.title}. Nothing is saved."
    terminal.finish(summary, Failures(len(result.errors)))
