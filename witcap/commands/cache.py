"""`witcap cache`."""

import click

from witcap.commands import options, terminal
from witcap.errors import WitcapError
from witcap.store import caches

_NAMES = [cache.name for cache in caches.CACHES]


@click.group(epilog="Example: witcap cache info")
def cache() -> None:
    """Show and free the disk that witcap uses between runs."""


@cache.command(epilog="Example: witcap cache info --json")
@options.as_json
def info(as_json: bool) -> None:
    """Show each cache's size, limit and folder."""
    limit = caches.limit()
    found = [(one, one.size()) for one in caches.CACHES]
    if as_json:
        listed = [
            {"name": one.name, "bytes": size, "limit": limit if one.is_bounded else None}
            | {"folder": str(one.folder())}
            for one, size in found
        ]
        terminal.show_json({"caches": listed})
        return
    for one, size in found:
        bound = f"of {_amount(limit)}" if one.is_bounded else "kept"
        terminal.show(f"{one.name:<14}{_amount(size):>9} {bound:<11} {one.holds}")
        terminal.show(f"{'':36}{one.folder()}")
    terminal.show(f"{'In all':<14}{_amount(sum(size for _, size in found)):>9}")
    terminal.show("Pretrained models are in Hugging Face's cache; see `hf cache ls`.")


@cache.command(epilog="Example: witcap cache clear features")
@click.argument("names", nargs=-1, type=click.Choice(_NAMES), metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Those that `cache info` calls kept, too.")
def clear(names: tuple[str, ...], everything: bool) -> None:
    """Empty the named caches, or with no NAME all that witcap refills by itself."""
    if caches.is_pinned():
        raise WitcapError("another witcap is training, indexing or scoring; let it end first")
    chosen = [
        one
        for one in caches.CACHES
        if everything or (one.name in names if names else one.is_bounded)
    ]
    terminal.show(f"Freed {_amount(sum(one.clear() for one in chosen))}.")
    for one in caches.CACHES:
        if not names and one not in chosen and (size := one.size()):
            terminal.show(f"Kept {one.name}, {_amount(size)}; name it or add --all to clear it.")


def _amount(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
