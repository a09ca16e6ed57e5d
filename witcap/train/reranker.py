"""Training the reranker on a generator's candidates for the articles that were set aside."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from witcap.batch.runner import Job, run
from witcap.caption.candidates import Pool, pools
from witcap.caption.neighbours import Retrieved
from witcap.embed.embedder import Embedder
from witcap.evaluate.caption_metrics import Cider
from witcap.figure import BadRow, Context, Figure, ImageRef
from witcap.generate.interface import Brief
from witcap.generate.load import load_generator
from witcap.images.file import ImageFile
from witcap.index.search import Index
from witcap.progress import track
from witcap.rank import signals
from witcap.rank.agreement import share
from witcap.rank.reranker import Offer, Reranker
from witcap.rank.settings import RerankerSettings
from witcap.store import caches
from witcap.store.checkpoint import Checkpoint
from witcap.text.grounds import Grounds
from witcap.text.words import content_words, words
from witcap.train.data import Row, TrainingData, cache_images, require
from witcap.train.loop import Task, fit, output_folder
from witcap.train.schedule import Schedule

# Rows take turns at withholding these, so that the weights suit every mix of inputs.
_NO_RECORD = ("file-name", "description")
_WITHHELD = (
    (),
    _NO_RECORD,
    (),
    ("context",),
    (),
    (*_NO_RECORD, "title"),
    ("title",),
    _NO_RECORD,
    (),
    (),
)
_DESCRIBED_TURNS = 7
_SHOWN, _ROWS_AT_ONCE = 5, 6
# CIDEr is zero for most candidates of a hard row; shared words still say which are nearer.
_OVERLAP_WORTH = 100
# CIDEr charges almost nothing for a wrong word. An editor does, and twice for a name or year.
_LEFT_BY_A_MISTAKE = 0.88


@dataclass(frozen=True)
class Choice:
    """Candidates to choose among, and what each would have earned."""

    signals: Tensor  # (candidates, signals)
    rewards: Tensor  # (candidates,)
    situation: int


class RerankerTask(Task[list[Choice]]):
    metric = "reward"

    def __init__(
        self, reranker: Reranker, train: list[Choice], val: list[Choice], schedule: Schedule
    ) -> None:
        super().__init__(reranker.model, train, val, schedule)
        # Rows with no context earn little whatever is chosen, and must count all the same.
        self.scales = torch.ones(len(signals.SITUATIONS))
        for situation in {choice.situation for choice in train}:
            best = [choice.rewards.max() for choice in train if choice.situation == situation]
            self.scales[situation] = torch.stack(best).mean().clamp(min=1)

    def loss(self, batch: list[Choice]) -> Tensor:
        """Less the reward expected from choosing by the softmax of the scores."""
        scores, rewards = self._scores(batch)
        return -(scores.softmax(dim=1) * rewards).sum(dim=1).mean()

    def validate(self) -> float:
        # A sharp softmax is nearly the top choice, and far less noisy on a few hundred rows.
        scores, rewards = self._scores(self.val)
        return ((2 * scores).softmax(dim=1) * rewards).sum(dim=1).mean().item()

    def _scores(self, choices: Sequence[Choice]) -> tuple[Tensor, Tensor]:
        situations = torch.tensor([choice.situation for choice in choices])
        table = pad_sequence([choice.signals for choice in choices], batch_first=True)
        rewards = pad_sequence([choice.rewards for choice in choices], True, padding_value=-1)
        scores = (table * self.model(situations)[:, None]).sum(dim=-1)
        return scores.masked_fill(rewards < 0, -torch.inf), rewards / self.scales[situations, None]


@caches.pinned()
def train_reranker(
    data: TrainingData,
    writers: Sequence[Checkpoint],
    embedder: Checkpoint,
    index: Index,
    schedule: Schedule,
    output: Path,
    device: torch.device,
) -> Checkpoint:
    figures, val_figures = data.training_figures(set_aside=True), data.validation_figures()
    with output_folder(output):
        generators = [load_generator(writer, device) for writer in writers]
        settings = RerankerSettings(
            signals=signals.NAMES,
            situations=signals.SITUATIONS,
            embedder_digest=embedder.digest(),
            generators=[generator.name for generator in generators],
        )
        reranker = Reranker(Embedder.load(embedder, device), settings)
        encoder = reranker.embedder.image_encoder
        train = data.spread(cache_images(figures, data, encoder, keep_pixels=True))
        require(train, data.train, "a caption, from articles that are set aside")
        val = cache_images(val_figures, data, encoder, keep_pixels=True)
        require(val, data.val, "a caption")
        cider = Cider([[row.figure.caption] for row in (*train, *val)])

        def work(numbered: Sequence[tuple[int, Row]]) -> list[list[Choice]]:
            figures, briefs, retrieved = [], [], []
            for number, row in numbered:
                context = _context(row, number)
                image = data.loader.load(row.figure.image) if row.digest else None
                figures.append(row.figure)
                retrieved.append(Retrieved.of(index, row.figure, context, image))
                briefs.append(retrieved[-1].brief(context, image))
            written = pools(generators, briefs, settings, _SHOWN)
            return [*map(rewarded, figures, briefs, retrieved, written)]

        def rewarded(figure: Figure, brief: Brief, found: Retrieved, pool: Pool) -> list[Choice]:
            if not pool.candidates:
                return []
            offer, grounds = pool.offer(found), Grounds(figure.context, pool.support.is_common)
            rewards = [_reward(text, figure.caption, cider, grounds) for text in offer.texts]
            return _choices(reranker, offer, torch.tensor(rewards), brief.image)

        def choices(rows: Sequence[Row], description: str) -> list[Choice]:
            job = Job(description, work, _ROWS_AT_ONCE, data.loader, _image_of)
            found: list[Choice] = []
            for own in track(run(job, enumerate(rows)), description, len(rows)):
                if isinstance(own, BadRow):
                    data.train.failures.add(own.error)
                else:
                    found += own
            return found

        task = RerankerTask(
            reranker, choices(train, "Candidates"), choices(val, "Candidates for val"), schedule
        )
        digests = [writer.digest()[:16] for writer in writers]
        training = data.record(train, val, index=index.manifest.contents, generators=digests)
        checkpoint = Checkpoint(output, "reranker", settings.stored(), training)
        return fit(task, checkpoint, half=False, embedder=embedder)


def _image_of(numbered: tuple[int, Row]) -> ImageRef | None:
    return numbered[1].figure.image if numbered[1].digest else None


def _context(row: Row, number: int) -> Context:
    """What is left of it on this turn. A description is seldom withheld, and never everything."""
    whole = row.figure.context
    context = whole.without(_WITHHELD[number % len(_WITHHELD)])
    keeps_record = whole.is_described and number % _DESCRIBED_TURNS
    return whole if keeps_record or (not row.digest and context == Context()) else context


def _choices(
    reranker: Reranker, offer: Offer, rewards: Tensor, image: ImageFile | None
) -> list[Choice]:
    """Both of reranking's choices: among all the candidates, and among the shortlist."""
    choices = [Choice(torch.from_numpy(offer.signals), rewards, offer.situation)]
    if image:
        seen, table = reranker.compared(offer, image)
        choices.append(Choice(torch.from_numpy(table[seen]), rewards[seen], offer.situation))
    return choices


def _reward(caption: str, real: str, cider: Cider, grounds: Grounds) -> float:
    """A word is taken for wrong if neither the real caption, the record nor the title has it."""
    wrong = set(grounds.added_words(caption)) - set(words(real))
    mistakes = len(wrong) + len(wrong.intersection(grounds.borrowed_names(caption)))
    ours, theirs = set(content_words(caption)), set(content_words(real))
    overlap = (share(ours, theirs) * share(theirs, ours)) ** 0.5
    return (cider.score(caption, [real]) + _OVERLAP_WORTH * overlap) * _LEFT_BY_A_MISTAKE**mistakes
