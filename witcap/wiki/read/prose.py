"""A section's text, less the sentences that would give a figure's caption away."""

from collections import defaultdict
from functools import cached_property

from witcap.text.sentences import sentences
from witcap.text.words import words

# Shorter captions, such as a bare name, may well stand in the text without giving anything away.
_TELLING_WORDS = 4

Run = tuple[str, ...]


class Prose:
    """It is indexed once, so a section with many figures isn't read again for each."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._without: dict[str, str] = {}

    def without(self, caption: str) -> str:
        """A sentence that repeats the caption would otherwise vouch for it."""
        if caption not in self._without:
            parts = (tuple(words(part)) for part in (caption, *sentences(caption)))
            own = [part for part in parts if len(part) >= _TELLING_WORDS]
            repeats = self._holding(own[0]) if own else set()
            if repeats:  # its other sentences may stand elsewhere too
                repeats.update(*map(self._holding, own[1:]))
            self._without[caption] = self._less(repeats) if repeats else self.text
        return self._without[caption]

    def _less(self, numbers: set[int]) -> str:
        return " ".join(text for n, text in enumerate(self._sentences) if n not in numbers)

    def _holding(self, run: Run) -> set[int]:
        """The sentences that these words run through."""
        written, owners, places = self._index
        starts = ((n, places.get(run[n : n + 2], ())) for n in range(len(run) - 1))
        offset, rarest = min(starts, key=lambda start: len(start[1]))
        found = (slice(place - offset, place - offset + len(run)) for place in rarest)
        return {number for span in found if written[span] == run for number in owners[span]}

    @cached_property
    def _sentences(self) -> list[str]:
        return sentences(self.text)

    @cached_property
    def _index(self) -> tuple[Run, list[int], dict[Run, list[int]]]:
        """Every word, the sentence that each is in, and where each pair of words starts."""
        by_sentence = [words(sentence) for sentence in self._sentences]
        written = tuple(word for own in by_sentence for word in own)
        places = defaultdict(list)
        for place in range(len(written) - 1):
            places[written[place : place + 2]].append(place)
        return written, [n for n, own in enumerate(by_sentence) for _ in own], places
