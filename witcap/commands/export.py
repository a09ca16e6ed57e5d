"""`witcap export`."""

from pathlib import Path

import click

from witcap.commands import options, terminal
from witcap.errors import UsageError, WitcapError
from witcap.progress import notes
from witcap.sources.read import Sources


@click.command(epilog="Example: witcap export captions.xlsx --to quickstatements")
@click.argument("path", metavar="SHEET", type=options.PATH)
@click.option(
    "--to",
    "kind",
    type=click.Choice(["quickstatements", "xmp", "txt"]),
    required=True,
    help="A batch for Commons, or sidecars beside the images.",
)
@options.output("Where the batch goes, in place of standard output.")
@options.table
def export(path: Path, kind: str, output: Path | None, table: options.Table) -> None:
    """Write the rows of SHEET whose chosen_caption is filled. It changes no wiki and no image."""
    from witcap.batch.output import writing
    from witcap.review import quickstatements, sidecars
    from witcap.review.chosen import chosen_captions

    if output and kind != "quickstatements":
        raise UsageError("--output is for quickstatements; sidecars go beside their images")
    rows = Sources([path], "all", quiet=True, **table)
    chosen, fail = list(chosen_captions(rows)), rows.failures.add
    if not (chosen or rows.failures.count):
        raise WitcapError(f"{path}: no row has a chosen_caption; fill some in")
    if kind == "quickstatements":
        lines = quickstatements.batch(chosen, fail, lambda note: notes.warning("%s", note))
        if output and lines:
            with writing(output, [rows]) as file:
                file.write("".join(lines).encode())
        else:
            terminal.show_exactly("".join(lines))
        summary = f"Captions in the batch: {len(lines)}. Nothing is saved to Commons."
    else:
        written = held = 0
        for sidecar in sidecars.sidecars(chosen, kind, fail):
            try:
                sidecar.write()
                written, held = written + 1, held + sidecar.held_another
            except PermissionError:
                fail(f"{sidecar.path}: it can't be written; check its folder's permissions")
        summary = f"Sidecars written: {written}." + f" {sidecars.HELD[kind]}: {held}." * bool(held)
        if not written:
            summary += " If the images aren't beside the sheet, give --image-folder."
    terminal.finish(summary, rows.failures)
