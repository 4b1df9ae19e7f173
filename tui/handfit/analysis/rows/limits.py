"""Gives each reading beyond a limit that limit as its value, and says which side of it the response is on."""

from collections.abc import Callable, Sequence

import numpy as np

from handfit.analysis.inputs.binding import Binding
from handfit.analysis.rows.excerpt import with_values
from handfit.arrays import Floats, Mask
from handfit.data import Column, Table
from handfit.data.spelling.limit_cells import ABOVE, BELOW, limit_cell
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import listing
from handfit.workspace import Limits

Evaluation = Callable[[Table], Floats]

_FLAGS = {
    **dict.fromkeys(("<", "true", "yes", "1"), BELOW),
    **dict.fromkeys(("=", "false", "no", "0", ""), 0),
    ">": ABOVE,
}


def at_limits(table: Table, binding: Binding, limits: Limits, readings: Mask) -> tuple[Table, Floats | None]:
    """The table with limits for such cells, and the sides; None if every row was measured.

    A word such as OVRFLW lies beyond the most extreme of the rows `readings`.
    """
    if not limits.are_fitted:
        return table, None
    predictors = {name for each in binding.predictors for name in each.columns}
    names = [name for name in binding.response.columns if name not in predictors and table.find(name)]
    if (limits.are_stated or limits.flags) and len(names) != 1:
        raise InputError(
            f"Limits are in the units of one column, and y is made of {listing(names) or 'none'}. Write them "
            f"in its cells, as <0.05, and leave out {remedy('limits')}."
        )
    filled, y, sides = _passed_on(table, names, lambda rows: _response(rows, binding), limits, readings)
    if y is None or sides is None:
        return table, None
    return _with_borrowed_bars(filled, binding, y, sides, readings), sides


def limit_cells_of(
    table: Table, names: Sequence[str], evaluate: Evaluation, readings: Mask
) -> dict[int, str]:
    """For a column that is worked out from others: `od - 0.1` is `>2.9` where od is `>3`."""
    _, values, sides = _passed_on(table, names, evaluate, Limits(), readings)
    if values is None or sides is None:
        return {}
    rows = np.flatnonzero((sides != 0) & np.isfinite(values)).tolist()
    return {row: f"{'>' if sides[row] > 0 else '<'}{values[row]:.12g}" for row in rows}


def _passed_on(
    table: Table, names: Sequence[str], evaluate: Evaluation, limits: Limits, readings: Mask
) -> tuple[Table, Floats | None, Floats | None]:
    """The table with limits for such cells of these columns, a function of them there, and its sides."""
    columns = (each for each in map(table.find, names) if each and (each.unreadable or limits.are_stated))
    found = {each.name: _limited(each, limits, readings) for each in columns}
    if limits.flags:
        values = table.column(names[0]).values
        values, sides = found.get(names[0], (values, np.zeros(len(table))))
        flagged = np.where(np.isnan(values), 0.0, flagged_sides(table.column(limits.flags)))
        found[names[0]] = values, np.where(sides, sides, flagged)
    if not (found := {name: each for name, each in found.items() if each[1].any()}):
        return table, None, None
    filled = with_values(table, {name: values for name, (values, _) in found.items()})

    # A falling transform, such as -log(y), turns the side round. Two cells may pull opposite ways.
    here, (is_above, is_below) = evaluate(filled), np.zeros((2, len(table)), dtype=bool)
    for name, (values, sides) in found.items():
        nudged = values + sides * 1e-6 * np.where(values == 0, 1.0, np.abs(values))
        change = evaluate(with_values(filled, {name: nudged})) - here
        is_above, is_below = is_above | (sides != 0) & ~(change < 0), is_below | (sides != 0) & ~(change > 0)
    is_unknown = is_above & is_below
    unfilled = {
        name: np.where(is_unknown, table.column(name).values, each[0]) for name, each in found.items()
    }
    return with_values(table, unfilled), here, 1.0 * is_above - is_below


def flagged_sides(flags: Column) -> Floats:
    """From a column beside the readings, which says of each whether it is only a limit."""
    cells = [flags.text(row) or flags.unreadable.get(row, "") for row in range(len(flags.values))]
    sides = {}
    for text in dict.fromkeys(cells):
        word = limit_cell(text)
        if (side := word.side if word else _FLAGS.get(text.casefold())) is None:
            raise InputError(
                f"{flags.name} cannot flag readings beyond a limit: it has '{text}'. "
                "Write <, TRUE or 1 for one below, > for one above, and FALSE, 0 or nothing for the rest."
            )
        sides[text] = side
    return np.array([sides[text] for text in cells], np.float64)


def _limited(column: Column, limits: Limits, readings: Mask) -> tuple[Floats, Floats]:
    values, sides = column.values.copy(), np.zeros(len(column.values))
    stated = {BELOW: limits.low, ABOVE: limits.high}
    for row, text in column.unreadable.items():
        if (cell := limit_cell(text)) and not (cell.is_doubtful and stated[cell.side] is None):
            sides[row], values[row] = cell.side, cell.limit
    is_word = (sides != 0) & np.isnan(values)
    for side, limit in stated.items():
        if limit is not None:
            beyond = (side * values >= side * limit) & (sides != -side) | (is_word & (sides == side))
            values[beyond], sides[beyond] = limit, side
        elif (known := readings & ~is_word & np.isfinite(values)).any():
            values[is_word & (sides == side)] = side * (side * values[known]).max()
    return values, np.where(np.isnan(values), 0.0, sides)


def _response(table: Table, binding: Binding) -> Floats:
    left = binding.model.response
    return left.evaluate({key: binding.inputs[key].values(table) for key in left.variables})


def _with_borrowed_bars(table: Table, binding: Binding, y: Floats, sides: Floats, readings: Mask) -> Table:
    """A reading beyond a limit seldom has an error bar. It takes that of the measured one nearest to it."""
    bars = binding.given.get("sigma")
    borrowed = {}
    for column in filter(None, map(table.find, bars.columns if bars else ())):
        lenders = np.flatnonzero(readings & (sides == 0) & np.isfinite(y + column.values))
        lacking = (sides != 0) & np.isnan(column.values) & np.isfinite(y)
        if column.name in binding.response.columns or not len(lenders):
            continue
        borrowed[column.name] = values = column.values.copy()
        for limit in np.unique(y[lacking]):
            values[lacking & (y == limit)] = values[lenders[np.abs(y[lenders] - limit).argmin()]]
    return with_values(table, borrowed)
