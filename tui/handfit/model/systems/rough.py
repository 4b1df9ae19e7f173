"""Differential equations solved roughly, on fixed steps, for a search among thousands of wild trials.

With adaptive steps the wildest trial would set the pace of all. This is the L-stable Rosenbrock formula of
order two by Shampine and Reichelt (1997), which damps whatever is too fast for its steps.
"""

import numpy as np

from handfit.arrays import Floats
from handfit.model.systems.rates import Rates

_GAMMA = 1 / (2 + 2**0.5)


def solve(rates: Rates, grid: Floats, times: Floats, members: Floats) -> Floats:
    """The shape is (times, members, states). The grid begins at the start, and reaches the last time."""
    grid = grid[: max(int(np.searchsorted(grid, times[-1])), 1) + 1]
    size = len(rates)
    first, fill_first = rates.table(members, by_state=True)
    middle, fill_middle = rates.table(members)
    slope, jacobian, middle_slope = first[:, 0].T, first[:, 1:].T, middle[:, 0].T
    floor, identity = _floors(rates, grid[0], members), np.eye(size)[..., None]

    states = np.empty((len(grid), size, len(members)))
    states[0] = members[:, :size].T
    for index, (time, step) in enumerate(zip(grid.tolist(), np.diff(grid).tolist(), strict=False)):
        now = states[index]
        fill_first(time + step / 2, now.T)
        inverse = _inverted(identity - _GAMMA * step * jacobian)
        k1 = (inverse * slope).sum(axis=1)
        fill_middle(time + step / 2, np.maximum(now + step / 2 * k1, floor).T)
        k2 = (inverse * (middle_slope - k1)).sum(axis=1) + k1
        np.maximum(now + step * k2, floor, out=states[index + 1])

    after = np.clip(np.searchsorted(grid, times), 1, len(grid) - 1)
    share = ((grid[after] - times) / (grid[after] - grid[after - 1]))[:, None, None]
    return np.asarray(states[after] + share * (states[after - 1] - states[after])).mT


def _inverted(matrices: Floats) -> Floats:
    """Gauss-Jordan elimination in place, along the first two axes. Near the identity it needs no pivoting."""
    for index in range(len(matrices)):
        column = matrices[:, index].copy()
        matrices[:, index], matrices[index, index] = 0.0, 1.0
        row = matrices[index] / column[index]
        matrices -= column[:, None] * row
        matrices[index] = row
    return matrices


def _floors(rates: Rates, start: float, members: Floats) -> Floats:
    """Zero for amounts, which a long step could carry below it. Their rates are not negative at zero."""
    size, starts = len(rates), members[:, : len(rates)]
    is_amount = (starts >= 0).all(axis=1)
    table, fill = rates.table(members)
    for index in range(size):
        for others in (0.0, starts.max(axis=1, keepdims=True) + 1e-300):
            fill(start, np.where(np.arange(size) == index, 0.0, others + 0 * starts))
            is_amount &= ~(table[:, 0, index] < 0)
    return np.where(is_amount, 0.0, -np.inf)
