"""Names for the numeric types that pass between packages."""

from typing import NewType

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]
Limit = NewType("Limit", float)
"""The end of a range. Unlike any other stored number, it may be infinite."""
