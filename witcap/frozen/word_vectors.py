"""Word vectors through gensim: one of its downloads by name, or a word2vec or GloVe file."""

import contextlib
import sys
from pathlib import Path
from typing import Any

from witcap.errors import WitcapError
from witcap.progress import notes
from witcap.store.reading import first_line, inner_suffix
from witcap.text.words import one_line


def is_file(source: str | Path) -> bool:
    """Whether it is meant as a path, not as the name of a download."""
    path = Path(source)
    return path.exists() or bool(path.suffix) or len(path.parts) > 1


def load_word_vectors(source: str | Path) -> Any:
    """A gensim `KeyedVectors`."""
    if is_file(source):
        return _read(Path(source))
    import gensim.downloader

    notes.info("Loading %s through gensim, which downloads it once.", source)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # gensim draws its progress bar on stdout
            return gensim.downloader.load(str(source))
    except Exception as error:  # a bad checksum is a bare Exception
        raise WitcapError(
            f"{source}: gensim can't download these word vectors ({one_line(str(error))}); "
            "give a file with --vectors"
        ) from error


def _read(path: Path) -> Any:
    from gensim.models import KeyedVectors

    binary = inner_suffix(path) == ".bin"
    # Stanford's own GloVe files lack word2vec's first line, which gives a count and a width.
    header = binary or [part.isdecimal() for part in first_line(path).split()] == [True, True]
    try:
        return KeyedVectors.load_word2vec_format(str(path), binary=binary, no_header=not header)
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise WitcapError(
            f"{path}: these word vectors can't be read ({error}); "
            "give GloVe or word2vec text, or word2vec binary named .bin"
        ) from error
