"""Which rows a model can use, and why not the others. It never depends on a parameter's value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from handfit.analysis.inputs.binding import Binding
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Table
from handfit.errors import InputError
from handfit.fitting import Objective, Sample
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
    """A model's variables, its response and what its objective reads, over every row of one table."""

    def __init__(self, table: Table, binding: Binding, model: Model, levels: Levels) -> None:
        self._table, self._binding, self._model = table, binding, model
        self._values = {key: self._read(each, levels.get(key)) for key, each in binding.inputs.items()}
        self._y = model.response.evaluate(self._values)
        self._given = {role: each.values(table) for role, each in binding.given.items()}
        if "sigma" in self._given:
            self._given["sigma"] = self._stretched(self._given["sigma"])

    def usable(self, among: Mask) -> tuple[Mask, list[Dropped]]:
        usable, dropped = among.copy(), []
        for sound, what, column in self._tests():
            if (unsound := usable & ~sound).any():
                usable &= sound
                dropped += self._explain(unsound, what, column)
        return usable, dropped

    def refuse_faults(self, objective: Objective, among: Mask) -> None:
        whole = self.subset(np.ones(len(among), dtype=bool)).sample
        for faulty, complaint in objective.faults(whole):
            for wrong in account(self._table, among & faulty, ""):
                raise InputError(
                    f"{complaint} in {counted(wrong.count, 'row')}, first in row {wrong.rows[0]} "
                    f"(line {wrong.lines[0]}). Correct or exclude those rows."
                )

    def levels_in(self, key: str, among: Mask) -> tuple[str, ...]:
        names = self._binding.inputs[key].levels or ()
        return tuple(names[int(code)] for code in np.unique(self._values[key][among]))

    def subset(self, mask: Mask) -> Subset:
        whole = bool(mask.all())

        def pick(values: Floats) -> Floats:
            return values if whole else values[mask]

        y = pick(self._y)
        variables = {key: pick(self._values[key]) for key in self._model.variables}
        given = {role: pick(values) for role, values in self._given.items()}
        sample = Sample(variables or {"x": np.zeros(len(y))}, y, given.pop("sigma", None), given)
        if variables:
            x = variables[self._binding.x_key] if self._binding.x_key else None
        else:
            axis = self._binding.x
            x = pick(self._read(axis, None) if axis else np.arange(1.0, len(self._table) + 1))
        return Subset(sample, self._table, None if whole else mask, x)

    def _read(self, quantity: Quantity, levels: tuple[str, ...] | None) -> Floats:
        values = quantity.values(self._table)
        if levels is None:
            return values
        place = {name: float(index) for index, name in enumerate(levels)}
        own = self._table.column(quantity.name).levels
        recoded = np.array([*(place.get(name, np.nan) for name in own), np.nan])
        return recoded[np.nan_to_num(values, nan=len(own)).astype(np.intp)]

    def _stretched(self, given: Floats) -> Floats:
        """Error bars are given in the units of y's column, and stretch as a transformed y does."""
        response = self._binding.response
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
        quantities = [*binding.inputs.values(), *binding.given.values()]
        for name in dict.fromkeys(name for each in quantities for name in each.columns):
            yield np.isfinite(self._table.column(name).values), f"{name} is missing", name
        for key, quantity in binding.inputs.items():
            if quantity.levels is not None:
                yield np.isfinite(self._values[key]), f"the fit has no such {quantity.name}", None
            elif quantity.expression is not None:
                yield np.isfinite(self._values[key]), f"{quantity.name} is undefined", None
        yield np.isfinite(self._y), f"{binding.response.name} is undefined", None
        yield self._model.defined(self._values), "the formula is undefined there", None
        for role, values in self._given.items():
            yield np.isfinite(values), f"{'the error bar' if role == 'sigma' else role} is undefined", None

    def _explain(self, rows: Mask, what: str, column: str | None) -> list[Dropped]:
        unreadable = self._table.column(column).unreadable if column else {}
        spoilt: Ints = np.fromiter(unreadable, dtype=np.intp, count=len(unreadable))
        named = np.zeros(len(rows), dtype=bool)
        named[spoilt] = rows[spoilt]
        cells = list(dict.fromkeys(unreadable[int(row)] for row in np.flatnonzero(named)[:MOST_NAMED]))
        reads = f"{column} reads {listing(cells, 6, 'or')}"
        return account(self._table, rows & ~named, what) + account(self._table, named, reads)
