"""Why no trustworthy fit exists, in plain words."""

import numpy as np

from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import lengths, null_space
from handfit.fitting.sample import Sample
from handfit.model import Model
from handfit.model.tree import SHADOWED, Indicator, walk
from handfit.text import counted, listing


class OutOfRange(FitError):
    """No start was found whose curve is a possible mean at every row."""


class FarFromZero(FitError):
    """The fit exists, but not in floating point as the formula is written. `model` is a form that works."""

    def __init__(self, message: str, model: Model) -> None:
        super().__init__(message)
        self.model = model


class AtRows(FitError):
    """`places` are in the sample. Whoever knows the table adds the rows' names to the message."""

    def __init__(self, message: str, places: list[int]) -> None:
        super().__init__(message)
        self.places = places


def too_few_rows(rows: int, free: int) -> FitError:
    mend = (
        "add rows, fix a parameter or choose a simpler model" if rows else "check the filter and the columns"
    )
    return FitError(
        f"too few rows: {counted(rows, 'row')} cannot determine {counted(free, 'parameter')}; {mend}"
    )


def separated(names: list[str], places: list[int]) -> AtRows:
    verb = "run" if len(names) > 1 else "runs"
    cause = "the rows with no events separate from the others, and a steeper curve always fits them better"
    return AtRows(
        f"{listing(names)} {verb} away: {cause}; fix the steepness, or add rows where they part", places
    )


def undefined(design: Design) -> FitError:
    fixed = f" with {listing(list(design.fixed))} fixed" if design.fixed else ""
    mend = "leave out the rows where it divides by zero or takes a root, power or log of a negative number"
    return FitError(
        f"the model is undefined or overflows at some rows{fixed}: {mend}, or rescale the columns"
    )


@np.errstate(all="ignore")
def unidentifiable(design: Design, gradients: Floats, tolerance: float) -> list[str]:
    """The parameters that can change, alone or together, without moving the curve."""
    blind = null_space(gradients, tolerance)
    if not blind.size:
        return []
    count, reach = len(design.plain), lengths(gradients)
    # Parameters are compared by how far each would move the curve if the others stood still.
    reach[:count] = lengths(design.basis.from_parameters) * (reach[:count].max(initial=0.0) or 1.0)
    shares = np.abs(design.to_parameters(blind)) * np.where(reach > 1e-290, reach, 1.0)[:, None]
    involved = ~(shares < 1e-4 * shares.max(axis=0))
    guilty = {name for name, row in zip(design.coordinates, involved, strict=True) if row.any()}
    return [name for name in design.free if name in guilty]


def indistinguishable(design: Design, sample: Sample, names: list[str]) -> FitError:
    model, subject = design.model, listing(names)
    failure = (
        f"the data cannot tell {subject} apart" if len(names) > 1 else f"the data cannot determine {subject}"
    )
    for node in walk(model.tree):
        if isinstance(node, Indicator) and not (sample.variables[node.key] == node.index).any():
            cause = f'no row in the fit has {node.key} == "{node.level}"'
            return FitError(f"{cause}, so {failure}: include such rows, or drop the term")
    for key in model.variables:
        column, name = sample.variables[key], SHADOWED.get(key, key)
        if column.min() == column.max():
            return FitError(
                f"{name} does not vary, so {failure}: choose another column, or add rows where it differs"
            )
        if len(model.variables) == 1 and (count := _distinct(sample, key, len(design.free))) < len(
            design.free
        ):
            cause = f"{name} takes only {count} different values, too few for {len(design.free)} parameters"
            return FitError(f"{cause}, so {failure}: fix a parameter, or choose a simpler model")
    if len(names) == 1 or design.idle:
        cause = f"the curve at these rows does not depend on {listing(names, last='or')}"
        return FitError(f"{cause}, so {failure}: fix it, or drop its term")
    return FitError(
        f"{failure}, since a change in one is undone by the rest: fix one of them, or drop a term"
    )


def _distinct(sample: Sample, key: str, enough: int) -> int:
    seen = np.empty(0)
    for chunk in sample.chunks():
        if len(seen := np.union1d(seen, chunk.variables[key])) >= enough:
            break
    return len(seen)
