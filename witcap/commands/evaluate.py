"""`witcap eval`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import click

from witcap.check.claims import STATUSES
from witcap.commands import batches, loading, options, terminal, verdicts
from witcap.commands.evaluate_alt import alt
from witcap.commands.evaluate_captions import captions
from witcap.errors import WitcapError
from witcap.figure import CHECK_INPUTS, INPUTS, BadRow


@click.group("eval", epilog="Example: witcap eval ranking test.tsv")
def evaluate() -> None:
    """Measure the models on rows whose real captions are known."""


evaluate.add_command(captions)
evaluate.add_command(alt)


@evaluate.command(epilog="Example: witcap eval ranking test.tsv --without file-name")
@click.argument("rows")
@options.as_json
@options.without(INPUTS)
@options.rows
@options.rank_models
def ranking(
    rows: str, as_json: bool, without: tuple[str, ...], table: options.Table, **models: Any
) -> None:
    """Rank every caption of ROWS for each image and the reverse, beside the plain backbone."""
    sources = loading.checked_rows(rows, table)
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
@options.labels()
@options.as_json
@options.without(CHECK_INPUTS)
@options.rows
@options.check_models
def checks(
    rows: str,
    labels: list[Path],
    as_json: bool,
    without: tuple[str, ...],
    table: options.Table,
    **models: Any,
) -> None:
    """Check the real captions of ROWS and copies with a fault planted, beside a word rule.

    With --labels, those captions are checked instead. If ROWS has a `fault` column, its rows are
    taken as they are.
    """
    from witcap.batch.jobs import checking
    from witcap.evaluate.checks import report_on
    from witcap.evaluate.faults import with_faults
    from witcap.evaluate.labels import read_cases
    from witcap.wiki.read.links import with_embedded_record

    sources = loading.checked_rows(rows, table)
    checker = loading.load_checker(**models)
    given = [f for case in read_cases(sources, labels) for f in case.figures()] if labels else None
    figures = [
        with_embedded_record(f, checker.client) for f in given or sources.figures() if f.caption
    ]
    if not figures:
        raise WitcapError(f"{rows}: there are no captions to check; check the file")
    if not any(figure.fault for figure in figures):
        figures = list(with_faults(figures))
    done = batches.counted(
        checking(checker, without), figures, len(figures), sources.failures, None
    )
    checks = zip(figures, done, strict=True)
    report = report_on(
        [(f, check) for f, check in checks if not isinstance(check, BadRow)], without
    )
    if as_json:
        terminal.show_json(asdict(report))
    else:
        for dispute in report.real_conflicts:
            terminal.show(f"A real caption called a conflict: {dispute.text}")
            verdicts.show_claims(dispute.claims)
            terminal.show()
        shown = [
            [kind, count, system, *shares[kind].values()]
            for kind, count in report.rows.items()
            for system, shares in report.systems.items()
        ]
        terminal.show_table(["fault", "rows", "", *(f"{status} %" for status in STATUSES)], shown)
    terminal.finish("", sources.failures)
