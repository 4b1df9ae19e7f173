"""Which rows a model can use, and why not the others. It never depends on a parameter's value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from handfit.analysis.binding import Binding
from handfit.analysis.part import Part
from handfit.analysis.quantities import Quantity
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Table
from handfit.errors import InputError
from handfit.fit import Sample
from handfit.model import Model
from handfit.text import counted, listing

MOST_NAMED = 1_000

Levels = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Dropped:
    reason: str
    count: int
    rows: tuple[int, ...]  # counted from 1; the first MOST_NAMED
    lines: tuple[int, ...]
    by_choice: bool = False

    def __str__(self) -> str:
        named = [
            f"row {row}" + (f" (line {line})" if line else "")
            for row, line in zip(self.rows[:4], self.lines, strict=False)
        ]
        rest = f" and {self.count - len(named):,} more" if self.count > len(named) else ""
        return f"{counted(self.count, 'row')} left out ({self.reason}): {', '.join(named)}{rest}."


def account(table: Table, left_out: Mask, reason: str, by_choice: bool = False) -> list[Dropped]:
    rows = np.flatnonzero(left_out)
    named = rows[:MOST_NAMED]
    numbers, lines = tuple((named + 1).tolist()), tuple(table.lines(named).tolist())
    return [Dropped(reason, len(rows), numbers, lines, by_choice)] if len(rows) else []


class Evaluated:
    """A model's variables, its response and the error bars, over every row of one table."""

    def __init__(self, table: Table, binding: Binding, model: Model, levels: Levels, relative: bool) -> None:
        self._table, self._binding, self._model, self._relative = table, binding, model, relative
        self._values = {key: self._read(each, levels.get(key)) for key, each in binding.inputs.items()}
        self._y = model.response.evaluate(self._values)
        self._sigma = self._sigma_of_response(binding.sigma) if binding.sigma else None

    def usable(self, among: Mask) -> tuple[Mask, list[Dropped]]:
        usable, dropped = among.copy(), []
        for sound, what, column in self._tests():
            if (unsound := usable & ~sound).any():
                usable &= sound
                dropped += self._explain(unsound, what, column)
        return usable, dropped

    def require_positive_sigma(self, among: Mask) -> None:
        if self._sigma is None or self._binding.sigma is None:
            return
        name = self._binding.sigma.name
        for wrong in account(self._table, among & (self._sigma <= 0), ""):
            raise InputError(
                f"An error bar (sigma) must be positive, but {name} is not in {counted(wrong.count, 'row')}, "
                f"first in row {wrong.rows[0]} (line {wrong.lines[0]}). Correct or exclude those rows."
            )

    def levels_in(self, key: str, among: Mask) -> tuple[str, ...]:
        names = self._binding.inputs[key].levels or ()
        return tuple(names[int(code)] for code in np.unique(self._values[key][among]))

    def part(self, mask: Mask) -> Part:
        whole = bool(mask.all())

        def pick(values: Floats) -> Floats:
            return values if whole else values[mask]

        y = pick(self._y)
        variables = {key: pick(self._values[key]) for key in self._model.variables}
        sigma = None if self._sigma is None else pick(self._sigma)
        sample = Sample(variables or {"x": np.zeros(len(y))}, y, sigma, self._relative)
        if variables:
            x = variables[self._binding.x_key] if self._binding.x_key else None
        else:
            axis = self._binding.x
            x = pick(self._read(axis, None) if axis else np.arange(1.0, len(self._table) + 1))
        return Part(sample, self._table, None if whole else mask, x)

    def _read(self, quantity: Quantity, levels: tuple[str, ...] | None) -> Floats:
        values = quantity.values(self._table)
        if levels is None:
            return values
        place = {name: float(index) for index, name in enumerate(levels)}
        own = self._table.column(quantity.name).levels
        recoded = np.array([*(place.get(name, np.nan) for name in own), np.nan])
        return recoded[np.nan_to_num(values, nan=len(own)).astype(np.intp)]

    def _sigma_of_response(self, sigma: Quantity) -> Floats:
        """Error bars are given in the units of y's column, and stretch as a transformed y does."""
        given, response = sigma.values(self._table), self._binding.response
        if response.expression is None or len(response.columns) != 1:
            return given
        (name,) = response.columns
        raw = self._table.column(name).values
        step = 1e-6 * np.where(raw == 0, np.abs(given), np.abs(raw))
        with np.errstate(all="ignore"):
            above, below = (response.expression.evaluate({name: raw + each}) for each in (step, -step))
            return given * np.abs((above - below) / (2 * step))

    def _tests(self) -> Iterator[tuple[Mask, str, str | None]]:
        """Each condition that a row must meet, with what fails it and the column to blame."""
        binding = self._binding
        quantities = [*binding.inputs.values(), *filter(None, [binding.sigma])]
        for name in dict.fromkeys(name for each in quantities for name in each.columns):
            yield np.isfinite(self._table.column(name).values), f"{name} is missing", name
        for key, quantity in binding.inputs.items():
            if quantity.levels is not None:
                yield np.isfinite(self._values[key]), f"the fit has no such {quantity.name}", None
            elif quantity.expression is not None:
                yield np.isfinite(self._values[key]), f"{quantity.name} is undefined", None
        yield np.isfinite(self._y), f"{binding.response.name} is undefined", None
        yield self._model.defined(self._values), "the formula is undefined there", None
        if self._sigma is not None:
            yield np.isfinite(self._sigma), "the error bar is undefined", None

    def _explain(self, rows: Mask, what: str, column: str | None) -> list[Dropped]:
        unreadable = self._table.column(column).unreadable if column else {}
        spoilt: Ints = np.fromiter(unreadable, dtype=np.intp, count=len(unreadable))
        named = np.zeros(len(rows), dtype=bool)
        named[spoilt] = rows[spoilt]
        cells = list(dict.fromkeys(unreadable[int(row)] for row in np.flatnonzero(named)[:MOST_NAMED]))
        reads = f"{column} reads {listing(cells, 6, 'or')}"
        return account(self._table, rows & ~named, what) + account(self._table, named, reads)
