"""Which rows a model can use, and why not the others. It never depends on a parameter's value."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from handfit.analysis.inputs.binding import Binding
from handfit.analysis.inputs.quantities import Quantity, column_or_row, usable_column
from handfit.analysis.rows.excerpt import Excerpt, whole_of
from handfit.analysis.rows.limits import at_limits
from handfit.analysis.rows.subjects import Subjects
from handfit.analysis.rows.subset import Subset
from handfit.analysis.steps.prepared import row_in_words, row_numbers
from handfit.arrays import Floats, Ints, Mask
from handfit.data import Table
from handfit.errors import InputError
from handfit.fitting import Sample
from handfit.fitting.objectives.censored import SIDE
from handfit.fitting.sample import SUBJECT
from handfit.model import Model
from handfit.notes import Note, Severity
from handfit.text import listing
from handfit.workspace import Limits

MOST_NAMED = 1_000

Levels = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Dropped:
    reason: str
    count: int
    rows: tuple[int, ...]  # of the source, counted from 1; the first MOST_NAMED
    lines: tuple[int, ...]
    names: tuple[str, ...]  # of the first few
    by_choice: bool = False

    def note(self, finding: str = "{count:#row} left out ({reason}): {rows}.") -> Note:
        figures = {"count": self.count, "reason": self.reason}
        return Note("dropped", Severity.REMARK, finding, figures, row_names=self.names)

    def __str__(self) -> str:
        return self.note().text


def account(table: Table, left_out: Mask, reason: str, by_choice: bool = False) -> list[Dropped]:
    rows = np.flatnonzero(left_out)
    if not len(rows):
        return []
    whole, named = whole_of(table), (table.places[rows] if isinstance(table, Excerpt) else rows)[:MOST_NAMED]
    numbers, lines = tuple(row_numbers(whole, named)), tuple(whole.lines(named).tolist())
    names = tuple(
        row_in_words(whole, row, line) for row, line in zip(named[:4].tolist(), lines, strict=False)
    )
    return [Dropped(reason, len(rows), numbers, lines, names, by_choice)]


def coded_values(table: Table, quantity: Quantity, levels: tuple[str, ...] | None) -> Floats:
    """For a text column, each row's place among the fit's `levels`."""
    return (
        quantity.values(table) if levels is None else usable_column(table, quantity.name).codes_among(levels)
    )


class Evaluated:
    """A model's variables, its response and what its objective reads, over every row of one table."""

    def __init__(
        self,
        table: Table,
        binding: Binding,
        model: Model,
        levels: Levels,
        limits: Limits,
        readings: Mask,
        subjects: Subjects | None = None,
    ) -> None:
        """The most extreme of the rows `readings` is the limit of a word such as OVRFLW."""
        self._as_written, self._binding, self._model, self._subjects = table, binding, model, subjects
        table, self._sides = at_limits(table, binding, limits, readings)
        self.table = table  # with each limit as a value
        self._values = {
            key: coded_values(table, each, levels.get(key)) for key, each in binding.inputs.items()
        }
        self._y = model.response.evaluate(self._values)
        self._given = {role: each.values(table) for role, each in binding.given.items()}
        axes = {"x": binding.x, "y": binding.response}
        for role, axis in ((each.name, axes.get(each.axis)) for each in binding.objective.roles):
            if role in self._given and axis:
                self._given[role] = self._stretched(self._given[role], axis)

    def usable(self, among: Mask) -> tuple[Mask, list[Dropped]]:
        usable, dropped = among.copy(), []
        for sound, what, column in self._tests():
            if (unsound := usable & ~sound).any():
                usable &= sound
                dropped += self._explain(unsound, what, column)
        return usable, dropped

    def has_limits(self, among: Mask) -> bool:
        return self._sides is not None and bool(self._sides[among].any())

    def refuse_faults(self, among: Mask) -> None:
        for faulty, complaint in self._binding.objective.faults(self._sample(lambda values: values)):
            for wrong in account(self.table, among & faulty, complaint):
                found = wrong.note("{reason} in {count:#row}: {rows}.").text
                raise InputError(f"{found} Correct or exclude those rows, or choose another kind of noise.")

    def unknowns(self, among: Mask) -> Mask:
        """The rows that have a y and no x."""
        key = self._binding.x_key
        if key is None:
            return np.zeros(len(among), dtype=bool)
        columns = [column_or_row(self.table, name).values for name in self._binding.inputs[key].columns]
        y = self._binding.objective.prepared(self._sample(lambda values: values)).y
        return np.asarray(among & np.isfinite(y) & np.isnan(columns).any(axis=0))

    def levels_in(self, key: str, among: Mask) -> tuple[str, ...]:
        names = self._binding.inputs[key].levels or ()
        return tuple(names[int(code)] for code in np.unique(self._values[key][among]))

    def subset(self, mask: Mask) -> Subset:
        whole = bool(mask.all())

        def pick(values: Floats) -> Floats:
            return values if whole else values[mask]

        sample = self._binding.objective.prepared(self._sample(pick))
        if self._sides is not None and self.has_limits(mask):
            sample = sample.giving(SIDE, pick(self._sides))
        if self._subjects:
            sample = sample.giving(SUBJECT, pick(self._subjects.of(self.table)))
        if self._model.variables:
            x = sample.variables[self._binding.x_key] if self._binding.x_key else None
        else:
            axis = self._binding.x
            x = pick(axis.values(self.table) if axis else np.arange(1.0, len(self.table) + 1))
        if isinstance(table := self._as_written, Excerpt):
            return Subset(sample, table.whole, table.places[mask], x)
        return Subset(sample, table, None if whole else mask, x)

    def _sample(self, pick: Callable[[Floats], Floats]) -> Sample:
        y = pick(self._y)
        variables = {key: pick(self._values[key]) for key in self._model.variables}
        given = {role: pick(values) for role, values in self._given.items()}
        return Sample(variables or {"x": np.zeros(len(y))}, y, given.pop("sigma", None), given)

    def _stretched(self, given: Floats, axis: Quantity) -> Floats:
        """Error bars are given in the units of their column, and stretch as a transform of it does."""
        if axis.expression is None or not (name := axis.reading):
            return given
        variables = {each: column_or_row(self.table, each).values for each in axis.columns}
        raw = variables[name]
        step = 1e-6 * np.where(raw == 0, np.abs(given), np.abs(raw))
        with np.errstate(all="ignore"):
            above, below = (
                axis.expression.evaluate({**variables, name: raw + each}) for each in (step, -step)
            )
            return given * np.abs((above - below) / (2 * step))

    def _tests(self) -> Iterator[tuple[Mask, str, str | None]]:
        """Each condition that a row must meet, with what fails it and the column to blame."""
        binding = self._binding
        quantities = [*binding.inputs.values(), *binding.given.values()]
        # What y reads, such as OVRFLW, says more than that x is empty, as every unknown's is.
        flagged = [name for name in binding.response.columns if column_or_row(self.table, name).unreadable]
        for name in dict.fromkeys([*flagged, *(name for each in quantities for name in each.columns)]):
            yield np.isfinite(column_or_row(self.table, name).values), f"{name} is missing", name
        if self._subjects:
            yield np.isfinite(self._subjects.of(self.table)), f"{self._subjects.name} is missing", None
        for key, quantity in binding.inputs.items():
            if quantity.levels is not None:
                yield np.isfinite(self._values[key]), f"the fit has no such {quantity.name}", None
            elif quantity.expression is not None:
                yield np.isfinite(self._values[key]), f"{quantity.name} is undefined", None
        yield np.isfinite(self._y), f"{binding.response.name} is undefined", None
        if (system := self._model.system) and system.states:
            has_started = self._values[system.time_key] >= system.start
            yield has_started, f"before the start, at {system.start:g}", None
        yield self._model.defined(self._values), "the formula is undefined there", None
        for role, values in self._given.items():
            yield np.isfinite(values), f"{'the error bar' if role == 'sigma' else role} is undefined", None

    def _explain(self, rows: Mask, what: str, column: str | None) -> list[Dropped]:
        unreadable = column_or_row(self.table, column).unreadable if column else {}
        spoilt: Ints = np.fromiter(unreadable, dtype=np.intp, count=len(unreadable))
        named = np.zeros(len(rows), dtype=bool)
        named[spoilt] = rows[spoilt]
        cells = list(dict.fromkeys(unreadable[int(row)] for row in np.flatnonzero(named)[:MOST_NAMED]))
        reads = f"{column} reads {listing(cells, 6, 'or')}"
        return account(self.table, rows & ~named, what) + account(self.table, named, reads)
