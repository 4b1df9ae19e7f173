"""Some rows of a table, ready to fit, score or plot."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from handfit.analysis.cache import KEY_ROWS
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Table
from handfit.fitting import Sample


@dataclass(frozen=True, eq=False)
class Subset:
    sample: Sample
    table: Table
    picked: Mask | Ints | None  # None when they are all the rows, which spares the copies
    x: Floats | None  # the horizontal axis; None with several predictors

    def __len__(self) -> int:
        return len(self.sample)

    @cached_property
    def rows(self) -> Ints:
        if self.picked is None:
            return np.arange(len(self))
        return np.flatnonzero(self.picked) if self.picked.dtype == bool else cast(Ints, self.picked)

    @cached_property
    def digest(self) -> str:
        """Equal for the same rows of one table."""
        rows = (
            "all" if self.picked is None else hashlib.sha1(np.ascontiguousarray(self.picked).data).hexdigest()
        )
        return f"{self.table.fingerprint} {rows}"

    @cached_property
    def thinned(self) -> "Subset":
        """A fixed draw of rows, few enough for every key press. It stands in until the keys pause."""
        if len(self) <= KEY_ROWS:
            return self
        return self.take(np.sort(np.random.RandomState(0).randint(len(self), size=KEY_ROWS)))

    def take(self, places: Ints | slice) -> "Subset":
        """Some of these rows, for plotting. The result does not know which rows of the table they are."""
        return Subset(self.sample.take(places), self.table, None, None if self.x is None else self.x[places])

    @cached_property
    def y_range(self) -> tuple[float, float]:
        return span(self.sample.y)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {key: span(values) for key, values in self.sample.variables.items()}

    @cached_property
    def means(self) -> dict[str, float]:
        return {key: self.sample.average(each) for key, each in self.sample.variables.items()}


def span(values: Floats) -> tuple[float, float]:
    """The least and the greatest finite value; 0 to 1 if there is none."""
    if len(values) and np.isfinite(ends := (values.min(), values.max())).all():
        return float(ends[0]), float(ends[1])
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
