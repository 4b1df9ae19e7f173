"""A grid of heights as bands of shading."""

import numpy as np

from handfit.arrays import Floats
from handfit.plot.canvas import Glyphs, glyphs_of

_SHADES = " ·:░▒"
_SHARES = (0.05, 0.2, 0.45, 0.75)  # of the ground that lies below each band


def contour_layer(heights: Floats, width: int, height: int) -> Glyphs:
    rows = ((np.arange(height) + 0.5) * heights.shape[0] / height).astype(int)
    columns = ((np.arange(width) + 0.5) * heights.shape[1] / width).astype(int)
    known = np.isfinite(heights)
    edges = np.quantile(heights[known], _SHARES) if known.any() else np.zeros(len(_SHARES))
    bands = np.digitize(np.where(known, heights, np.inf), edges, right=True)
    return np.asarray(glyphs_of(_SHADES)[bands[np.ix_(rows, columns)]], dtype=np.uint32)
