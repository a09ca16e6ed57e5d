"""A file's description as sentences about the picture: one language, and no credits or licences."""

import html
import re
import unicodedata
from collections.abc import Sequence

from witcap.text import rules
from witcap.text.language import ENGLISH, language_of
from witcap.text.language_labels import by_language
from witcap.text.sentences import sentences
from witcap.text.words import FUNCTION_WORDS, has_word, one_line, word_pattern

# A description in thirty languages fits in this, and no caption needs more of one of them.
_CHARACTERS, _PART_CHARACTERS = 20_000, 1200
_TAGS = re.compile(r"</?(?:a|b|i|em|strong|span|small|su[bp]|abbr|bdi|font|u)\b[^<>]{0,500}>")
_BREAKS = re.compile(r"</?(?:p|br|div|li|[ou]l|t[dhr]|table)\b[^<>]{0,500}>")
# Commons' templates and fields, which run on to the end of their language's text.
_TEMPLATES = re.compile(
    r"""(?x) This\ is\ an?\ (?:image|photo|picture)\ of\ (?:an?\ )?
      (?:place\ or\ building|listed\ building|(?:\w+\ ){0,3}(?:monument|heritage)|[A-Z]+\ monument)
    | This\ (?:media|image)\ shows\ (?:the|a)\ protected
    | This\ (?:file|image|work|photo)\ (?:has\ been\ extracted|is\ licensed|is\ a\ retouched)
    | This\ is\ a\ retouched | I,\ the\ copyright\ holder | Permission\ is\ granted
    | \b(?:Source|Sources|Author|Licen[cs]e|Permission|Credit|Keywords|Copyright|Photographer
        |Photo|Photograph|From|Foto|Quelle|Auteur|Autor|Urheber)s?\ ?:(?<!^Photo:)(?<!^Photograph:)
    | \bDate\d | Camera\ location | Geographic\ limits | Object\ location"""
)
_FIELD_NAME = re.compile(
    r"""(?ix) ^\W{0,3} (?:(?:original\ )?(?:description|caption|title|summary)|photo(?:graph)?)\ ?:
    | ^Description\b(?:\ at\ \S{1,20}?:)? | ^Lot-[\d-]+:
    | ^\d{6}-[A-Z]-\w{5}-\d{3,4} (?:[^()]{0,60}\([^()]{0,25}\d{4}\)[\ –—-]*)?  # a dateline
    """
)
# What is left of a sentence once one of these starts is a credit.
_CREDIT = re.compile(
    r"""(?ix) \b (?: (?:taken|made|created|photographed|scanned|shot|drawn|done)\ by
        \ (?:me|myself|self|(?:the\ )?(?:uploader|author|user))\b
    | (?<!was\ )(?<!were\ )taken\ by\b | (?:photographed|scanned|uploaded|upload)\ by\b
    | (?:photo(?:graph)?|picture|image)\ was\ taken\ by\b | courtesy\ (?:of\b)?
    | (?:photo(?:graph)?|picture|image)\ (?:taken\ |made\ )?(?:by|courtesy|credit)\b
    | own\ (?:work|photo) | self[- ](?:made|taken) ) | © | \(c\)\ ?\d{4}"""
)
_NOT_ABOUT_THE_PICTURE = re.compile(
    r"""(?x) https?:// | www\. | \b(?:File|Image|User|Category|Talk|Wikipedia):\S
    | \.(?:jpe?g|png|svg)\b
    | (?i: \b(?: copyright\w* | licen[cs]ed\ under | public\ domaine? | creative\ commons | cc[- ]by
      | gfdl | all\ rights\ reserved | upload(?:ed)? | flickr | wikimedia | wikipedia | commonist
      | attribution | view\ (?:large|on\ black) | please | model\ release
      | no\ description | see\ (?:the\ )?file\ ?name
      | created\ (?:with|using) | (?:canon|nikon)\ (?:eos|d?\d) )\b )
    | ^(?:I|My|We)\ [a-z] | ^(?:See|Adapted\ from|Derived\ from|Cropped\ from|Crop\ from)\b"""
)
_FIELD = re.compile(r"[^\W\d]+(?: [^\W\d]+)?: ")
_ASIDES = re.compile(
    r"""(?ix) \[\d{1,3}\] | \((?:see\ |crop|photo\b|released)[^()]{0,200}\)
    | \([^()]{0,200}(?:https?://|photo(?:graph)?\ by|courtesy|©)[^()]{0,200}\)
    | (?<![\w:]) :?(?:w:en|en|w): (?=\w)"""
)


@rules.cached(1 << 12)
def description_sentences(description: str, language: str = ENGLISH) -> tuple[str, ...]:
    """Those in `language`, or with no label and nothing but names. Often there are none."""
    parts = by_language(plain_text(description))
    own = [text for code, text in parts if code == language]
    if own:
        return tuple(sentence for text in own for sentence in _about_the_picture(text))
    unlabelled = [s for code, text in parts if not code for s in _about_the_picture(text)]
    overall = language_of(" ".join(unlabelled))
    return tuple(s for s in unlabelled if (language_of(s) or overall) in ("", language))


def without_fields(said: Sequence[str]) -> list[str]:
    """Less those after the first that are like `Common Name: Eel`: evidence, but no caption."""
    return [*said[:1], *(sentence for sentence in said[1:] if not _FIELD.match(sentence))]


def plain_text(description: str) -> str:
    """Without entities and tags. WIT's have often been escaped twice."""
    text = html.unescape(html.unescape(description[:_CHARACTERS]))
    text = _BREAKS.sub("\n", _TAGS.sub("", text))
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\u200e", ""))


def _about_the_picture(text: str) -> list[str]:
    text = _FIELD_NAME.sub("", _ASIDES.sub("", text[:_PART_CHARACTERS]))
    text = _TEMPLATES.split(text, maxsplit=1)[0]
    kept = []
    for sentence in sentences(re.sub(r"(?<=[a-z)]{2}\.)(?=[A-Z][a-z])|(?<=。)", "\n", text)):
        sentence = _without_credit(one_line(sentence))
        if has_word(sentence) and not _NOT_ABOUT_THE_PICTURE.search(sentence):
            kept.append(_in_mixed_case(re.sub(r" (?=[,.;)](?:\s|$))", "", sentence)))
    return kept


def _without_credit(sentence: str) -> str:
    """A credit ends its sentence. Where nothing sets it off, the words before it are its own."""
    credit = _CREDIT.search(sentence)
    if not credit:
        return sentence
    before = sentence[: credit.start()].rstrip()
    is_set_off = not before or before[-1] in ",;(–—-"
    names_a_picture = credit[0].lower().startswith(("photo ", "photograph ", "picture", "image"))
    if names_a_picture and not is_set_off:
        before = re.sub(r"[^,;(–—]*$", "", before)
    before = re.sub(r"(?i)\b(?:was|is|were|and)$", "", before.rstrip(" ,;(–—-")).rstrip()
    says_something = len(before.split()) > 1 and not re.match(r"(?i)th(?:is|e) \w+$", before)
    return before if says_something else ""


def _in_mixed_case(sentence: str) -> str:
    """Archives write in capitals. Which words are names is lost, so each keeps its first."""
    if not sentence.isupper() or len(sentence.split()) < 4:
        return sentence

    def cased(word: re.Match[str]) -> str:
        lower = word[0].lower()
        return lower if word.start() and lower in FUNCTION_WORDS else lower.capitalize()

    return word_pattern().sub(cased, sentence)
