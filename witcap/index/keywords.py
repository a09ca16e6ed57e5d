"""Finding captions by the words of their figures: the file's name, the titles and the caption."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from witcap.figure import Context, Figure
from witcap.text.file_names import file_phrase
from witcap.text.file_wording import file_wording
from witcap.text.record import record_sentences
from witcap.text.words import content_words

_SCHEMA = """
create table file_phrases (id integer primary key, phrase text not null);
create virtual table keywords using fts5(
    file, title, section, caption, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
insert into file_phrases select id, '' from captions;
insert into keywords (rowid, title, caption) select id, page_title, text from captions;
"""
_SEARCH = """
select text, -found.score, page_title, page_url, phrase
from (
    select rowid as id, bm25(keywords, 1.0, 0.5, 0.2, 0.7) as score from keywords
    where keywords match ? order by score, id limit ?
) as found join captions using (id) join file_phrases using (id)
order by found.score, id
"""
_COUNT = "select count(*) from (select 1 from keywords where keywords match ? limit ?)"
# BM25 scores every caption that has one of the words. The commonest are left out to stay under
# this many, so a search takes no longer in a large index than in a small one.
_MOST_SCORED = 20_000
_MOST_WORDS = 40


@dataclass(frozen=True)
class Precedent:
    """How someone captioned a figure whose words are like this one's."""

    text: str
    score: float  # BM25
    page_title: str
    page_url: str
    file_phrase: str  # what its own file's name says


def prepare(db: sqlite3.Connection) -> None:
    """Add the tables. Captions from before them are found by their text and title alone."""
    if not _has_tables(db):
        db.executescript(_SCHEMA)


def store(db: sqlite3.Connection, figures: Iterable[Figure]) -> None:
    """For figures whose captions are stored. Like those, a repeated one keeps its first figure."""
    add = "insert or ignore into file_phrases select id, ? from captions where text = ?"
    describe = "insert into keywords (rowid, file, title, section, caption) values (?, ?, ?, ?, ?)"
    for figure in figures:
        phrase, context = file_phrase(figure.context.file_name), figure.context
        if (added := db.execute(add, (phrase, figure.caption))).rowcount:
            texts = (phrase, context.page_title, context.section_title, figure.caption)
            db.execute(describe, (added.lastrowid, *texts))


def search(db: sqlite3.Connection, context: Context, count: int) -> list[Precedent]:
    """By the file's name, its description's first sentence and the page's title, best first."""
    if not _has_tables(db):
        return []  # a format 1 index
    texts = (file_wording(context), context.page_title, *record_sentences(context)[:1])
    query = " OR ".join(_rarest(db, content_words(" ".join(texts))))
    return [Precedent(*row) for row in db.execute(_SEARCH, (query, count))] if query else []


def _rarest(db: sqlite3.Connection, words: list[str]) -> Iterator[str]:
    """Each in quotes, so that none is read as FTS5's syntax."""
    terms = [f'"{word}"' for word in dict.fromkeys(words)][:_MOST_WORDS]
    counts = {term: db.execute(_COUNT, (term, _MOST_SCORED + 1)).fetchone()[0] for term in terms}
    left = _MOST_SCORED
    for term in sorted(terms, key=counts.__getitem__):
        if (left := left - counts[term]) >= 0:
            yield term


def _has_tables(db: sqlite3.Connection) -> bool:
    return bool(db.execute("select 1 from sqlite_master where name = 'keywords'").fetchone())
