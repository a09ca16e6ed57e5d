"""The words that a generator can write without copying."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from witcap.text.common_words import COMMON_SHARE
from witcap.text.tokens import split, split_once
from witcap.text.words import FUNCTION_WORDS, fold

PAD, START, END, UNKNOWN = range(4)
_SPECIAL = ["<pad>", "<start>", "<end>", "<unk>"]


class Vocabulary:
    """Tokens in their usual spelling, looked up without regard to case or accents."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self.ids = {fold(token): number for number, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    def is_common(self, word: str) -> bool:
        """Whether a word is known to be an ordinary one, not a name."""
        number = self.ids.get(fold(word))
        return number is not None and self.tokens[number].islower()

    @classmethod
    def build(
        cls,
        captions: Iterable[str],
        size: int,
        min_count: int,
        names: bool,
        prose: Iterable[str] = (),
    ) -> "Vocabulary":
        """The commonest tokens of `captions`. `prose` only helps to tell words from names."""
        counts: Counter[str] = Counter()
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        openers: dict[str, str] = {}

        def note_spellings(tokens: Sequence[str]) -> None:
            for before, token in pairwise(tokens):
                if before not in (".", '"', ":", "[SEP]"):
                    spellings[fold(token)][token] += 1

        for caption in captions:
            tokens = split(caption)
            counts.update(dict.fromkeys(map(fold, tokens), 1))
            openers.update({fold(token): token for token in tokens})
            note_spellings(tokens)
        for text in prose:
            note_spellings(split_once(text))

        chosen = []
        for key, count in counts.most_common():
            seen = spellings[key] or Counter([key if key in FUNCTION_WORDS else openers[key]])
            lower = Counter({token: n for token, n in seen.items() if token == token.lower()})
            has_digit = any(letter.isdigit() for letter in key)
            is_common = lower.total() >= COMMON_SHARE * seen.total() and not has_digit
            if count >= min_count and (is_common or names or key == "[sep]"):
                chosen.append((lower if is_common else seen).most_common(1)[0][0])
        return cls([*_SPECIAL, *chosen][:size])
