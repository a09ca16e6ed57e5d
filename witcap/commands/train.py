"""`witcap train`."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from witcap.check.readings import CheckerSettings
from witcap.commands import options, terminal
from witcap.embed.settings import EmbedderSettings
from witcap.errors import UsageError
from witcap.frozen import catalogue
from witcap.frozen.description import FrozenModel
from witcap.generate.settings import GeneratorSettings, SightedSettings
from witcap.index.starter import find_index
from witcap.sources.read import Sources
from witcap.store.checkpoint import SHIPPED_CHECKER, SHIPPED_EMBEDDER, Checkpoint
from witcap.train import presets
from witcap.train.schedule import Schedule

if TYPE_CHECKING:
    from witcap.train.data import TrainingData

Settings = TypeVar("Settings", Schedule, GeneratorSettings, EmbedderSettings, CheckerSettings)

_HUB_NAME = re.compile(r"(?!.*local-dir:)\w[\w.:-]*/\w[\w.-]*")
_ABOVE_ZERO = click.FloatRange(min=0, min_open=True)
_run = options.together(
    click.option(
        "--output", type=options.PATH, metavar="DIR", required=True, help="Where to write."
    ),
    click.option("--epochs", type=click.IntRange(min=0), help="Otherwise the preset's."),
    click.option("--batch-size", type=options.POSITIVE, help="Otherwise the preset's."),
    click.option("--learning-rate", type=_ABOVE_ZERO, help="Otherwise the preset's."),
    click.option("--minutes", type=_ABOVE_ZERO, help="Pause after training this long."),
    click.option("--seed", type=int, default=0, help="For the weights, the order and the masks."),
)
_val = partial(click.option, "--val", metavar="ROWS", multiple=True)
_training = options.together(
    click.argument("sources", metavar="SOURCE...", nargs=-1, required=True),
    _val(help="Rows that choose the best epoch. Otherwise a tenth of the articles. Repeatable."),
    _run,
    click.option(
        "--exclude",
        metavar="ROWS",
        multiple=True,
        help="A test set. Rows that share an article or an image with it are left out. Repeatable.",
    ),
    click.option("--all-articles", is_flag=True, help="Ignore the tenth set aside for rankers."),
    options.row_choice,
    options.offline,
    options.device,
)
_per_article = click.option(
    "--per-article", type=options.POSITIVE, metavar="N", help="Take at most N rows of an article."
)


@click.group(epilog="Example: witcap train embedder train.tsv --val val.tsv --output runs/heads")
def train() -> None:
    """Train a model. The same command resumes a run that was stopped."""


@train.command(epilog="Example: witcap train generator train.tsv --val val.tsv --output runs/lstm")
@_training
@click.option(
    "--preset",
    type=click.Choice(list(presets.GENERATORS)),
    help="Otherwise that of --start-from, or lstm.",
)
@click.option(
    "--image-encoder",
    metavar="NAME",
    help="A timm model, an image-text backbone's name, or `backbone` for SigLIP. "
    "Otherwise Inception v3, or SigLIP for t5.",
)
@click.option(
    "--text-encoder", metavar="NAME", help="A BERT model, or a flan-t5. Otherwise the preset's."
)
@options.index
@options.labels()
@_per_article
@options.model("--start-from", None, "Go on from these weights.")
@click.option("--target", type=click.Choice(["caption", "title-and-caption"]), default="caption")
def generator(
    preset: str | None,
    image_encoder: str | None,
    text_encoder: str | None,
    target: str,
    index: Path | None,
    start_from: str | None,
    output: Path,
    device: str,
    **common: Any,
) -> None:
    """Train a caption generator."""
    start = Checkpoint.find(start_from, "generator") if start_from else None
    settings, schedule = presets.generator(preset, start)
    is_t5 = settings.architecture == "t5"
    if text_encoder and not settings.text_encoder:
        raise UsageError(f"--text-encoder: the {preset} preset reads no text; leave it out")
    if text_encoder and start_from:
        raise UsageError("--text-encoder: --start-from brings its own; leave one out")
    if common["labels"] and not (isinstance(settings, SightedSettings) and target == "caption"):
        raise UsageError("--labels: only lstm and t5 learn kinds, as captions alone; leave it out")
    if is_t5 and target != "caption":
        raise UsageError("--target: the t5 preset writes captions alone; leave it out")
    image_encoder = catalogue.SIGLIP if image_encoder in ("backbone", "siglip") else image_encoder
    settings = _changed(
        settings,
        image_encoder=_frozen(image_encoder),
        text_encoder=_frozen(text_encoder),
        target=target,
    )
    data, schedule = _prepare(schedule, **common)
    from witcap.frozen.devices import find_device
    from witcap.index.manifest import chosen_folder
    from witcap.index.search import Index
    from witcap.train import team
    from witcap.train.generator import train_generator
    from witcap.train.warm_start import in_its_shape

    settings = in_its_shape(settings, start) if start else settings
    where = find_device(device)
    with team.joined(where):
        folder = chosen_folder(index) if is_t5 else None
        opened = Index(folder, device) if folder else None
        _report(train_generator(data, settings, schedule, output, where, opened, start), data.train)


@train.command(epilog="Example: witcap train embedder train.tsv --val val.tsv --output runs/heads")
@_training
@click.option("--preset", type=click.Choice(list(presets.EMBEDDERS)), default="heads")
@click.option(
    "--backbone",
    "--image-encoder",
    metavar="NAME",
    help="For heads, a SigLIP model or open_clip:MODEL/PRETRAINED. For vse, a timm model.",
)
@click.option("--loss", type=click.Choice(["sum", "hardest"]), help="Otherwise the preset's.")
@click.option("--margin", type=_ABOVE_ZERO, help="Otherwise the preset's.")
@click.option("--vectors", metavar="FILE", default=catalogue.GLOVE, help="Word vectors, for vse.")
def embedder(
    preset: str,
    backbone: str | None,
    loss: str | None,
    margin: float | None,
    vectors: str,
    output: Path,
    device: str,
    **common: Any,
) -> None:
    """Train a joint embedder with the pairwise hinge loss."""
    settings, schedule = presets.EMBEDDERS[preset]
    hardest = None if loss is None else loss == "hardest"
    settings = _changed(settings, backbone=_frozen(backbone), margin=margin, hardest=hardest)
    data, schedule = _prepare(schedule, **common)
    from witcap.frozen.devices import find_device
    from witcap.train import team
    from witcap.train.embedder import train_embedder

    with team.joined(where := find_device(device)):
        _report(train_embedder(data, settings, schedule, output, where, vectors), data.train)


@train.command(
    epilog="Example: witcap train reranker train.tsv --val val.tsv --output runs/reranker"
)
@_training
@click.option(
    "--preset",
    type=click.Choice(list(presets.RERANKERS)),
    default="captions",
    help="Weights for `caption`, or for `rank` and `match`.",
)
@options.trained_generators
@options.model("--embedder", SHIPPED_EMBEDDER)
@options.index
@_per_article
@click.option(
    "--text-encoder", metavar="NAME", default=catalogue.MINILM, help="A BERT model, for match."
)
def reranker(
    preset: str,
    generators: tuple[str, ...],
    embedder: str,
    index: Path | None,
    text_encoder: str,
    output: Path,
    device: str,
    **common: Any,
) -> None:
    """Learn how to weigh the signals, on the tenth of the articles that is set aside."""
    trained_with = Checkpoint.find(embedder, "embedder")
    data, schedule = _prepare(presets.RERANKERS[preset], **common)
    data = replace(data, val_share=0.02)  # a fifth of what is set aside for it
    from witcap.frozen.devices import find_device
    from witcap.train import team

    if team.is_launched():
        raise UsageError("a reranker trains in one process; run this without a launcher")
    where = find_device(device)
    if preset == "match":
        from witcap.train.matcher import train_matcher

        checkpoint = train_matcher(data, trained_with, text_encoder, schedule, output, where)
    else:
        from witcap.index.search import Index
        from witcap.train.reranker import train_reranker

        writers = [Checkpoint.find(name, "generator") for name in generators]
        opened = Index(find_index(index, device), device)
        checkpoint = train_reranker(data, writers, trained_with, opened, schedule, output, where)
    _report(checkpoint, data.train)


@train.command(
    epilog="Example: witcap train checker train.tsv --labels labels.jsonl --output runs/checker"
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@options.labels(required=True)
@_run
@click.option(
    "--entailment", "text_encoder", metavar="NAME", help="The DeBERTa-v3 entailment model to tune."
)
@options.model("--start-from", None, "Go on from these weights.")
@options.device
def checker(
    sources: tuple[str, ...],
    labels: list[Path],
    text_encoder: str | None,
    start_from: str | None,
    output: Path,
    device: str,
    **overrides: Any,
) -> None:
    """Tune the model that checks captions, on true and false captions of the rows."""
    from witcap.evaluate.labels import read_cases

    if text_encoder and start_from:
        raise UsageError("--entailment: --start-from brings its own; leave one out")
    settings, schedule = presets.CHECKERS["checker"]
    start = Checkpoint.find(start_from, "checker") if start_from else None
    settings = start.parsed(settings.parse) if start else settings
    settings, schedule = (
        _changed(settings, entailment=_frozen(text_encoder)),
        _changed(schedule, **overrides),
    )
    rows = Sources(sources, "all", "train")
    cases = read_cases(rows, labels)
    from witcap.frozen.devices import find_device
    from witcap.train import team
    from witcap.train.checker import train_checker

    with team.joined(where := find_device(device)):
        done = train_checker(cases, settings, schedule, output, where, _command_line(), start)
        _report(done, rows)


@train.command(
    epilog="Example: witcap train critic train.tsv --val val.tsv --labels graded.jsonl --output run"
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@_val(required=True, help="Rows that choose the best epoch. Repeatable.")
@options.labels(required=True)
@_run
@options.model("--checker", SHIPPED_CHECKER, "Start from its weights.")
@options.device
def critic(
    sources: tuple[str, ...],
    val: tuple[str, ...],
    labels: list[Path],
    checker: str,
    output: Path,
    device: str,
    **overrides: Any,
) -> None:
    """Tune the model that chooses among suggestions, on graded captions of the rows."""
    from witcap.evaluate.labels import read_cases

    start, rows = Checkpoint.find(checker, "checker"), Sources([*sources, *val], "all")
    cases, held = read_cases(rows, labels), Sources(val, "all", "val", quiet=True)
    schedule = _changed(presets.CRITICS["critic"], **overrides)
    from witcap.frozen.devices import find_device
    from witcap.train import team
    from witcap.train.critic import train_critic

    with team.joined(where := find_device(device)):
        _report(train_critic(cases, held, start, schedule, output, where, _command_line()), rows)


def _frozen(name: str | None) -> FrozenModel | None:
    return FrozenModel(name) if name else None


def _changed(settings: Settings, **values: Any) -> Settings:
    return replace(settings, **{name: value for name, value in values.items() if value is not None})


def _prepare(
    schedule: Schedule,
    sources: tuple[str, ...],
    val: tuple[str, ...],
    exclude: tuple[str, ...],
    all_articles: bool,
    language: str,
    limit: int | None,
    offline: bool,
    per_article: int | None = None,
    labels: Sequence[Path] = (),
    **overrides: Any,
) -> tuple["TrainingData", Schedule]:
    training = Sources(sources, language, "train", limit, overrides["seed"], offline)
    validation = replace(training, names=val, split="val", limit=None)
    tests = replace(validation, names=exclude, split="test")
    for named in (training, validation, tests):
        named.rows()  # refuses a missing file before torch is imported
    from witcap.train.data import TrainingData

    command = _command_line()
    data = TrainingData(
        training, validation if val else None, tests, all_articles, command, per_article, labels
    )
    return data, _changed(schedule, **overrides)


def _command_line() -> str:
    """A checkpoint may be shared, so it doesn't record where its user keeps things."""
    call = click.get_current_context()
    models = [call.params.get(name) for name in ("backbone", "image_encoder", "text_encoder")]

    def shortened(argument: str) -> str:
        value = re.sub(r"^--[\w-]+=", "", argument)
        is_on_the_hub = value in models and _HUB_NAME.fullmatch(value) and not Path(value).exists()
        return argument.removesuffix(value) + (value if is_on_the_hub else Path(value).name or ".")

    return shlex.join(["witcap", *map(shortened, call.obj or [])])


def _report(checkpoint: Checkpoint, rows: Sources) -> None:
    from witcap.train import team

    if not team.leads():
        return
    epoch = checkpoint.training["best_epoch"]
    terminal.finish(f"{checkpoint.folder} holds the best model, from epoch {epoch}.", rows.failures)
