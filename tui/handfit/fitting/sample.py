"""The rows that a model is fitted to or scored on."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.model import Variables
from handfit.progress import Progress, unwatched

Curve = Callable[[Variables], Floats]

SUBJECT = "subject"
"""The role that holds a number for each row's animal, plate or day. It is the same in every group."""

CHUNK_ROWS = 16_384
"""Few enough for a chunk's temporaries to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Every number is finite, and `y` is the evaluated response."""

    variables: Variables
    y: Floats
    sigma: Floats | None = None  # each row weighs 1/sigma^2
    given: Mapping[str, Floats] = field(default_factory=dict)  # what else the objective reads, by role

    def __len__(self) -> int:
        return int(self.y.shape[-1])

    def take(self, rows: Ints | Mask | slice) -> "Sample":
        return self._picked(lambda values: values[..., rows])

    def giving(self, role: str, values: Floats) -> "Sample":
        return replace(self, given={**self.given, role: values})

    def of_cases(self, cases: Ints) -> "Sample":
        """For a descent on many sets of rows: an array that differs between them has a line for each."""
        return self._picked(lambda values: values[cases] if values.ndim > 1 else values)

    def thinned(self, most: int) -> "Sample":
        """Evenly spaced rows."""
        return self.take(slice(None, None, -(-len(self) // most))) if len(self) > most else self

    def _picked(self, pick: Callable[[Floats], Floats]) -> "Sample":
        return Sample(
            {key: pick(values) for key, values in self.variables.items()},
            pick(self.y),
            None if self.sigma is None else pick(self.sigma),
            {role: pick(values) for role, values in self.given.items()},
        )

    def chunks(self, progress: Progress = unwatched, size: int = CHUNK_ROWS) -> Iterator["Sample"]:
        for rows in chunk_slices(len(self), progress, size):
            yield self if len(self) <= size else self.take(rows)

    def weigh(self, values: Floats) -> Floats:
        """Divide by sigma along the last axis, so that plain least squares is the weighted one."""
        return values if self.sigma is None else values / self.sigma

    def weights(self, rows: slice = slice(None)) -> Floats:
        """In proportion to 1/sigma^2, and at most 1 so that they cannot overflow."""
        return (
            np.ones(len(self.y[rows])) if self.sigma is None else (self._least_sigma / self.sigma[rows]) ** 2
        )

    def average(self, values: Floats) -> float:
        """The weighted mean of one value for each row."""
        if self.sigma is None or not len(self):
            return plain_mean(values)
        total = weight = 0.0
        for rows in chunk_slices(len(self)):
            weights = self.weights(rows)
            total += float(weights @ (values[rows] - values[0]))
            weight += float(weights.sum())
        return float(values[0]) + total / weight

    @cached_property
    def mean(self) -> float:
        return self.average(self.y)

    @cached_property
    def spread(self) -> float:
        """The root of the unweighted sum of squares about the plain mean."""
        return spread_about(self.y, self.mean if self.sigma is None else plain_mean(self.y))

    @cached_property
    def weighted_spread(self) -> float:
        if self.sigma is None:
            return self.spread
        return math.hypot(*(length(chunk.weigh(chunk.y - self.mean)) for chunk in self.chunks()))

    @cached_property
    def _least_sigma(self) -> float:
        return 1.0 if self.sigma is None else float(self.sigma.min())


def chunk_slices(count: int, progress: Progress = unwatched, size: int = CHUNK_ROWS) -> Iterator[slice]:
    for start in range(0, count, size):
        progress(start / count)
        yield slice(start, start + size)


@np.errstate(all="ignore")
def plain_mean(values: Floats) -> float:
    """Summed about the first value, so that the mean of a constant is exactly that constant."""
    if not len(values):
        return np.nan
    total = sum(float((values[rows] - values[0]).sum()) for rows in chunk_slices(len(values)))
    return float(values[0]) + total / len(values)


@np.errstate(all="ignore")
def spread_about(values: Floats, centre: float) -> float:
    return math.hypot(*(length(values[rows] - centre) for rows in chunk_slices(len(values))))


@np.errstate(all="ignore")
def squared_length(values: Floats) -> float:
    return float(values @ values)


@np.errstate(all="ignore")
def length(values: Floats) -> float:
    """The Euclidean length, also where the squares would overflow or vanish."""
    if 1e-280 < (square := squared_length(values)) < math.inf:
        return math.sqrt(square)
    size = float(np.abs(values).max(initial=0.0))
    return size * math.sqrt(squared_length(values / size)) if 0 < size < math.inf else size


def concatenated(samples: Sequence[Sample]) -> Sample:
    """The rows of samples that have the same columns."""
    return _combined(samples, np.concatenate) if len(samples) > 1 else samples[0]


def as_cases(samples: Sequence[Sample]) -> Sample:
    """Samples of one length, with a leading axis of cases, except for an array that they all share."""
    return _combined(
        samples, lambda arrays: arrays[0] if all(each is arrays[0] for each in arrays) else np.array(arrays)
    )


def _combined(samples: Sequence[Sample], combine: Callable[[list[Floats]], Floats]) -> Sample:
    first = samples[0]
    return Sample(
        {key: combine([each.variables[key] for each in samples]) for key in first.variables},
        combine([each.y for each in samples]),
        None if first.sigma is None else combine([np.asarray(each.sigma) for each in samples]),
        {role: combine([each.given[role] for each in samples]) for role in first.given},
    )
