"""Row by row, where each row has the curve of its own group."""

from collections.abc import Callable, Iterable

import numpy as np

from handfit.analysis.rows.listing import Listing, list_rows
from handfit.analysis.rows.row_groups import Group
from handfit.analysis.rows.selection import Rows
from handfit.arrays import Ints
from handfit.fitting import Curve


def list_groups(
    groups: Iterable[Group], wanted: Ints, curve_of: Callable[[str], Curve | None], of_test_file: bool = False
) -> tuple[Listing, list[str]]:
    """The groups have one y. Also gives the name of each row's group."""
    y, fitted, residuals = np.full((3, len(wanted)), np.nan)
    uses, names = np.full(len(wanted), "left out", dtype=object), np.full(len(wanted), "", dtype=object)
    order = np.argsort(wanted)
    for group in groups if len(wanted) else ():
        rows = group.rows if isinstance(group.rows, Rows) else None
        places = (rows.test.rows if rows and rows.test else order[:0]) if of_test_file else group.places
        own = order if places is None else order[_found(places, wanted[order])]
        names[own] = group.name
        if rows and len(own):
            part = list_rows(rows, wanted[own], curve_of(group.name), of_test_file)
            y[own], fitted[own], residuals[own], uses[own] = part.y, part.fitted, part.residuals, part.uses
    return Listing(y, fitted, residuals, uses.tolist()), names.tolist()


def _found(places: Ints, wanted: Ints) -> Ints:
    """Where among the wanted rows a group's rows are. Both rise."""
    near = places[np.searchsorted(places, wanted[0]) : np.searchsorted(places, wanted[-1], "right")]
    at = np.searchsorted(wanted, near)
    return np.asarray(at[wanted[at] == near])
