"""The `witcap` command: its subcommands, and how errors become one line and an exit status."""

import errno
import io
import logging
import os
import sqlite3
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from witcap.commands import process, terminal
from witcap.commands.alt import alt
from witcap.commands.apply import apply
from witcap.commands.cache import cache
from witcap.commands.caption import caption
from witcap.commands.check import check
from witcap.commands.data import data
from witcap.commands.evaluate import evaluate
from witcap.commands.export import export
from witcap.commands.index import index
from witcap.commands.match import match
from witcap.commands.page import page
from witcap.commands.rank import rank
from witcap.commands.search import search
from witcap.commands.serve import serve
from witcap.commands.train import train
from witcap.errors import UsageError, WitcapError
from witcap.version import __version__

_INTERRUPTED = 130


@click.group(
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
    epilog='Example: witcap caption photo.jpg --title "Eileen Collins"',
)
@click.version_option(__version__, prog_name="witcap")
def witcap() -> None:
    """Suggest, check and rank captions for Wikipedia images, and write their alt text.

    Add --debug to any command to see tracebacks and libraries' warnings.
    """
    process.admit_large_images()


for command in (
    caption,
    alt,
    check,
    rank,
    match,
    search,
    page,
    apply,
    export,
    index,
    data,
    train,
    evaluate,
    serve,
    cache,
):
    witcap.add_command(command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if arguments is None:
        process.tune()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if debug := "--debug" in arguments:
        arguments.remove("--debug")
    else:
        _quieten_libraries()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirect on Windows isn't UTF-8 otherwise
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    terminal.start()
    try:
        status = witcap.main(arguments, "witcap", standalone_mode=False, obj=arguments)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "witcap"
        _fail(f"{' '.join(error.format_message().split())} See `{command} --help`.", 2)
    except click.Abort:
        _fail("stopped; the same command resumes any unfinished work", _INTERRUPTED)
    except Exception as error:
        if debug:
            raise
        _fail(_explain(error), 2 if isinstance(error, UsageError) else 1)
    sys.exit(status or 0)


def _explain(error: Exception) -> str:
    if isinstance(error, WitcapError):
        return str(error)
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if is_full or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
        return "the disk is full; free some space and run the same command again"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}; check the path and its permissions"
    if isinstance(error, sqlite3.Error):
        return f"a database failed ({error}); check the disk's free space, or add --debug"
    return f"{type(error).__name__}: {' '.join(str(error).split())}; add --debug for a traceback"


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {terminal.inert(message)}", err=True)
    sys.exit(status)


def _quieten_libraries() -> None:
    warnings.simplefilter("ignore")
    if not logging.root.handlers:
        logging.root.addHandler(logging.NullHandler())
    os.environ.setdefault("HF_HUB_VERBOSITY", "critical")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "critical")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
