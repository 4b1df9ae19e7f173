"""The rows that a search works on: few, sorted, and the same whatever order they came in."""

from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.sample import Sample, chunk_slices
from handfit.progress import Progress, stage

ALL_ROWS_UP_TO = 5000
_THINNED_ROWS = 4000
_BINS = 4000
_ROWS_PER_EDGE = 4


def search_rows(sample: Sample, keys: Sequence[str], can_be_binned: bool, progress: Progress) -> Sample:
    """All rows, if they are few.

    Otherwise a curve of one variable is searched on the means of narrow bins, which keep what every
    row knows. Averaging would erase a fast wave, so other models get a scattered pick of the rows.
    """
    sample = Sample({key: sample.variables[key] for key in keys}, sample.y, sample.sigma)
    if len(sample) <= ALL_ROWS_UP_TO:
        return _sorted(sample)
    if can_be_binned:
        return binned(sample, _BINS, progress)
    return _sorted(_thinned(sample, _THINNED_ROWS, progress))


def _columns(sample: Sample) -> list[Floats]:
    return [*sample.variables.values(), sample.y, *([] if sample.sigma is None else [sample.sigma])]


def _sorted(sample: Sample) -> Sample:
    return sample.take(np.lexsort(_columns(sample)[::-1]))


def _thinned(sample: Sample, count: int, progress: Progress) -> Sample:
    """The distinct rows with the smallest hashes, each weighted by how often it occurs."""
    hashes, indexes, repeats = np.empty(0, np.uint64), np.empty(0, np.intp), np.empty(0)
    for rows in chunk_slices(len(sample), progress):
        mixed = np.zeros(len(sample.y[rows]), np.uint64)
        for column in _columns(sample):
            mixed ^= np.ascontiguousarray(column[rows], float).view(np.uint64)
            for shift in (32, 29):
                mixed ^= mixed >> np.uint64(shift)
                mixed *= np.uint64(0x9E3779B97F4A7C15)
        new = np.flatnonzero(mixed <= hashes[-1]) if len(hashes) == count else np.arange(len(mixed))
        hashes, first, which = np.unique(np.r_[hashes, mixed[new]], return_index=True, return_inverse=True)
        repeats = np.bincount(which, np.r_[repeats, np.ones(len(new))]).astype(float)[:count]
        hashes, indexes = hashes[:count], np.r_[indexes, rows.start + new][first][:count]
    picked = sample.take(indexes)
    sigma = (1.0 if picked.sigma is None else picked.sigma) / np.sqrt(repeats)
    return Sample(picked.variables, picked.y, sigma)


def binned(sample: Sample, count: int, progress: Progress) -> Sample:
    """The weighted means of about so many bins of the one variable, each with about as many rows."""
    (key,) = sample.variables
    spread = _thinned(sample, _BINS * _ROWS_PER_EDGE, stage(progress, 0.0, 0.3)).variables[key]
    edges = np.unique(spread)
    edges = edges[:: -(-len(edges) // count)]
    sums = np.zeros((3, len(edges) + 1))
    x0, y0 = edges[np.abs(edges).argmin()], sample.mean
    for chunk in sample.chunks(stage(progress, 0.3, 1.0)):
        x, weights = chunk.variables[key], chunk.weigh(np.ones(len(chunk))) ** 2
        bins = np.searchsorted(edges, x, side="right")
        for total, amounts in zip(sums, (weights, weights * (x - x0), weights * (chunk.y - y0)), strict=True):
            total += np.bincount(bins, amounts, len(total))
    weight, x, y = sums[:, sums[0] > 0]
    return Sample({key: x0 + x / weight}, y0 + y / weight, 1 / np.sqrt(weight))
