"""The `.txt` captions and `.json` metadata that lie beside images, as img2dataset writes them."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath

from witcap.errors import WitcapError
from witcap.figure import BadRow, ImageRef, Row, text_of
from witcap.sources.listing import IMAGE_SUFFIXES
from witcap.sources.records import CAPTION, DESCRIPTION, names_an_image, wit_figure
from witcap.store.delimited import MAX_CELL_CHARACTERS
from witcap.store.reading import lines_in, parse_json
from witcap.text.language import is_language_code
from witcap.text.words import one_line

SUFFIXES = (".txt", ".json", ".caption")
MAX_BYTES = MAX_CELL_CHARACTERS
FAILED = "failed downloads"
_CAPTION_KEYS = ("caption", "captions", CAPTION, "text", "txt")
# WebDataset's key ends at the base name's first dot. `St.Mary` and `scan.2` are whole names.
_EXTENSIONS = re.compile(r"(?<=[^./\\])(?:\.[a-z][a-z_]*(?:-\w+)?)+\Z")


def pair(names: Iterable[str]) -> dict[str, list[str]]:
    """Each image's sidecars. A sidecar goes to the images whose names are nearest to its own."""
    names = list(names)
    paired: dict[str, list[str]] = {n: [] for n in names if _suffix(n) in IMAGE_SUFFIXES}
    by_key = defaultdict(list)
    for image in paired:
        for key in {(0, image), *enumerate(_keys(image))}:
            by_key[key].append(image)
    for name in names:
        if _suffix(name) in SUFFIXES:
            found = map(by_key.get, enumerate(_keys(name)))
            for image in next(filter(None, found), []):
                paired[image].append(name)
    return paired


def figures(image: ImageRef, sidecars: Mapping[str, bytes], passed: Counter[str]) -> Iterator[Row]:
    """One figure for each caption, or one without. Give over `MAX_BYTES` to have it refused."""
    metadata: dict[str, object] = {}
    captions: list[tuple[str, str]] = []  # with their languages
    for name in sorted(sidecars, key=lambda name: _suffix(name) != ".json"):
        data = sidecars[name]
        try:
            if len(data) > MAX_BYTES:
                raise WitcapError(f"{name}: it is over {MAX_BYTES:,} bytes; shorten or remove it")
            if _suffix(name) == ".json":
                metadata |= (own := _json_object(name, data))
                captions += [(text, "") for text in _captions_in(name, own)]
            else:
                lines = [line for line in lines_in(io.BytesIO(data), name) if line.strip()]
                # img2dataset's `.txt` repeats the JSON's caption, which may have several lines.
                if (one_line(" ".join(lines)), "") not in captions:
                    captions += [(one_line(line), _language(name)) for line in lines]
        except WitcapError as error:
            yield BadRow(image.name, str(error))
            return
    if metadata.get("status", "success") != "success" and "url" in metadata:
        passed[FAILED] += 1
        return
    # img2dataset numbers its files, and keeps the real name here.
    url = metadata.get("url")
    is_named = "key" in metadata or names_an_image(str(url), takes_any_url=False)
    own = {"published_name": url if is_named else "", DESCRIPTION: metadata.get("description")}
    own = {key: value for key, value in own.items() if isinstance(value, str)}
    for caption, language in dict.fromkeys(captions or [("", "")]):
        try:
            figure = wit_figure(own | metadata | {CAPTION: caption, "caption": ""}, image)
            yield replace(figure, language=language or figure.language)
        except WitcapError as error:
            yield BadRow(image.name, f"{image.name}, in its JSON: {error}")


def _json_object(name: str, data: bytes) -> dict[str, object]:
    try:
        if isinstance(found := parse_json(data), dict):
            return found
    except ValueError:
        pass
    raise WitcapError(f"{name}: this isn't a JSON object; mend or remove it")


def _captions_in(name: str, metadata: Mapping[str, object]) -> list[str]:
    found = next(filter(None, map(metadata.get, _CAPTION_KEYS)), [])
    try:
        texts = [
            one_line(text_of(text)) for text in (found if isinstance(found, list) else [found])
        ]
    except WitcapError as error:
        raise WitcapError(f"{name}: {error}") from error
    return [text for text in texts if text]


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def _keys(name: str) -> tuple[str, str, str]:
    stem = name.rpartition(".")[0]
    return stem, stem.casefold(), _EXTENSIONS.sub("", stem).casefold()


def _language(name: str) -> str:
    """Of `0.de.txt`."""
    code = PurePath(PurePath(name).stem).suffix[1:].lower()
    return code if is_language_code(code) else ""
