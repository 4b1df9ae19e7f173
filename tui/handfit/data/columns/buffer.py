"""An array that grows at its end."""

import numpy as np
from numpy.typing import ArrayLike

from handfit.arrays import Floats


class Buffer:
    """Views handed out stay valid, since what is written is never changed."""

    def __init__(self) -> None:
        self._store = np.empty(0)
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def extend(self, values: ArrayLike) -> None:
        new = np.asarray(values)
        end = self._length + len(new)
        if end > len(self._store):
            # Pages cost nothing until they are written, while a late copy would double the memory in use.
            larger = np.empty(end * (8 if end < 4_000_000 else 2))
            larger[: self._length] = self._store[: self._length]
            self._store = larger
        self._store[self._length : end] = new
        self._length = end

    def view(self) -> Floats:
        view = self._store[: self._length]
        view.flags.writeable = False
        return view
