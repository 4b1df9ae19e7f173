"""The report: what `handfit fit` prints and the Report view shows."""

from collections.abc import Iterator

from handfit.analysis.results.findings import Findings, Scored
from handfit.digits import number, p_value, to_error
from handfit.fitting import Estimate
from handfit.report.document import Block, Grid, Text
from handfit.report.score_rows import score_rows
from handfit.report.sentences import (
    meaning,
    names_in,
    prediction_in_words,
    solutions_in_words,
    split_in_words,
)
from handfit.text import counted, listing


def report_blocks(findings: Findings) -> list[Block]:
    return [
        *_opening(findings),
        *(Text(f"Warning: {warning}", "warning") for warning in findings.warnings),
        *_best_fit(findings),
        *_answers(findings),
        *_scores(findings),
        Text("What it means", "heading"),
        *map(Text, meaning(findings)),
    ]


def _opening(findings: Findings) -> Iterator[Block]:
    analysis = findings.analysis
    table, rows = analysis.table, analysis.rows
    left_out = f"; {len(table) - rows.used:,} left out" if rows.used < len(table) else ""
    yield Text(f"{table.name}: {analysis.original.reading.summary}{left_out}", "heading")
    for dropped in rows.dropped:
        yield Text(str(dropped), "prose" if dropped.by_choice else "warning")
    if corrected := sorted(analysis.edited.corrected):
        yield Text(f"Corrected by you: {listing([f'{name} of row {row + 1}' for row, name in corrected])}.")
    if typed := [str(row + 1) for row in range(len(analysis.original), len(table))]:
        yield Text(f"Typed in by you: {counted(len(typed), 'row')} ({listing(typed)}).")
    yield Text(analysis.model.text, "formula")
    yield Text(names_in(analysis))
    if description := analysis.objective.description:
        yield Text(description)


def _best_fit(findings: Findings) -> Iterator[Block]:
    rows = findings.analysis.rows
    yield Text(f"Best fit to {counted(len(rows.train), 'training row' if rows.test else 'row')}", "heading")
    yield Text(findings.best.equation, "formula")
    if findings.estimates:
        about = "" if findings.fit.linear else "approx. "
        statistic = "z" if findings.fit.scale.df is None else "t"
        header = ["", "estimate", f"{about}error", "95% interval", statistic, "p"]
        yield Grid([header, *([name, *_estimate_cells(each)] for name, each in findings.estimates.items())])


def _estimate_cells(estimate: Estimate) -> list[str]:
    error = estimate.stderr
    if estimate.fixed or error is None or estimate.ci95 is None:
        return [number(estimate.value, 7), "fixed" if estimate.fixed else number(None), "", "", ""]
    interval = " to ".join(to_error(end, error) for end in estimate.ci95)
    test = ["-", "-"] if estimate.p is None else [number(estimate.t, 3), p_value(estimate.p)]
    return [to_error(estimate.value, error), to_error(error, error), interval, *test]


def _answers(findings: Findings) -> Iterator[Block]:
    if findings.predictions or findings.solutions:
        yield Text("Predictions", "heading")
    yield from (Text(prediction_in_words(findings.analysis, each)) for each in findings.predictions)
    yield from (Text(solutions_in_words(findings.analysis, each)) for each in findings.solutions)


def _scores(findings: Findings) -> Iterator[Block]:
    analysis, free = findings.analysis, len(findings.fit.free)
    split, low_high = analysis.setup.split, analysis.rows.train.y_range
    models: list[tuple[str, Scored]] = [("best", findings.best)]
    yield Text("Scores", "heading")
    if findings.hand:
        models.append(("yours", findings.hand))
        yield Text(f"Yours: {findings.hand.equation}", "formula")
    rows = score_rows(analysis.objective, free, max(map(abs, low_high)))
    if not split:
        del rows["rmse"]
    grid = [["", "n", *(row.label for row in rows.values())]]
    for name, scored in models:
        cells = (row.text(scored.train) for row in rows.values())
        grid.append([f"{name}, train" if split else name, f"{scored.train.n:,}", *cells])
        if test := scored.test:
            cells = ("" if field == "s" else row.text(test) for field, row in rows.items())
            grid.append([f"{name}, test", f"{test.n:,}", *cells])
    yield Grid(grid)
    if split:
        yield Text(f"Test rows: {split_in_words(split)}. {findings.verdict}")
