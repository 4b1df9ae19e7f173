"""The few lines that stay in the scrollback when the explorer closes."""

from collections.abc import Iterator

from handfit.analysis.yours import Yours
from handfit.digits import number, to_error
from handfit.errors import FitError, HandfitError
from handfit.fit import Scores, equation
from handfit.report.summary import shown_r2


def parting_lines(
    yours: Yours, show_yours: bool, show_best: bool, failure: HandfitError | None
) -> Iterator[str]:
    analysis = yours.analysis
    rows, model, binding, free = analysis.rows, analysis.model, analysis.binding, len(analysis.free)
    named = [
        f"{key} is {each.name}" for key, each in binding.inputs.items() if key in "xy" and key != each.name
    ]
    yield ", ".join([analysis.table.name, *named])
    if show_yours:
        yield f"yours  {equation(model, yours.values, rows.train.sample, analysis.linear_best)}"
        yield (_scores(*yours.train_and_test(), free) + " (seen)" * yours.seen_test)
    if isinstance(failure, FitError):
        yield f"No fit: {failure}"
    if show_best:
        fit = analysis.best
        yield f"best   {equation(model, fit.values, rows.train.sample, fit)}"
        errors = {name: error for name, error in fit.stderr.items() if error is not None}
        yield from (
            f"       {name} {to_error(fit.values[name], error)} ± {to_error(error, error)}"
            for name, error in errors.items()
        )
        yield _scores(fit.scores, analysis.best_scores(rows.test) if rows.test else None, free)
        yield from (f"       Warning: {warning}" for warning in fit.warnings)


def _scores(train: Scores, test: Scores | None, free: int) -> str:
    chi2 = "" if train.chi2 is None else f"  χ² {number(train.chi2)}"
    tested = f"  test RMSE {number(test.rmse)}" if test else ""
    spread = f"S {number(train.s(free))}  R² {shown_r2(train.r2)}"
    return f"       n {train.n:,}  SSE {number(train.sse)}{chi2}  {spread}{tested}"
