"""From an editor's choices to a page's new wikitext. Nothing here saves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from witcap.errors import FetchError, UsageError, WitcapError
from witcap.figure import is_url
from witcap.review.sheet import Chosen
from witcap.sources.listing import is_file
from witcap.text.language import ENGLISH, plain_code
from witcap.text.words import gist
from witcap.wiki import policy
from witcap.wiki.addresses import file_name, file_title, origin, page_title, page_url
from witcap.wiki.client.cached import Client
from witcap.wiki.client.pages import Home, PageLink
from witcap.wiki.client.revisions import Revision, digest, is_digest
from witcap.wiki.client.site import Site
from witcap.wiki.dialect import Dialect, namespace_of
from witcap.wiki.edit.changes import Edited, edited
from witcap.wiki.edit.targets import Change
from witcap.wiki.read.reading import read_article, saved_title, saved_wikitext

_CHANGED = "The page has changed since it was reviewed. This edit is of its newest text."


@dataclass(frozen=True)
class Editable:
    """A page's wikitext."""

    title: str
    url: str
    text: str
    dialect: Dialect
    revision: Revision | None = None  # None for a saved file

    @classmethod
    def read(cls, source: str, client: Client, home: Home | None = None) -> "Editable":
        """As it is now. Saved HTML stands for the page that it came from."""
        home = home or Home()
        if not is_url(source) and (text := saved_wikitext(Path(source))) is not None:
            title = saved_title(Path(source))
            return cls(title, page_url(home.wiki, title), text, home.dialect(client))
        url = source if is_url(source) else read_article(source, client).url
        if not is_url(url) or not (link := PageLink.of(url, client)):
            raise WitcapError(f"{source}: this names no wiki's page; give its link or its wikitext")
        title = link.title
        if link.revision:
            title = Revision.numbered(link.wiki, link.revision, client).title
        dialect = Site.of(link.wiki, client).dialect
        newest = Revision.newest(link.wiki, title, client)
        return cls(newest.title, page_url(link.wiki, newest.title), newest.text, dialect, newest)

    @classmethod
    def as_reviewed(cls, url: str, revision: int, client: Client) -> "Editable":
        then = Revision.numbered(origin(url), revision, client)
        return cls(then.title, url, then.text, Site.of(then.wiki, client).dialect, then)

    def own_rows(self, rows: Sequence[Chosen]) -> list[Chosen]:
        """A saved file may have any name, so it takes the rows of a sheet's only article."""

        def is_own(row: Chosen) -> bool:
            is_elsewhere = is_url(row.page_url) and origin(row.page_url) != origin(self.url)
            is_named = file_title(row.article) in ("", file_title(self.title))
            return is_named and not (self.revision and is_elsewhere and row.revision.isdecimal())

        is_alone = not self.revision and len({row.article for row in rows}) == 1
        return list(rows) if is_alone else list(filter(is_own, rows))

    def edited(self, rows: Sequence[Chosen], client: Client) -> Edited:
        revisions = {row.revision for row in rows}
        reviewed = {revision: self._text_of(revision, client) for revision in revisions}
        changes = [
            replace(row.change, file_name=self._bare(row), reviewed=reviewed[row.revision])
            for row in rows
        ]
        result = edited(self.text, changes, self.dialect)
        notes = [_CHANGED] * any(self._is_now(revision) is False for revision in revisions)
        notes += (
            f"{row.change.file_name}: This is one of witcap's suggestions. {policy.rule(self.url)}"
            for row in rows
            if policy.forbids_generated(self.url) and _is_generated(row)
        )
        return replace(result, notes=notes + result.notes)

    def _bare(self, row: Chosen) -> str:
        """People also write `File:A.jpg`, `[[Datei:A.jpg|thumb]]` or the file's address."""
        if is_url(name := row.change.file_name):
            return file_name(name)
        name = name.removeprefix("[[").removesuffix("]]").partition("|")[0].removeprefix(":")
        return name.partition(":")[2].strip() if namespace_of(name) in self.dialect.files else name

    def _is_now(self, revision: str) -> bool | None:
        """None if that can't be told."""
        if is_digest(revision):
            return revision == digest(self.text)
        if revision.isdecimal() and self.revision:
            return int(revision) == self.revision.number
        return None

    def _text_of(self, revision: str, client: Client) -> str | None:
        if self._is_now(revision):
            return self.text
        if not (revision.isdecimal() and self.revision):
            return None
        try:
            return Revision.numbered(self.revision.wiki, int(revision), client).text
        except FetchError as error:
            if error.passing:
                raise
            return None  # it has been hidden


def home_of(rows: Sequence[Chosen], article: str) -> Home:
    """The wiki that a sheet's links lead to. Where they differ, `article`'s own rows decide."""
    title = file_title(saved_title(Path(article)) if is_file(article) else article)
    linked = [row for row in rows if is_url(row.page_url)]
    own = [row for row in linked if file_title(row.article) == title] or linked
    wikis = sorted({origin(row.page_url) for row in own})
    if len(wikis) > 1 and not is_url(article):
        raise UsageError(f"the sheet is for {' and '.join(wikis)}; give --language or --wiki")
    return Home.at(wikis[0]) if wikis else Home()


def by_article(rows: Sequence[Chosen], home: Home | None) -> dict[str, list[Chosen]]:
    """By link. The link alone then says whose a row is, even if the article has been moved."""
    found: dict[str, list[Chosen]] = {}
    for row in rows:
        title = row.article or (is_url(row.page_url) and page_title(row.page_url))
        if not title:
            raise UsageError(
                f"{row.change.file_name}: its row names no article; fill in the column article, "
                "or give an ARTICLE"
            )
        wiki = home or (Home.at(origin(row.page_url)) if is_url(row.page_url) else Home())
        found.setdefault(page_url(wiki.wiki, title), []).append(replace(row, article=""))
    return found


def summary(made: Sequence[Change], credits: Collection[str], dialect: Dialect) -> str:
    """`credits` are the pages that captions came from. Another language's has no words."""
    names = [*dict.fromkeys(change.file_name.replace("_", " ") for change in made)]
    if plain_code(dialect.language) != ENGLISH:
        links = ", ".join([*(f"[[:File:{name}]]" for name in names[:3]), *"…" * (len(names) > 3)])
        return f"{links} ← {', '.join(credits)}" if credits else links
    kinds = ["caption"] * any(change.chosen_caption for change in made)
    kinds += ["alt text"] * any(change.chosen_alt for change in made)
    subject = names[0] if len(made) == 1 else f"{len(made)} images"
    said = f"{' and '.join(kinds).capitalize()} of {subject}"
    return f"{said}; wording from {', '.join(credits)}" if credits else said


def _is_generated(row: Chosen) -> bool:
    chosen = {gist(row.change.chosen_caption), gist(row.change.chosen_alt)} - {()}
    return bool(chosen & {*map(gist, row.suggestions)})
