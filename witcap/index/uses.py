"""An index's record of which file each caption was written for."""

import sqlite3
from collections.abc import Iterable

from witcap.figure import ExistingCaption, Figure, is_url
from witcap.images.file import ImageFile
from witcap.images.likeness import are_alike, miniature
from witcap.text.file_names import file_phrase
from witcap.wiki.addresses import article_url

SCHEMA = """
create table if not exists uses (
    file text not null, text text not null, page_title text not null, page_url text, language text,
    primary key (file, text, page_title)
) without rowid;
create table if not exists miniatures (id integer primary key, file text not null, pixels blob);
create index if not exists miniatures_by_file on miniatures (file);
"""
# A flag or a blank map is on thousands of pages.
_MOST_USES = 200


def page_url(figure: Figure) -> str:
    title = figure.context.page_title
    has_wiki = title and figure.language  # Kaggle's list mixes languages and doesn't say which
    return figure.page_url or (article_url(title, figure.language) if has_wiki else "")


def store(db: sqlite3.Connection, figures: Iterable[Figure]) -> None:
    rows = [
        (key, f.caption, f.context.page_title, page_url(f), f.language)
        for f in figures
        if f.caption and (key := _file_key(f))
    ]
    db.executemany("insert or ignore into uses values (?, ?, ?, ?, ?)", rows)


def store_miniature(db: sqlite3.Connection, row: int, figure: Figure, file: ImageFile) -> None:
    """`row` is the image's id in the table of images."""
    values = (row, _file_key(figure), miniature(file.picture()))
    db.execute("insert into miniatures values (?, ?, ?)", values)


def captions_of(
    db: sqlite3.Connection, figure: Figure, image: ImageFile | None, near: Iterable[int]
) -> list[ExistingCaption]:
    """Of the files that share the figure's name, or among the images `near` it, its pixels."""
    if not db.execute("select 1 from sqlite_master where name = 'uses'").fetchone():
        return []  # a format 1 index
    files = [_file_key(figure)] if _is_telling(figure) else []
    if image and db.execute("select 1 from miniatures").fetchone():
        own = miniature(image.picture())
        namesakes = db.execute("select pixels from miniatures where file = ?", files or [""])
        if (alike := [own == p or are_alike(own, p) for (p,) in namesakes]) and not any(alike):
            files = []
        query = "select file, pixels from miniatures where id = ?"
        rows = (row for number in near for row in db.execute(query, [number]))
        files += [file for file, pixels in rows if are_alike(own, pixels)]
    query = (
        f"select text, page_title, page_url, language from uses where file = ? limit {_MOST_USES}"
    )
    return [
        ExistingCaption(*row) for file in dict.fromkeys(files) for row in db.execute(query, [file])
    ]


def _file_key(figure: Figure) -> str:
    """MediaWiki's form of a name that tells files apart. Any other file is known by its place."""
    if not _is_telling(figure):
        return figure.image.location if figure.image else ""
    name = figure.context.file_name.replace(" ", "_")
    return name[:1].upper() + name[1:]


def _is_telling(figure: Figure) -> bool:
    """On a wiki every name is one file's. Many people have a `map.png` or an `IMG_0001.jpg`."""
    name = figure.context.file_name
    is_local = figure.image and not is_url(figure.image.location)
    return len(file_phrase(name).split()) > 1 if is_local else bool(name)
