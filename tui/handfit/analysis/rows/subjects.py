"""Which rows share an animal, a plate or a day: as the user says, or as a column suggests."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from handfit.analysis.rows.excerpt import own_rows
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats, Ints
from handfit.data import Column, Table
from handfit.errors import InputError
from handfit.fitting.sample import SUBJECT

_SUBJECT_WORDS = re.compile(
    r"(?<![a-z])(id|subj(ect)?|animal|mouse|rat|fish|patient|participant|donor|litter|cage|plant|tree|site|plot"
    r"|plate|batch|run|day|session|experiment|exp|rep(licate)?|block|lab|operator)(s|_?id|_?no)?(?![a-z])"
)
_FEWEST_LABELS = 4  # fewer are kinds, such as a species, unless the column's name says otherwise
_MOST_COLUMNS = 12


class Subjects(NamedTuple):
    name: str
    first_rows: Floats  # for each row of the whole table, that of its subject; NaN where it has none

    @classmethod
    def named_by(cls, column: Column) -> Self:
        _, firsts, which = np.unique(column.values, return_index=True, return_inverse=True)
        return cls(column.name, np.where(np.isnan(column.values), np.nan, firsts[which]))

    def of(self, table: Table) -> Floats:
        """`table` is the whole, or an excerpt of it."""
        return self.first_rows[own_rows(table)]


def _places_of_each(rows: Subset) -> list[Ints]:
    subjects = rows.sample.given[SUBJECT]
    order = np.argsort(subjects, kind="stable")
    return list(np.split(order, np.flatnonzero(np.diff(subjects[order])) + 1))


def resampled_subjects(rows: Subset, random: np.random.RandomState) -> Subset:
    each = _places_of_each(rows)
    return rows.take(np.concatenate([each[pick] for pick in random.randint(len(each), size=len(each))]))


def shuffled_subjects(rows: Subset, random: np.random.RandomState) -> Subset:
    """Each subject keeps its readings, and is dealt the x of another."""
    _, firsts, which = np.unique(rows.sample.given[SUBJECT], return_index=True, return_inverse=True)
    dealt = rows.take(random.permutation(firsts)[which])
    of_x = {role: values for role, values in dealt.sample.given.items() if role.startswith("x_")}
    given = {**rows.sample.given, **of_x}
    return replace(dealt, sample=replace(rows.sample, variables=dealt.sample.variables, given=given))


def refuse_unshufflable(rows: Subset, name: str) -> None:
    _, firsts, which = np.unique(rows.sample.given[SUBJECT], return_index=True, return_inverse=True)
    if any((each != each[firsts][which]).any() for each in rows.sample.variables.values()):
        raise InputError(
            f"A shuffle deals each {name} the x of another, but here they have several. Resample instead."
        )


def possible_subjects(table: Table, rows: Ints | slice, used: Collection[str]) -> dict[str, Floats]:
    """The cells, at these rows, of the unused columns that hold labels which repeat."""
    found = {}
    unused = (each for each in table.columns if each.name not in used and not each.refusal)
    for column in sorted(unused, key=lambda each: (not _is_named_so(each), each.kind == "number"))[:100]:
        values = column.values[rows]
        seen = values[:20_000][np.isfinite(values[:20_000])]
        labels, is_named_so = np.unique(seen), _is_named_so(column)
        if not (2 if is_named_so else _FEWEST_LABELS) <= len(labels) <= len(seen) * 2 / 3:
            continue
        is_counted = labels[0] in (0, 1) and (np.diff(labels) == 1).all()
        if column.kind != "number" or is_named_so or is_counted:
            found[column.name] = values
        if len(found) == _MOST_COLUMNS:
            break
    return found


def possible_kinds(table: Table, rows: Ints | slice, used: Collection[str]) -> dict[str, Floats]:
    """Likewise of those with too few labels to be subjects, such as treated and untreated."""
    few = (each for each in table.columns if 1 < len(each.levels) < _FEWEST_LABELS and each.name not in used)
    return {each.name: each.values[rows] for each in islice(few, _MOST_COLUMNS)}


def _is_named_so(column: Column) -> bool:
    return bool(_SUBJECT_WORDS.search(column.name.lower()))
