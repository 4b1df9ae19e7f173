"""Noise models. Each is one module and one line of the table; the pane, the views and the report follow."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from handfit.errors import InputError
from handfit.fitting.objectives.constant import LeastSquares
from handfit.fitting.objectives.counts import Counts
from handfit.fitting.objectives.error_bars import WeightedLeastSquares
from handfit.fitting.objectives.errors_in_x import OrthogonalDistance
from handfit.fitting.objectives.objective import Objective, Residuals
from handfit.fitting.objectives.proportion import Proportion
from handfit.fitting.objectives.relative import Relative
from handfit.fitting.objectives.robust import Robust
from handfit.fitting.objectives.scale import Scale, Scatter
from handfit.remedies import remedy
from handfit.text import listing

OBJECTIVES: dict[str, type[Objective]] = {
    each.kind: each
    for each in (
        LeastSquares,
        WeightedLeastSquares,
        Relative,
        Counts,
        Proportion,
        Robust,
        OrthogonalDistance,
    )
}

NOISES = tuple(dict.fromkeys(each.noise for each in OBJECTIVES.values()))
ROLES = {role.name: role for each in reversed(OBJECTIVES.values()) for role in each.roles}


def objective_of(noise: str, choices: Mapping[str, str]) -> Objective:
    """The simplest objective of this noise that takes every field that is not empty."""
    chosen: dict[str, Any] = {field: value for field, value in choices.items() if value}
    offered = {
        each: {field.name for field in fields(each)} for each in OBJECTIVES.values() if each.noise == noise
    }
    for kind, takes in offered.items():
        if chosen.keys() <= takes:
            if missing := [
                each.name for each in kind.roles if each.need == "needed" and each.name not in chosen
            ]:
                raise InputError(f"With {_option(chosen, max(chosen))}, give {remedy(missing[0])} too.")
            return kind(**chosen)
    extra = min(chosen.keys() - set().union(*offered.values()))
    takers = dict.fromkeys(each.noise for each in OBJECTIVES.values() if hasattr(each, extra))
    raise InputError(
        f"{_option(chosen, extra)} has no meaning with {noise} noise. Leave it out, or use "
        f"{listing([remedy('noise', each) for each in takers], last='or')}."
    )


def _option(chosen: Mapping[str, str], field: str) -> str:
    return remedy(f"{chosen[field]}_sigma" if field == "scaling" else field)


__all__ = [
    "NOISES",
    "OBJECTIVES",
    "ROLES",
    "Counts",
    "LeastSquares",
    "Objective",
    "OrthogonalDistance",
    "Proportion",
    "Relative",
    "Residuals",
    "Robust",
    "Scale",
    "Scatter",
    "WeightedLeastSquares",
    "objective_of",
]
