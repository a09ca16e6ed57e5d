"""The labels, such as `Deutsch:`, with which Commons joins several languages in one text."""

import re

# Each language's name for itself, as MediaWiki prints it.
_NAMES = """af Afrikaans|als Alemannisch|an Aragonés|ar العربية|arz مصرى|ast Asturianu
|az Azərbaycanca|ba Башҡортса|bar Boarisch|be Беларуская|bg Български|bn বাংলা|br Brezhoneg
|bs Bosanski|ca Català|ceb Cebuano|ckb کوردی|cs Čeština|cy Cymraeg|da Dansk|de Deutsch|el Ελληνικά
|en English|en British English|en Simple English|eo Esperanto|es Español|et Eesti|eu Euskara
|fa فارسی|fi Suomi|fo Føroyskt|fr Français|fy Frysk|ga Gaeilge|gd Gàidhlig|gl Galego|gu ગુજરાતી
|he עברית|hi हिन्दी|hr Hrvatski|hsb Hornjoserbsce|hu Magyar|hy Հայերեն|id Bahasa Indonesia
|is Íslenska|it Italiano|ja 日本語|jv Jawa|ka ქართული|kk Қазақша|kn ಕನ್ನಡ|ko 한국어|ku Kurdî
|la Latina|lb Lëtzebuergesch|li Limburgs|lt Lietuvių|lv Latviešu|mk Македонски|ml മലയാളം|mn Монгол
|mr मराठी|ms Bahasa Melayu|mt Malti|my မြန်မာဘာသာ|nan Bân-lâm-gú|nds Plattdüütsch|ne नेपाली
|nl Nederlands|nn Norsk nynorsk|no Norsk|no Norsk bokmål|oc Occitan|or ଓଡ଼ିଆ|pa ਪੰਜਾਬੀ|pl Polski
|pnb پنجابی|pt Português|pt Português do Brasil|ro Română|ru Русский|scn Sicilianu|sco Scots
|sh Srpskohrvatski / српскохрватски|si සිංහල|sk Slovenčina|sl Slovenščina|sq Shqip|sr Српски
|sr Srpski|sr Српски / srpski|sv Svenska|sw Kiswahili|ta தமிழ்|te తెలుగు|th ไทย|tl Tagalog
|tr Türkçe|tt Татарча/tatarça|uk Українська|ur اردو|uz Oʻzbekcha/ўзбекча|vi Tiếng Việt|wa Walon
|yi ייִדיש|yue 粵語|zh 中文"""
_CODES = {name: code for code, name in (entry.strip().split(" ", 1) for entry in _NAMES.split("|"))}
_LABELS = {code: name for name, code in reversed(_CODES.items())}
# A label may be glued to the text before it, and may name a script: `中文（简体）:`.
_LABEL = re.compile(
    rf"({'|'.join(sorted(map(re.escape, _CODES), key=len, reverse=True))})"
    r"(?: ?[(（][^()（）]{1,20}[)）])?[\s\u200e\u200f]{0,2}[:：]"
)


def by_language(text: str) -> list[tuple[str, str]]:
    """Each part with its language's code. What comes before the first label has none."""
    unlabelled, *rest = _LABEL.split(text)
    parts = [("", unlabelled), *zip(map(_CODES.__getitem__, rest[::2]), rest[1::2], strict=True)]
    return [(code, part.strip()) for code, part in parts if part.strip()]


def labelled(texts: dict[str, str]) -> str:
    """The reverse. Languages with no known label come first, to be told by their look."""
    order = sorted(texts, key=lambda code: code in _LABELS)
    return "\n".join(f"{_LABELS[c]}: {texts[c]}" if c in _LABELS else texts[c] for c in order)
