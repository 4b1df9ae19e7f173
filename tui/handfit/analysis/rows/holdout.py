"""Applies a Split to a table. Rows are dealt before the model has a say in which of them are usable."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from handfit.analysis.inputs.binding import Binding
from handfit.analysis.inputs.quantities import Quantity, matching_rows, numeric_quantity
from handfit.analysis.inputs.stacking import StackedTable
from handfit.analysis.inputs.user_edits import Edited
from handfit.analysis.rows.excerpt import own_rows
from handfit.analysis.rows.subjects import Subjects
from handfit.analysis.steps.prepared import Prepared
from handfit.arrays import Ints, Mask
from handfit.data import Table
from handfit.errors import InputError
from handfit.fitting.splits import Split, deal_folds, last_share, random_share
from handfit.remedies import remedy

_Deal = Callable[[Split, Mask, Mask, int], Mask | Ints]


def pinned(split: Split, binding: Binding, edited: Edited) -> Split:
    """The split, tied to today's x, y and length of table."""
    if split.is_seeded:
        dealt = len(edited.original) or len(edited.table)
        return replace(split, dealt=dealt, each_file=isinstance(edited.original, StackedTable))
    if split.kind != "last":
        return split
    x, y = (binding.chosen[axis].name if axis in binding.chosen else "" for axis in "xy")
    return replace(split, x=x, y=y)


def held_back(
    split: Split, whole: Prepared, table: Table, binding: Binding, matching: Mask, subjects: Subjects | None
) -> Mask:
    """`table` is the whole, or a group's excerpt of it, which then gives its own share."""
    if split.kind == "random":
        return _dealt_by_subject(random_share, split, whole, table, matching, subjects) > 0
    if split.kind == "condition":
        return matching_rows(table, split.text, binding.chosen)
    chosen: dict[str, Quantity] = dict(binding.chosen)
    chosen |= {axis: numeric_quantity(table, spec) for axis, spec in (("x", split.x), ("y", split.y)) if spec}
    if "x" not in chosen:
        raise InputError(
            f"A split by the last x needs an x. Choose the column that orders the rows with {remedy('x')}."
        )
    x, y = chosen["x"].values(table), chosen.get("y", chosen["x"]).values(table)
    test = last_share(split, among := matching & np.isfinite(x) & np.isfinite(y), x, y)
    if subjects is None:
        return test
    # Subjects that are followed along x cannot be kept whole: their last rows are a forecast.
    entire = among & np.isin(subjects.of(table), subjects.of(table)[test])
    return entire if (among & ~entire).any() else test


def fold_of_rows(
    split: Split, whole: Prepared, table: Table, matching: Mask, usable: Mask, subjects: Subjects | None
) -> Ints:
    """The fold of each usable row, numbered from 0 without gaps."""
    singly = (
        np.unique(subjects.of(table)[usable], return_inverse=True)[1] if subjects else np.arange(usable.sum())
    )
    count, units = int(singly.max()) + 1, "subjects" if subjects else "rows"
    if count < (needed := 2 if split.kind == "loo" else split.folds):
        raise InputError(f"The split {split.spec} needs at least {needed} {units}, and there are {count}.")
    if split.kind == "loo":
        return singly
    folds = _dealt_by_subject(deal_folds, split, whole, table, matching, subjects)[usable]
    return (np.cumsum(np.bincount(folds) > 0) - 1)[folds]


def _dealt_by_subject(
    deal: _Deal, split: Split, whole: Prepared, table: Table, matching: Mask, subjects: Subjects | None
) -> Ints:
    """For the rows of `table`. A subject goes wherever its first row is dealt."""
    among = np.zeros(len(whole), dtype=bool)
    if subjects is None:
        among[own_rows(table)] = matching
        return _dealt(deal, split, whole, among)[own_rows(table)]
    own = subjects.of(table)
    firsts = np.nan_to_num(own).astype(np.intp)
    among[firsts[matching & np.isfinite(own)]] = True
    if np.isin(subjects.first_rows, own).sum() > len(own):  # other groups have them too, and must agree
        among = subjects.first_rows == np.arange(len(whole))
    dealt = split.dealt and split.dealt * whole.run_length
    return np.asarray(deal(replace(split, dealt=dealt), among, among, 0), np.int32)[firsts]


def _dealt(deal: _Deal, split: Split, whole: Prepared, among: Mask) -> Ints:
    """Each of several files is dealt as it would be alone. Typed rows follow the last.

    The rows of the source are dealt, so the cells that a stack takes from one stay on one side.
    """
    if whole.edges is not None:
        return np.asarray(
            deal(replace(split, dealt=None), among, np.ones(len(among), dtype=bool), 0), np.int32
        )
    edited, among = whole.edited, np.asarray(among.reshape(-1, whole.run_length).any(axis=1))
    original, found = edited.original, np.zeros(len(among), dtype=np.int32)
    parts = (
        [*original.parts.values()] if split.each_file and isinstance(original, StackedTable) else [original]
    )
    starts = [0, *accumulate(len(each) for each in parts[:-1])]
    typed = len(among) - len(original) if len(original) else 0
    for start, end in pairwise([*starts, len(among)]):
        if among[start:end].any():
            own_typed = typed if end == len(among) else 0
            found[start:end] = deal(split, among[start:end], edited.complete[start:end], own_typed)
    return np.repeat(found, whole.run_length)
