"""Which frequencies the sampling supports, and which of them the data hold."""

import math
from collections.abc import Iterable

import numpy as np

from handfit.arrays import Floats

_MAX_TRANSFORM = 2**21
_PEAKS = 12


def highest_frequency(positions: Floats) -> float:
    """In radians per unit: Nyquist's limit on a regular grid, and somewhat more on an irregular one."""
    gaps = np.diff(np.sort(positions[np.isfinite(positions)]))
    gaps = gaps[gaps > 1e-9 * gaps.mean()] if len(gaps) else gaps
    if not len(gaps):
        return math.inf
    # A handful of scattered rows fit some fast wave by chance, so they are trusted with less.
    rank = len(gaps) // (4 if len(gaps) >= 30 else 2)
    return math.pi / float(np.partition(gaps, rank)[rank])


def strongest_frequencies(chunks: Iterable[tuple[Floats, Floats]], extent: Floats, limit: float) -> Floats:
    """The periodogram's peaks, highest first, from a Fourier transform of the rows dropped onto a fine grid.

    Each chunk is positions and the signal there. `extent` is some positions that reach both ends.
    """
    extent = extent[np.isfinite(extent)]
    if not len(extent) or not 0 < (span := float(np.ptp(extent))) * limit < math.inf:
        return np.empty(0)
    cells = int(min(max(2 * limit * span / math.pi, 8), _MAX_TRANSFORM // 2))
    grid = np.zeros(cells + 1)
    for positions, signal in chunks:
        places = np.rint((positions - extent.min()) / span * cells)
        usable = (places >= 0) & (places <= cells) & np.isfinite(signal)
        np.add.at(grid, places[usable].astype(np.intp), signal[usable])
    length = min(1 << (6 * cells).bit_length(), _MAX_TRANSFORM)
    resolution = math.tau * cells / (span * length)
    single = (grid / (np.abs(grid).max() or 1.0)).astype(np.float32)  # twice as fast, and plenty for ranking
    strength = np.abs(np.fft.rfft(single, length)[: int(min(limit / resolution, length)) + 2])
    peaks = 1 + np.flatnonzero((strength[1:-1] > strength[:-2]) & (strength[1:-1] >= strength[2:]))
    if len(peaks) > _PEAKS:
        peaks = peaks[np.argpartition(-strength[peaks], _PEAKS)[:_PEAKS]]
    return np.asarray(peaks[np.argsort(-strength[peaks])] * resolution, dtype=float)


def draw_frequencies(
    peaks: Floats, span: float, limit: float, count: int, random: np.random.Generator
) -> Floats:
    """Mostly at the peaks or at half of them (the square of a wave is twice as fast), and some anywhere."""
    slowest = 0.3 / span
    anywhere = slowest * (min(limit, 1e9 * slowest) / slowest) ** random.random(count)
    if not len(peaks):
        return anywhere
    near = random.choice(peaks, count) * random.choice([1.0, 0.5], count, p=[0.8, 0.2])
    near = np.minimum(np.abs(near + random.normal(0, 0.7, count) / span), limit)
    return np.where(random.random(count) < 0.7, near, anywhere)
