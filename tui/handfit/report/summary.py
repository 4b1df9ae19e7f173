"""The report: what `handfit fit` prints and the Report view shows."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import Findings, Scored
from handfit.digits import number, p_value
from handfit.fitting import Estimate, GroupFit
from handfit.report.answer_tables import answer_blocks
from handfit.report.chance_report import chance_blocks
from handfit.report.choice import choice_blocks
from handfit.report.document import Block, Grid, Text
from handfit.report.score_rows import score_rows
from handfit.report.sentences import (
    estimate_cells,
    meaning,
    names_in,
    prediction_in_words,
    solutions_in_words,
    split_in_words,
)
from handfit.text import counted, listing

_MOST_CORRELATED = 6  # parameters; of more, only the closest pairs are shown


def report_blocks(findings: Findings) -> list[Block]:
    return [
        *_opening(findings),
        *(Text(f"Warning: {warning}", "warning") for warning in findings.warnings),
        *choice_blocks(findings),
        *_best_fit(findings),
        *_checks(findings),
        *_answers(findings),
        *answer_blocks(findings.analysis, findings.unknowns, findings.predicted_rows),
        *score_blocks(findings.analysis, findings.best, findings.hand, len(findings.fit.free)),
        *chance_blocks(findings),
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
    yield from user_edits(analysis)
    yield Text(analysis.model.text, "formula")
    yield from (Text(clause, "formula") for clause in analysis.model.clauses)
    yield Text(names_in(analysis))
    if description := analysis.objective.description:
        yield Text(description)


def user_edits(analysis: Analysis) -> Iterator[Block]:
    if corrected := sorted(analysis.edited.corrected):
        yield Text(f"Corrected by you: {listing([f'{name} of row {row + 1}' for row, name in corrected])}.")
    if typed := [str(row + 1) for row in range(len(analysis.original), len(analysis.edited.table))]:
        yield Text(f"Typed in by you: {counted(len(typed), 'row')} ({listing(typed)}).")


def _best_fit(findings: Findings) -> Iterator[Block]:
    rows, fit, found = findings.analysis.rows, findings.fit, findings.intervals
    heading = f"Best fit to {counted(len(rows.train), 'training row' if rows.test else 'row')}"
    yield Text(heading if fit.trusted else f"{heading}: not to be trusted", "heading")
    yield Text(findings.best.equation, "formula")
    yield from estimate_grid(found.estimates, is_scale_known=fit.scale.df is None)
    if fit.jumps:
        names = listing(sorted(fit.jumps))
        yield Text(
            f"A step lies midway between two rows, so {names} has no error. The others take it as known."
        )
    yield from _correlations(fit)


def estimate_grid(everything: Mapping[str, Estimate], *, is_scale_known: bool) -> Iterator[Block]:
    if everything:
        header = ["", "estimate", "error", "95% interval", "z" if is_scale_known else "t", "p"]
        yield Grid([header, *([name, *_estimate_cells(each)] for name, each in everything.items())])
    if any(None in (each.ci95 or ()) for each in everything.values()):
        yield Text("An open end is never reached: the data set no limit on that side.")


def _correlations(fit: GroupFit) -> Iterator[Block]:
    names = [name for name in fit.free if fit.stderr[name]]

    def shown(a: str, b: str) -> str:
        r = fit.correlation(a, b)
        return number(None) if r is None else f"{r:z.{3 if abs(r) < 0.9995 else 6}f}"

    if len(names) == 2:
        yield Text(f"The estimates of {listing(names)} have a correlation of {shown(*names)}.")
    elif 2 < len(names) <= _MOST_CORRELATED:
        triangle = [
            [a, *(shown(a, b) if column < row else "" for column, b in enumerate(names[:-1]))]
            for row, a in enumerate(names)
        ]
        yield Grid([["correlation", *names[:-1]], *triangle[1:]])
    elif len(names) > 2:
        pairs = sorted(combinations(names, 2), key=lambda pair: -abs(fit.correlation(*pair) or 0))
        closest = [f"{a} with {b} {shown(a, b)}" for a, b in pairs[:_MOST_CORRELATED]]
        yield Text(f"The strongest correlations between estimates: {listing(closest)}.")


def _checks(findings: Findings) -> Iterator[Block]:
    if findings.checks:
        yield Text("Checks", "heading")
    yield from (Text(each.text, "warning") for each in findings.checks)


def _estimate_cells(estimate: Estimate) -> list[str]:
    test = ["", ""] if estimate.p is None else [number(estimate.t, 3), p_value(estimate.p)]
    return [*estimate_cells(estimate, no_error=number(None)), *test]


def _answers(findings: Findings) -> Iterator[Block]:
    if findings.predictions or findings.solutions:
        yield Text("Predictions", "heading")
    yield from (Text(prediction_in_words(findings.analysis, each)) for each in findings.predictions)
    yield from (Text(solutions_in_words(findings.analysis, each)) for each in findings.solutions)


def score_blocks(analysis: Analysis, best: Scored, hand: Scored | None, free: int) -> Iterator[Block]:
    split = analysis.setup.split
    low_high = [end for rows in analysis.all_rows.values() for end in rows.train.y_range]
    models: list[tuple[str, Scored]] = [("best", best)]
    yield Text("Scores", "heading")
    if hand:
        models.append(("yours", hand))
    if hand and hand.equation:
        yield Text(f"Yours: {hand.equation}", "formula")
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
        yield Text(f"Test rows: {split_in_words(split)}.")
    for name, scored in models:
        if scored.verdict:
            yield Text(scored.verdict.about("The best fit" if name == "best" else "Your curve"))
