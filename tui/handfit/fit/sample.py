"""The rows that a model is fitted to or scored on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.model import Variables
from handfit.progress import Progress, unwatched

CHUNK_ROWS = 16_384
"""Few enough for a chunk's temporaries to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Every number is finite, and `y` is the evaluated response."""

    variables: Variables
    y: Floats
    sigma: Floats | None = None
    relative_sigma: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Mask | slice) -> "Sample":
        variables = {key: values[rows] for key, values in self.variables.items()}
        return Sample(
            variables, self.y[rows], None if self.sigma is None else self.sigma[rows], self.relative_sigma
        )

    def chunks(self, progress: Progress = unwatched) -> Iterator["Sample"]:
        for rows in chunk_slices(len(self), progress):
            yield self if len(self) <= CHUNK_ROWS else self.take(rows)

    def weigh(self, values: Floats) -> Floats:
        """Divide by sigma along the last axis, so that plain least squares is the weighted one."""
        return values if self.sigma is None else values / self.sigma

    @property
    def absolute_sigma(self) -> bool:
        return self.sigma is not None and not self.relative_sigma

    @cached_property
    def mean(self) -> float:
        """Weighted by 1/sigma^2, if there is sigma."""
        if self.sigma is None or not len(self):
            return plain_mean(self.y)
        smallest, total, weight = self.sigma.min(), 0.0, 0.0
        for rows in chunk_slices(len(self)):
            weights = (smallest / self.sigma[rows]) ** 2
            total += float(weights @ (self.y[rows] - self.y[0]))
            weight += float(weights.sum())
        return float(self.y[0]) + total / weight

    @cached_property
    def sst(self) -> float:
        """The unweighted sum of squares about the plain mean."""
        mean = self.mean if self.sigma is None else plain_mean(self.y)
        return sum((squared_length(self.y[rows] - mean) for rows in chunk_slices(len(self))), 0.0)


def chunk_slices(count: int, progress: Progress = unwatched) -> Iterator[slice]:
    for start in range(0, count, CHUNK_ROWS):
        progress(start / count)
        yield slice(start, start + CHUNK_ROWS)


@np.errstate(all="ignore")
def plain_mean(values: Floats) -> float:
    """Summed about the first value, so that the mean of a constant is exactly that constant."""
    if not len(values):
        return np.nan
    total = sum(float((values[rows] - values[0]).sum()) for rows in chunk_slices(len(values)))
    return float(values[0]) + total / len(values)


@np.errstate(all="ignore")
def squared_length(values: Floats) -> float:
    return float(values @ values)


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage of longer work."""
    return lambda share: progress(start + share * (end - start))
