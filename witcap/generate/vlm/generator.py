"""Captions and descriptions from a chat model, behind the generators' interface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from witcap.figure import Context
from witcap.frozen.encoder import Backbone
from witcap.generate.interface import Brief, Candidate, Proposal
from witcap.generate.vlm import prompts
from witcap.generate.vlm.chat import Answer, ChatModel, Question
from witcap.generate.vlm.hedges import hedged
from witcap.generate.vlm.openings import PLAIN, opening_for
from witcap.generate.vlm.wording import cleaned, phrases
from witcap.generate.wording import distinct, finish
from witcap.images.file import ImageFile
from witcap.text.common_words import CommonWords
from witcap.text.language import ENGLISH, language_of, plain_code

_ANSWERS = 6


@dataclass(frozen=True)
class ChatGenerator:
    name: str
    model: ChatModel
    is_small: bool = False  # too small to describe a picture once it has read an article
    language: str = ENGLISH

    def writing(self, language: str) -> "ChatGenerator":
        return replace(self, language=language)

    def propose(self, briefs: Sequence[Brief], count: int) -> list[Proposal]:
        return [self._proposal(brief, count) for brief in briefs]

    def _proposal(self, brief: Brief, count: int) -> Proposal:
        question = prompts.caption_question(brief.context, brief.neighbours, self.language)
        answers = self._ask(brief.image, question)
        if self.language == ENGLISH:
            texts = [finish(cut) for answer in answers for cut in reversed(phrases(answer))]
        else:
            texts = [answer.text for answer in answers if answer.is_finished]
        # A server gives no likelihoods, so the order of the answers stands in for them.
        candidates = (Candidate(text, self.name, -place / 10) for place, text in enumerate(texts))
        samples = [answer.text for answer in answers]
        return Proposal(distinct(candidates)[:count], samples, is_pretrained=True)

    def describe(
        self,
        context: Context,
        image: ImageFile,
        backbone: Backbone | None,
        neighbours: Sequence[str],
        subject: str = "",
    ) -> list[Answer]:
        """What is visible, several times over."""
        if not self.is_small:
            return self._ask(image, prompts.alt_question(context, neighbours, self.language))
        opening = opening_for(image, backbone)
        # Told what it maps, it says so better than any opening does.
        opening = PLAIN if subject and " map " in opening else opening
        question = prompts.plain_question(context, opening, subject)
        return [
            replace(a, text=hedged(a.text, image, backbone)) for a in self._ask(image, question)
        ]

    def is_common(self, word: str) -> bool:
        return CommonWords(())(word)

    def _ask(self, image: ImageFile | None, question: Question) -> list[Answer]:
        """Answers in another language than was asked for are left out."""
        picture = image.picture() if image else None
        answers = map(cleaned, self.model.answers(picture, question, _ANSWERS))
        return [answer for answer in answers if answer.text and self._is_in_language(answer.text)]

    def _is_in_language(self, text: str) -> bool:
        """Short texts in neighbouring languages are hard to tell apart, but English isn't."""
        found = plain_code(language_of(text))
        return not found or (found == ENGLISH) == (self.language == ENGLISH)
