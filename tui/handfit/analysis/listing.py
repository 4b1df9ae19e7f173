"""Row by row: what each one is used for, and what a curve makes of it."""

from dataclasses import dataclass

import numpy as np

from handfit.analysis.part import Part
from handfit.analysis.projection import Curve
from handfit.analysis.rows import Rows
from handfit.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Listing:
    y: Floats  # the response as it is scored; NaN for a row that cannot be used
    fitted: Floats
    uses: list[str]

    @property
    def residuals(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.y - self.fitted


def list_rows(rows: Rows, wanted: Ints, curve: Curve | None, of_test_file: bool = False) -> Listing:
    """The cost is that of the rows wanted, whatever the size of the table."""
    y, fitted = np.full((2, len(wanted)), np.nan)
    uses = np.full(len(wanted), "left out", dtype=object)
    split = rows.test is not None
    parts = (rows.train, "train" if split else "used"), (rows.test, "test"), (rows.excluded, "excluded")
    for part, use in parts:
        if not part or (part.table is not rows.train.table) != of_test_file:
            continue
        present, places = places_in(part, wanted)
        sample = part.sample.take(places)
        y[present], uses[present] = sample.y, use
        if curve and len(sample):
            fitted[present] = curve(sample.variables)
        if part is rows.train and rows.folds is not None:
            uses[present] = [f"fold {fold + 1}" for fold in rows.folds[places].tolist()]
    return Listing(y, fitted, uses.tolist())


def places_in(part: Part, wanted: Ints) -> tuple[Mask, Ints]:
    """Which of the table's rows are in this part, and where."""
    if part.mask is None:
        return np.ones(len(wanted), dtype=bool), wanted
    present = part.mask[wanted]
    return present, np.searchsorted(part.rows, wanted[present])
