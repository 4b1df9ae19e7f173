"""The report: what `handfit fit` prints and the Report view shows."""

from collections.abc import Iterator

from handfit.analysis.findings import Findings, Scored
from handfit.digits import digits_to_show, number, p_value, to_error
from handfit.fit import Estimate, Scores
from handfit.report.document import Block, Grid, Text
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
    if sigma := analysis.binding.sigma:
        yield Text(f"Rows are weighted by the error bars {sigma.name}.")


def _best_fit(findings: Findings) -> Iterator[Block]:
    rows = findings.analysis.rows
    yield Text(f"Best fit to {counted(len(rows.train), 'training row' if rows.test else 'row')}", "heading")
    yield Text(findings.best.equation, "formula")
    if findings.estimates:
        about = "" if findings.fit.linear else "approx. "
        statistic = (
            "z" if rows.train.sample.sigma is not None and not rows.train.sample.relative_sigma else "t"
        )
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
    split, low_high = analysis.problem.split, analysis.rows.train.y_range
    models: list[tuple[str, Scored]] = [("best", findings.best)]
    yield Text("Scores", "heading")
    if findings.hand:
        models.append(("yours", findings.hand))
        yield Text(f"Yours: {findings.hand.equation}", "formula")
    weighted = findings.fit.scores.chi2 is not None
    grid = [["", "n", "SSE", *["χ²"] * weighted, "S", *["RMSE"] * bool(split), "R²", "bias"]]

    def add(name: str, scores: Scores, s: str) -> None:
        bias = shown_bias(scores.bias, max(map(abs, low_high)))
        chi2, rmse = [number(scores.chi2)] * weighted, [number(scores.rmse)] * bool(split)
        grid.append([name, f"{scores.n:,}", number(scores.sse), *chi2, s, *rmse, shown_r2(scores.r2), bias])

    for name, scored in models:
        add(f"{name}, train" if split else name, scored.train, number(scored.train.s(free)))
        if scored.test:
            add(f"{name}, test", scored.test, "")
    yield Grid(grid)
    if split:
        yield Text(f"Test rows: {split_in_words(split)}. {findings.verdict}")


def shown_r2(r2: float | None) -> str:
    """With digits enough that a calibration's 0.99998 does not read as 1."""
    if r2 is not None and abs(r2) < 1e-12:
        return "0"
    return number(r2, 4 if r2 is None else min(digits_to_show(r2, (1 - r2) / 10), 7))


def shown_bias(bias: float | None, size: float) -> str:
    """Rounding error among numbers of this size is no bias."""
    return "0" if bias is not None and abs(bias) <= 1e-12 * size else number(bias)
