"""The names that templates give to an image's caption and alt text. All are in lower case."""

import re

# An infobox's main image, and the names that its texts have, in the largest Wikipedias.
_MAIN_IMAGES = {"image", "image_skyline", "image_name", "image_file", "img", "photo", "cover"}
_MAIN_IMAGES |= {"bild", "bildname", "imagen", "imagem", "immagine", "afbeelding", "изображение"}
_MAIN_IMAGES |= {"foto", "grafika", "zdjęcie", "зображення", "画像", "صورة"}
_MAIN = {
    "caption": (
        *("caption", "image_caption", "img_capt", "bildbeschreibung", "bildunterschrift"),
        *("bildtext", "untertitel", "légende", "pie_de_imagen", "legenda", "didascalia"),
        *("onderschrift", "bijschrift", "подпись", "описание_изображения", "opis_grafiki"),
        *("opis_zdjęcia", "підпис", "画像説明", "تعليق"),
    ),
    "alt": ("alt", "image_alt", "img_alt", "alternative", "alternativtext", "альт"),
}
_PANORAMAS = ("wide_image", "tall_image")
_TAXOBOX = re.compile(r".*(?:taxobox|speciesbox)|virusbox")
# On English Wikipedia, by the image's name less its number.
_USUAL = {
    **dict.fromkeys(("image", "img", "cover"), "{kind}{number}"),
    "image_skyline": "image_{kind}",
    "image_map": "map_{kind}{number}",
    **{stem: f"{stem}{{number}}_{{kind}}" for stem in ("logo", "photo", "range_map")},
}


def names(kind: str, image: str, template: str) -> list[str]:
    """What the `caption` or `alt` of the parameter `image` may be called, likeliest first."""
    if image == "1" and template in _PANORAMAS:
        return ["3" if kind == "caption" else kind]
    stem, number = _numbered(image)
    bare = stem.removeprefix("image_").removesuffix("_name")
    stems = [f"{stem}_{kind}", f"{stem}{kind}", f"{bare}_{kind}", f"{kind}_{bare}"]
    stems += [stem.replace("image", kind)] * ("image" in stem)
    stems += _MAIN[kind] * (stem in _MAIN_IMAGES)
    return [f"{image}_{kind}", *(name + number for name in stems)]


def usual_name(kind: str, image: str, template: str, language: str) -> str | None:
    """The one to add if none of `names` is there. Other wikis' own templates follow no rule."""
    stem, number = _numbered(image)
    if image == "1" and template in _PANORAMAS:
        return names(kind, image, template)[0]
    if language != "en" and template != "multiple_image":
        return None
    if _TAXOBOX.fullmatch(template):
        return f"{image}_{kind}"
    return _USUAL[stem].format(kind=kind, number=number) if stem in _USUAL else None


def takes_a_caption(image: str, template: str) -> bool:
    """Not so a signature, or a flag beside a name."""
    return _numbered(image)[0] in _MAIN_IMAGES or bool(usual_name("caption", image, template, "en"))


def _numbered(image: str) -> tuple[str, str]:
    stem = image.rstrip("0123456789")
    return stem, image.removeprefix(stem)
