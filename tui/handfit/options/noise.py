"""The options that choose the objective. They are applied together, since each bears on the others."""

from dataclasses import replace
from functools import partial

from handfit.analysis.core import Analysis
from handfit.errors import InputError
from handfit.fitting import LeastSquares, WeightedLeastSquares
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.workspace import Workspace


def _apply(analysis: Analysis, given: Given) -> Workspace:
    """What is not given stays as the workspace's objective has it."""
    objective = analysis.objective
    if sigma := given.get("sigma"):
        bars = objective if isinstance(objective, WeightedLeastSquares) else WeightedLeastSquares()
        objective = replace(bars, sigma=sigma)
    elif "sigma" in given:
        objective = LeastSquares()
    if "relative_sigma" in given:
        if not isinstance(objective, WeightedLeastSquares):
            raise InputError(
                f"{remedy('relative_sigma')} rescales error bars. Name their column with {remedy('sigma')}."
            )
        objective = replace(objective, scaling="relative")
    return analysis.workspace.with_setup(objective=objective)


def _scaling(analysis: Analysis) -> str:
    objective = analysis.objective
    return objective.scaling if isinstance(objective, WeightedLeastSquares) else ""


_noise_option = partial(Option, apply=_apply, applies_first=True)

NOISE_OPTIONS = (
    _noise_option(
        "sigma",
        "COL",
        "Error bars on y, which weight the fit.",
        details="See [error bars](definitions.md#error-bars).",
        takes="column",
        read=lambda analysis: analysis.objective.columns.get("sigma"),
    ),
    _noise_option(
        "relative_sigma",
        "",
        "Rescale the errors to the scatter, as R does.",
        read=lambda analysis: _scaling(analysis) == "relative",
    ),
)
