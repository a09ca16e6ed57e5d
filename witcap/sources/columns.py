"""Which of a table's columns holds what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from witcap.errors import UsageError
from witcap.figure import listed, text_of
from witcap.sources.records import CAPTION, DESCRIPTION, TITLE_AND_CAPTION
from witcap.text.words import fold

# Each field's headers, the surest first. The first of all is the name that `wit_figure` reads.
_HEADERS = {
    "image": """image_url image image_path image_file path file_path filename file_name file
        image_filename image_name img url dateiname datei bestandsnaam bestand fichier
        nom_du_fichier nom_de_fichier archivo nombre_de_archivo nome_file arquivo filnamn""",
    "caption": f"""{CAPTION} caption captions text bildunterschrift legende bijschrift onderschrift
        pie_de_foto didascalia legenda bildtext""",
    "title": """page_title title article_title article object_title titel titre titulo titolo tytul
        tittel nazev название タイトル 标题""",
    "section": "section_title section",
    "context": "context_section_description section_text context article_text text",
    "lead": "context_page_description page_description lead",
    "description": f"""{DESCRIPTION} file_description description abstract description_abstract
        summary scope_and_content other_captions beschreibung inhalt beschrijving omschrijving
        inhoud resume descripcion descrizione descricao opis beskrivning beskrivelse popis
        описание 説明 描述""",
    "date": """file_date date_created created date_taken creation_date date year datum datierung
        jahr datering jaar annee datation fecha datazione anno ano dato дата 日付 日期""",
    "creator": """file_creator creator photographer artist author contributor_author maker urheber
        fotograf kunstler vervaardiger fotograaf auteur photographe createur creador autor fotografo
        autore upphovsman автор 作者""",
    "place": """place place_depicted depicted_place location coverage_spatial spatial coverage city
        ort aufnahmeort plaats locatie lieu lugar luogo miejsce plats sted место 場所 地点""",
    "medium": """medium technique format_medium materials material object_type genre type technik
        objekttyp techniek materiaal tecnica technika teknik техника 技法""",
    "subjects": """subjects subject depicts depicted_people keywords topics tags schlagworter
        schlagworte stichworter trefwoorden onderwerp onderwerpen gerelateerde_term sujet sujets
        mots_cles materia materias palabras_clave soggetto soggetti assunto assuntos amnesord""",
    "file-name": "published_name filename file_name",
    "alt": "caption_alt_text_description alt_text alt",
    "language": "language lang language_iso",
    "page-url": "page_url article_url",
    "id": "id",
    "commons-id": "commons_id m_id mediainfo_id commons_mid commons_mid_url",
    "fault": "fault",
    "title-and-caption": TITLE_AND_CAPTION,
}
FIELDS = {name: tuple(map(fold, headers.split())) for name, headers in _HEADERS.items()}
_ARTICLES, _CATALOGUES = {"section", "context", "lead", "page-url"}, {"place", "medium", "subjects"}
_ARTICLE_TITLES = {"page_title", "article_title", "article"}
_REPEATABLE = ("description", "place", "subjects")
# These headers mean something else unless the table has one of those beside them.
_ONLY_BESIDE = {"file-name": ("name", {"path"}), "date": ("data", {"titolo", "titulo", "tytul"})}
# No list of captions has a line like one of these, so one alone marks a header.
SURE_HEADERS = frozenset({"image_url", CAPTION, TITLE_AND_CAPTION})
_WITS_OWN = {own[0] for name, own in FIELDS.items() if name not in {*_CATALOGUES, "commons-id"}} | {
    *("hierarchical_section_title", "mime_type", "original_height", "original_width"),
    *("is_main_image", "attribution_passes_lang_id", "page_changed_recently"),
}
_KNOWN = {header for headers in FIELDS.values() for header in headers}
# What `apply` and `export` read of a sheet, besides the fields.
_REVIEWED = {"chosen_caption", "chosen_language", "chosen_alt", "use"}
# Dublin Core's prefixes, and DSpace's `[en_US]`.
_TRIMMINGS = re.compile(r"^(?:dc\W?terms|dc|dublin\W?core)[\W_]+|\[[\w-]*\]$")

Chosen = Mapping[str, str | Sequence[str]]  # the header, or the headers, of some fields


def chosen_headers(written: Iterable[str]) -> dict[str, list[str]]:
    """From lines such as `description=Notes`."""
    chosen: dict[str, list[str]] = {}
    for name, sign, header in (line.partition("=") for line in written):
        if not sign:
            raise UsageError(f"--column {name}: write FIELD=HEADER, such as description=Notes")
        chosen.setdefault(name.strip().lower(), []).extend(filter(None, [header.strip()]))
    return chosen


def key_of(header: Any) -> str:
    """Equal for `dc:Date-Created`, `dateCreated` and ` date created`."""
    key = "_".join(re.findall(r"[^\W_]+", _TRIMMINGS.sub("", fold(text_of(header).strip()))))
    return _BY_LETTERS.get(key.replace("_", ""), key)


_BY_LETTERS = {header.replace("_", ""): header for header in sorted(_KNOWN)}


@dataclass(frozen=True)
class Columns:
    headers: list[str]
    places: dict[str, int]  # by field
    more: dict[int, str] = field(default_factory=dict)  # the fields of further columns, by place

    @classmethod
    def of(cls, cells: Sequence[Any], chosen: Chosen) -> "Columns":
        """A field whose chosen header is empty is left unread."""
        if unknown := chosen.keys() - FIELDS.keys():
            own = ", ".join(FIELDS)
            raise UsageError(f"{min(unknown)}: there is no such field; choose from {own}")
        found = cls([text_of(cell).strip() for cell in cells], {})
        keys = found._keys
        for name, wanted in chosen.items():
            for header in listed(wanted):
                found._add(name, found.place_of(header))
        for name in sorted(FIELDS, key=lambda name: name in _CATALOGUES):
            extra, beside = _ONLY_BESIDE.get(name, ("", set()))
            known = (*FIELDS[name], *[extra] * (not beside.isdisjoint(keys)))
            places = (n for header in known for n, key in enumerate(keys) if key == header)
            place = next((n for n in places if not found._reads(n)), None)
            is_wanted = name not in chosen and (name not in _CATALOGUES or not found._has_articles)
            if place is not None and is_wanted:
                found.places[name] = place
        for place, key in enumerate(keys if not found._has_articles else ()):
            for name in _REPEATABLE:
                is_one = re.sub(r"_?\d+$", "", key) in FIELDS[name] and name not in chosen
                found._add(name, place if is_one and not found._reads(place) else None)
        return found

    def place_of(self, header: str) -> int | None:
        """By the header as it is written, or else by its key."""
        if header and header in self.headers:
            return self.headers.index(header)
        return self._keys.index(key) if (key := key_of(header)) and key in self._keys else None

    def missing(self, chosen: Chosen) -> list[str]:
        wanted = (header for headers in chosen.values() for header in listed(headers))
        return [header for header in wanted if header and self.place_of(header) is None]

    def fields(self, cells: Sequence[Any]) -> dict[str, Any]:
        """A row under WIT's names."""
        return {FIELDS[name][0]: cells[n] for name, n in self.places.items() if n < len(cells)}

    def all_of(self, name: str) -> list[int]:
        first = [self.places[name]] if name in self.places else []
        return first + [place for place, own in self.more.items() if own == name]

    def label(self, place: int) -> str:
        """`Subject` for `dc:subject 2`."""
        name = _TRIMMINGS.sub("", self.headers[place].lower())
        return " ".join(re.findall(r"[^\W\d_]+", name)).capitalize()

    @property
    def read(self) -> list[int]:
        """The places whose cells matter. A row can do without a place, a medium or a subject."""
        chosen = (n for n, key in enumerate(self._keys) if key in _REVIEWED)
        own = (n for name in self.places if name not in _CATALOGUES for n in self.all_of(name))
        return sorted({*own, *chosen}) or [*self.places.values()]

    @cached_property
    def are_wits(self) -> bool:
        """Whether they are read under their own names, so that there is nothing to explain."""
        keys = self._keys
        is_own = all(keys[place] == FIELDS[field][0] for field, place in self.places.items())
        return is_own and len(_WITS_OWN.intersection(keys)) == len(keys)

    @cached_property
    def is_catalogue(self) -> bool:
        """Whether its rows describe pictures, and not the articles that they stand in."""
        return not (self.are_wits or self._has_articles)

    @cached_property
    def _keys(self) -> list[str]:
        return [*map(key_of, self.headers)]

    @property
    def _has_articles(self) -> bool:
        title = self._keys[self.places["title"]] if "title" in self.places else ""
        return title in _ARTICLE_TITLES or not _ARTICLES.isdisjoint(self.places)

    def _add(self, name: str, place: int | None) -> None:
        if place is not None and self.places.setdefault(name, place) != place:
            self.more[place] = name

    def _reads(self, place: int) -> bool:
        return place in self.more or place in self.places.values()

    def account(self) -> str:
        """Which column is read as what, and which aren't used."""
        names = [f"“{name}”" if name else f"column {n}" for n, name in enumerate(self.headers, 1)]
        in_order = sorted([*self.more.items(), *((n, name) for name, n in self.places.items())])
        read = ", ".join(f"{names[place]} as {name}" for place, name in in_order)
        unused = ", ".join(name for n, name in enumerate(names) if not self._reads(n))
        return f"read {read}." + (f" Not used: {unused}." if unused else "")
