"""The few lines that stay in the scrollback when the explorer closes."""

from collections.abc import Iterator

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.uncertainty import checks, intervals
from handfit.errors import FitError, HandfitError
from handfit.fitting import Scores, equation, estimates
from handfit.report.score_rows import score_rows
from handfit.report.sentences import interval_in_words, with_error
from handfit.text import listing


def parting_lines(
    hand_model: HandModel, show_hand: bool, show_best: bool, failure: HandfitError | None
) -> Iterator[str]:
    analysis = hand_model.analysis
    rows, model, binding = analysis.rows, analysis.model, analysis.binding
    named = [
        f"{key} is {each.name}"
        for key, each in binding.inputs.items()
        if key in ("x", "y") and key != each.name
    ]
    yield ", ".join([analysis.table.name, *named])
    if analysis.is_grouped:
        shared = f", sharing {listing(sorted(analysis.shared))}" if analysis.shared else ""
        yield f"group  {analysis.group.name}, of {len(analysis.groups):,}{shared}; the command reports all"
    if show_hand:
        yield f"yours  {equation(model, hand_model.values, rows.train.sample, analysis.linear_best)}"
        scores = _scores(analysis, *hand_model.train_and_test())
        yield f"{scores} (seen)" if hand_model.seen_test else scores
    if isinstance(failure, FitError):
        yield f"No fit: {failure}"
    if show_best:
        fit = analysis.best
        yield f"best   {equation(model, fit.values, rows.train.sample, fit)}"
        found = if_ready(lambda: intervals(analysis))
        for name, each in (found.estimates if found else estimates(fit, {})).items():
            if each.stderr is not None:
                interval = f"  (95%: {interval_in_words(each)})" if found else ""
                yield f"       {name} {with_error(each)}{interval}"
        yield _scores(analysis, fit.scores, analysis.best_scores(rows.test) if rows.test else None)
        yield from (f"       Warning: {each.text}" for each in fit.notes)
        yield from (f"       Warning: {each.text}" for each in checks(analysis))


def _scores(analysis: Analysis, train: Scores, test: Scores | None) -> str:
    rows = score_rows(analysis.objective, len(analysis.free))
    if analysis.is_pooled:
        del rows["s"]  # the groups have only one between them
    figures = [
        f"{row.label} {row.text(train)}" for field, row in rows.items() if field not in ("rmse", "bias")
    ]
    if test:
        figures.append(f"test RMSE {rows['rmse'].text(test)}")
    return f"       n {train.n:,}  {'  '.join(figures)}"
