"""Rows that share an x, as their mean with an error bar. This is for display: the fit uses every row."""

from typing import Literal, NamedTuple

import numpy as np

from handfit.arrays import Floats


class Means(NamedTuple):
    x: Floats
    y: Floats
    bars: Floats  # 0 where there is one row
    groups: Floats | None


@np.errstate(all="ignore")
def replicate_means(x: Floats, y: Floats, groups: Floats | None, bar: Literal["sd", "sem"]) -> Means:
    """Each group has its own means."""
    labels = np.zeros(len(x)) if groups is None else np.nan_to_num(groups, nan=np.inf, posinf=np.inf)
    order = np.lexsort((x, labels))
    x, y, labels = x[order], y[order], labels[order]
    starts = np.flatnonzero(np.r_[True, (x[1:] != x[:-1]) | (labels[1:] != labels[:-1])])
    counts = np.diff(starts, append=len(x))
    size = float(np.abs(y).max()) or 1.0  # so that no square overflows
    means = np.add.reduceat(y / size, starts) / counts
    squares = np.add.reduceat((y / size - np.repeat(means, counts)) ** 2, starts)
    sd = size * np.sqrt(squares / np.maximum(counts - 1, 1))
    bars = sd if bar == "sd" else sd / np.sqrt(counts)
    return Means(x[starts], size * means, bars, None if groups is None else labels[starts])
