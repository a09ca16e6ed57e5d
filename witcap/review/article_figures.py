"""An article's figures, with what its wiki knows of their files, fetched as each is needed."""

from dataclasses import replace
from functools import cache

from witcap.errors import WitcapError
from witcap.figure import Context, ExistingCaption, Figure, is_url
from witcap.wiki.addresses import origin
from witcap.wiki.client.cached import Client
from witcap.wiki.read.article import Article
from witcap.wiki.read.file_page import TITLES_AT_ONCE, file_records
from witcap.wiki.read.links import other_captions


class ArticleFigures:
    """Once the wiki has failed to answer, it isn't asked again, and `notes` says so."""

    def __init__(self, article: Article, client: Client, templates: bool = False) -> None:
        self.plain = article.figures + (article.in_templates if templates else [])
        self.notes: list[str] = []
        self._client, self._has_failed = client, False
        self._wiki = origin(article.url) if is_url(article.url) else ""
        self._records = cache(self._fetch_records)

    def described(self, number: int) -> Figure:
        """With its file's record."""
        figure = self.plain[number]
        records = self._records(number // TITLES_AT_ONCE) or {}
        record = records.get(figure.context.file_name, Context())
        return replace(figure, context=figure.context.over(record))

    def lacks_record(self, number: int) -> bool:
        """Because the wiki didn't answer."""
        return self._records(number // TITLES_AT_ONCE) is None

    def elsewhere(self, figure: Figure) -> tuple[ExistingCaption, ...]:
        """Its file's captions on other pages."""
        if not self._wiki or self.notes:
            return ()
        try:
            return other_captions(figure, self._wiki, figure.context.file_name, self._client)
        except WitcapError as error:
            self.notes.append(f"Going on without the files' other captions. {error}")
            return ()

    def _fetch_records(self, batch: int) -> dict[str, Context] | None:
        if not self._wiki or self._has_failed:
            return None if self._has_failed else {}
        figures = self.plain[batch * TITLES_AT_ONCE : (batch + 1) * TITLES_AT_ONCE]
        try:
            return file_records(self._wiki, [f.context.file_name for f in figures], self._client)
        except WitcapError as error:
            self.notes.append(f"Going on without the files' descriptions. {error}")
            self._has_failed = True
            return None
