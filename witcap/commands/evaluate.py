"""`witcap eval`."""

from contextlib import nullcontext
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from witcap.check.claims import STATUSES
from witcap.commands import loading, options, terminal, verdicts
from witcap.errors import WitcapError
from witcap.figure import CAPTION_INPUTS, CHECK_INPUTS, INPUTS, BadRow
from witcap.frozen.catalogue import GLOVE
from witcap.frozen.word_vectors import is_file, load_word_vectors
from witcap.progress import notes, track

if TYPE_CHECKING:
    from witcap.evaluate.captions import Estimate

_MODEL = "witcap"


@click.group("eval", epilog="Example: witcap eval ranking test.tsv")
def evaluate() -> None:
    """Measure the models on rows whose real captions are known."""


@evaluate.command(
    epilog="Example: witcap eval captions test.tsv --without file-name --html gallery.html"
)
@click.argument("rows")
@options.as_json
@click.option("--html", type=options.PATH, metavar="OUT", help="Write a gallery, worst to best.")
@click.option("--vectors", metavar="FILE", default=GLOVE, help="Word vectors, for WEmbSim.")
@options.without(CAPTION_INPUTS)
@options.row_choice
@options.caption_models
def captions(
    rows: str,
    as_json: bool,
    html: Path | None,
    vectors: str,
    without: tuple[str, ...],
    language: str,
    limit: int | None,
    **models: Any,
) -> None:
    """Score suggestions for ROWS, beside the trivial baselines, with 95% intervals."""
    from witcap.evaluate.captions import CaptionScorer, baselines, cases_of, inputs_used
    from witcap.wiki.links import with_embedded_record
    from witcap.wiki.loader import ImageLoader

    sources = loading.checked_rows(rows, models["offline"], language, limit)
    loader = ImageLoader(offline=True)
    cases = cases_of([with_embedded_record(f, loader) for f in sources.figures() if f.caption])
    if len(cases) < 2:
        raise WitcapError(f"{rows}: CIDEr needs two captioned images or more; give more rows")
    with loading.output_file(html, rows) if html else nullcontext() as page:
        # A file is an input, and is read first. A download waits until the rest has been checked.
        word_vectors = load_word_vectors(vectors) if is_file(vectors) else None
        captioner = loading.load_captioner(**models)
        if word_vectors is None:
            word_vectors = _downloaded_vectors(vectors)
        from witcap.api.batch import caption_rows

        suggested = []
        references = {case.figure: case.references for case in cases}
        figures = (case.figure for case in cases)
        results = caption_rows(figures, captioner, without=without, references=references)
        for result in track(results, "Captioning", len(cases)):
            if isinstance(result, BadRow):
                sources.failures.add(result.error)
            suggested.append([] if isinstance(result, BadRow) else result.captions)
        scorer = CaptionScorer(cases, word_vectors)
        systems = {_MODEL: [[caption.text for caption in row] for row in suggested]} | baselines(
            cases
        )
        scores = {name: scorer.score(texts) for name, texts in systems.items()}
        if page:
            from witcap.web.reports import gallery

            page.write(gallery(Path(rows).name, scorer, suggested, scores, captioner.loader))
    inputs = inputs_used(cases, without)
    if as_json:
        systems_json = {
            name: {m: asdict(e) for m, e in row.items()} for name, row in scores.items()
        }
        terminal.show_json(
            {
                "rows": len(cases),
                "without": list(without),
                "inputs": inputs,
                "systems": systems_json,
            }
        )
    else:
        table = [
            [metric, *(_cell(row[metric]) for row in scores.values())] for metric in scores[_MODEL]
        ]
        terminal.show_table([f"{len(cases)} rows", *scores], table)
        used = ", ".join(f"{name} {count}" for name, count in inputs.items())
        terminal.show(f"Rows with each input: {used}. The baselines read every input.")
    terminal.finish("", sources.failures)


@evaluate.command(epilog="Example: witcap eval ranking test.tsv --without file-name")
@click.argument("rows")
@options.as_json
@options.without(INPUTS)
@options.row_choice
@options.rank_models
def ranking(
    rows: str,
    as_json: bool,
    without: tuple[str, ...],
    language: str,
    limit: int | None,
    **models: Any,
) -> None:
    """Rank every caption of ROWS for each image and the reverse, beside the plain backbone."""
    sources = loading.checked_rows(rows, models["offline"], language, limit)
    loading.count_rows(sources)
    ranker = loading.load_ranker(**models)
    from witcap.evaluate.ranking import evaluate_ranking

    report = evaluate_ranking(sources.figures(), ranker, sources.failures, without)
    if as_json:
        terminal.show_json(asdict(report))
    else:
        terminal.show(
            f"{report.images} images, {report.captions} captions; "
            f"R@10 by chance is {report.chance_r10}"
        )
        for direction in ("image_to_caption", "caption_to_image"):
            terminal.show()
            terminal.show_table(
                [direction.replace("_", " "), "R@1", "R@5", "R@10", "median rank", "nDCG@5"],
                [
                    [name, *astuple(getattr(both, direction))]
                    for name, both in report.systems.items()
                ],
            )
        if report.fit_auc:
            terminal.show()
            against = [[name.replace("_", " "), auc] for name, auc in report.fit_auc.items()]
            terminal.show_table(["fit, against captions of", "AUC"], against)
    terminal.finish("", sources.failures)


@evaluate.command(epilog="Example: witcap eval checks test.tsv --without image")
@click.argument("rows")
@options.as_json
@options.without(CHECK_INPUTS)
@options.row_choice
@options.check_models
def checks(
    rows: str,
    as_json: bool,
    without: tuple[str, ...],
    language: str,
    limit: int | None,
    **models: Any,
) -> None:
    """Check the real captions of ROWS and copies with a fault planted, beside a word rule.

    If ROWS has a `fault` column, its rows are taken as they are.
    """
    from witcap.api.checker import check_rows
    from witcap.evaluate.checks import report_on
    from witcap.evaluate.faults import with_faults
    from witcap.wiki.links import with_embedded_record

    sources = loading.checked_rows(rows, models["offline"], language, limit)
    checker = loading.load_checker(**models)
    figures = [with_embedded_record(f, checker.loader) for f in sources.figures() if f.caption]
    if not figures:
        raise WitcapError(f"{rows}: there are no captions to check; check the file")
    if not any(figure.fault for figure in figures):
        figures = list(with_faults(figures))
    results, checked = [], track(check_rows(figures, checker, without), "Checking", len(figures))
    for figure, result in zip(figures, checked, strict=True):
        if isinstance(result, BadRow):
            sources.failures.add(result.error)
        else:
            results.append((figure, result))
    report = report_on(results, without)
    if as_json:
        terminal.show_json(asdict(report))
    else:
        for dispute in report.real_conflicts:
            terminal.show(f"A real caption called a conflict: {dispute.text}")
            verdicts.show_claims(dispute.claims)
            terminal.show()
        table = [
            [kind, count, system, *shares[kind].values()]
            for kind, count in report.rows.items()
            for system, shares in report.systems.items()
        ]
        terminal.show_table(["fault", "rows", "", *(f"{status} %" for status in STATUSES)], table)
    terminal.finish("", sources.failures)


def _downloaded_vectors(source: str) -> Any:
    """Vectors that the user named must load. If the default can't, only WEmbSim is lost."""
    try:
        return load_word_vectors(source)
    except WitcapError as error:
        if source != GLOVE:
            raise
        notes.warning("Leaving out WEmbSim. %s", error)
        return None


def _cell(estimate: "Estimate") -> str:
    return f"{estimate.value} ({estimate.low}–{estimate.high})"
