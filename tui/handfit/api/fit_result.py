"""What `fit` and `explore` return. It reads the JSON record, so a new field needs no code here."""

from collections.abc import Hashable, Iterator, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity, of_column
from handfit.analysis.results.prediction import predictor
from handfit.api.in_memory import MISSING, cell_texts, group_name
from handfit.api.keywords import plain_messages
from handfit.arrays import Floats
from handfit.errors import InputError
from handfit.plot.sheet import sheet_of
from handfit.remedies import spelled
from handfit.report.figure import check_figure, figure_of
from handfit.report.gathering import gather_group
from handfit.report.merged_notes import merged_notes
from handfit.report.result import Result
from handfit.report.writers import WRITERS, Paper
from handfit.report.writers.for_programs import json_records
from handfit.text import listing


class RecordView(Mapping[str, Any]):
    """Part of the record. A field is read as `fields["s"]` or as `fields.s`."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._record = record

    def __getitem__(self, name: str) -> Any:
        value = self._record[name]
        return tuple(value) if name in ("ci95", "pi95") and isinstance(value, list) else _wrapped(value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._record:
            raise AttributeError(f"There is no field named '{name}'.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._record]

    def __repr__(self) -> str:
        return repr(dict(self))


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return RecordView(value)
    return list(map(_wrapped, value)) if isinstance(value, list) else value


if TYPE_CHECKING:
    from matplotlib.figure import Figure

    class Estimate(RecordView):
        value: float
        stderr: float | None
        ci95: tuple[float | None, float | None] | None


class FitResult:
    """A fit. It prints as the report, and each field of the JSON or of its `best` is an attribute."""

    params: Mapping[str, "Estimate"]
    model: str
    equation: str
    n: int
    r2: float | None
    warnings: list[str]

    def __init__(self, result: Result, analysis: Analysis, text: str) -> None:
        self._result, self._analysis, self._text = result, analysis, text
        self.is_trusted = not result.exit_status  # if not, `warnings` says why
        self._record = _record(result)
        self._fields = RecordView(self._record.get("best", {}) | self._record)

    def __iter__(self) -> Iterator[str]:
        """The names of the groups that have a fit."""
        return filter(None, self._result.summaries)

    def keys(self) -> list[str]:
        return list(self)

    def items(self) -> list[tuple[str, "FitResult"]]:
        return [(group, self[group]) for group in self]

    def __getitem__(self, group: Hashable) -> "FitResult":
        """One group's curve, estimates and predictions, by its name or by its label in the data."""
        columns = [self._analysis.table.column(name) for name in self._analysis.by]
        name = str(group) if str(group) in self._result.names else group_name(group, columns)
        if not name or name not in self._result.names:
            raise KeyError(f"There is no group named {group!r}. There are: {listing(list(self)) or 'none'}.")
        with plain_messages():
            result = gather_group(self._analysis, name, full=self._result.is_full)
        return FitResult(result, self._analysis.of_group(name), WRITERS["text"](result, Paper()))

    def to_dict(self) -> dict[str, Any]:
        """What `handfit fit --json` prints."""
        return deepcopy(self._record)

    def figure(self) -> "Figure":
        """The matplotlib figure that `figure=` would write, to change at will."""
        with plain_messages():
            check_figure(self._analysis)
            is_one_group = "" in self._result.names and self._analysis.is_grouped
            return figure_of(sheet_of(self._analysis, is_alone=is_one_group))

    def predict(self, x: ArrayLike | Mapping[str, ArrayLike]) -> Floats:
        """The fitted y at each x. With several predictors, give a DataFrame or a mapping of their columns."""
        analysis = self._analysis
        if "" not in self._result.names:
            raise InputError(f"Each group has its own curve. Use result[{next(iter(self), '')!r}].predict.")
        with plain_messages(), np.errstate(all="ignore"):
            if isinstance(x, Mapping) or hasattr(x, "columns"):
                variables = self._variables(x)
            else:
                if analysis.binding.several:
                    raise InputError("This model has several predictors. Give a mapping of their columns.")
                key, quantity = predictor(analysis)
                variables = {key: _numbers(quantity, x)}
            shape = np.broadcast_shapes(*(each.shape for each in variables.values()))
            flat = {key: np.broadcast_to(each, shape).ravel() for key, each in variables.items()}
            return np.asarray(analysis.best.curve(flat)).reshape(shape)[()]

    def _variables(self, columns: Any) -> dict[str, Floats]:
        binding, table, levels = self._analysis.binding, self._analysis.table, self._analysis.rows.levels
        variables = {}
        if not binding.predictors:
            raise InputError("This model has no predictor. Its one value is in params.")
        for key, quantity in zip(binding.model.variables, binding.predictors, strict=True):
            if missing := [name for name in quantity.columns if name not in columns]:
                raise InputError(f"To predict, give {listing(missing)} too.")
            if key in levels:
                variables[key] = _codes(quantity.name, levels[key], columns[quantity.name])
                continue
            raw = {name: _numbers(of_column(table.column(name)), columns[name]) for name in quantity.columns}
            variables[key] = quantity.expression.evaluate(raw) if quantity.expression else raw[quantity.name]
        return variables

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._fields, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return self._text.rstrip("\n")


def _record(result: Result) -> dict[str, Any]:
    """For groups that were fitted apart, their lines of JSON are listed under `groups`."""
    records = list(json_records(result))
    if result.is_one_fit:
        return records[0]
    return {"groups": records, "warnings": [spelled(each.text) for each in merged_notes(result)]}


def _numbers(quantity: Quantity, values: ArrayLike) -> Floats:
    """Dates and durations are counted as the fit counts them."""
    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        return array.astype(float)
    texts = cell_texts(quantity.name, array.ravel())
    numbers = [np.nan if text == MISSING else quantity.parse_value(text) for text in texts]
    return np.array(numbers).reshape(array.shape)


def _codes(name: str, levels: tuple[str, ...], values: ArrayLike) -> Floats:
    texts = cell_texts(name, np.atleast_1d(values))
    code_of = {level: float(code) for code, level in enumerate(levels)}
    if unknown := sorted(set(texts) - code_of.keys()):
        raise InputError(f"The fit has no {name} '{unknown[0]}'. It has {listing(levels)}.")
    return np.array([code_of[text] for text in texts])
