"""What `fit` and `explore` return. It reads the JSON record, so a new field needs no code here."""

import json
from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from handfit.analysis.cache import bare
from handfit.analysis.inputs.quantities import Quantity, of_column
from handfit.analysis.results.findings import Findings
from handfit.analysis.results.group_findings import GroupFindings
from handfit.analysis.results.prediction import predictor
from handfit.api.in_memory import MISSING, cell_texts, group_name
from handfit.api.keywords import plain_messages
from handfit.arrays import Floats
from handfit.errors import HandfitError, InputError
from handfit.report.exports import report_text
from handfit.report.group_record import entries_of, shared_record
from handfit.report.record import as_json, as_record
from handfit.text import listing


class Fields(Mapping[str, Any]):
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
        return Fields(value)
    return list(map(_wrapped, value)) if isinstance(value, list) else value


if TYPE_CHECKING:

    class Estimate(Fields):
        value: float
        stderr: float | None
        ci95: tuple[float | None, float | None] | None


class Result:
    """A fit. It prints as the report, and each field of the JSON or of its `best` is an attribute."""

    params: Mapping[str, "Estimate"]
    model: str
    equation: str
    n: int
    r2: float | None
    warnings: list[str]

    def __init__(self, findings: Findings | GroupFindings, text: str) -> None:
        self._findings, self._analysis, self._text = findings, findings.analysis, text
        self.is_trusted = not findings.exit_status  # if not, `warnings` says why
        self._json = as_json(_record(findings))
        record = self.to_dict()
        self._fields = Fields(record.get("best", {}) | record)

    def __iter__(self) -> Iterator[str]:
        """The names of the groups that have a fit."""
        return iter(self._findings.found if isinstance(self._findings, GroupFindings) else ())

    def keys(self) -> list[str]:
        return list(self)

    def items(self) -> list[tuple[str, "Result"]]:
        return [(group, self[group]) for group in self]

    def __getitem__(self, group: Hashable) -> "Result":
        """One group's curve, estimates and predictions, by its name or by its label in the data."""
        outcomes = self._findings.outcomes if isinstance(self._findings, GroupFindings) else {}
        columns = [self._analysis.table.column(name) for name in self._analysis.by]
        outcome = outcomes.get(str(group)) or outcomes.get(group_name(group, columns))
        if outcome is None:
            raise KeyError(f"There is no group named {group!r}. There are: {listing(list(self)) or 'none'}.")
        with plain_messages():
            if isinstance(outcome, HandfitError):
                raise bare(outcome)
        return Result(outcome, report_text(outcome, "text"))

    def to_dict(self) -> dict[str, Any]:
        """What `handfit fit --json` prints."""
        record: dict[str, Any] = json.loads(self._json)
        return record

    def predict(self, x: ArrayLike | Mapping[str, ArrayLike]) -> Floats:
        """The fitted y at each x. With several predictors, give a DataFrame or a mapping of their columns."""
        analysis, findings = self._analysis, self._findings
        if isinstance(findings, GroupFindings):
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
            return np.asarray(findings.fit.curve(flat)).reshape(shape)[()]

    def _variables(self, columns: Any) -> dict[str, Floats]:
        binding, variables = self._analysis.binding, {}
        if not binding.predictors:
            raise InputError("This model has no predictor. Its one value is in params.")
        for key, quantity in zip(binding.model.variables, binding.predictors, strict=True):
            if missing := [name for name in quantity.columns if name not in columns]:
                raise InputError(f"To predict, give {listing(missing)} too.")
            if quantity.levels is not None:
                variables[key] = _codes(
                    quantity.name, self._analysis.rows.levels[key], columns[quantity.name]
                )
                continue
            table = self._analysis.table
            raw = {name: _numbers(of_column(table.column(name)), columns[name]) for name in quantity.columns}
            variables[key] = (
                quantity.as_expression().evaluate(raw) if quantity.expression else raw[quantity.name]
            )
        return variables

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._fields, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __repr__(self) -> str:
        return self._text.rstrip("\n")


def _record(findings: Findings | GroupFindings) -> dict[str, Any]:
    """For groups that were fitted apart, their lines of JSON are listed under `groups`."""
    if isinstance(findings, Findings):
        return as_record(findings)
    if findings.together:
        return shared_record(findings, findings.together)
    groups = [entry.names | entry.record for entry in entries_of(findings)]
    return {"groups": groups, "warnings": [*findings.warnings, *findings.own_cautions]}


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
