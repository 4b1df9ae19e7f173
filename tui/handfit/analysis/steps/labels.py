"""Cells as labels: which rows share them, and which rows of two tables have the same."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Ints
from handfit.data import Column, well_at, well_name
from handfit.data.spelling.numerals import PLAIN
from handfit.text import natural_key


def with_words_as_levels(column: Column) -> Column:
    """`control` among `10 µM` and `100 µM` is no number, but it is a group. Words go first."""
    words = {row: text for row, text in column.unreadable.items() if text[:1].isalpha()}
    if column.kind != "number" or not words:
        return column
    names = sorted(set(words.values()), key=natural_key)
    numbers, firsts = np.unique(column.values, return_index=True)
    codes = np.where(np.isnan(column.values), np.nan, len(names) + np.searchsorted(numbers, column.values))
    code_of = {name: code for code, name in enumerate(names)}
    codes[list(words)] = [code_of[text] for text in words.values()]
    levels = (*names, *filter(None, map(column.text, firsts.tolist())))
    return replace(column, kind="text", values=codes, levels=levels, has_own_order=True)


def group_codes(columns: Sequence[Column], length: int) -> tuple[Ints, Ints]:
    """Each row's group, or -1 if it lacks a cell, and the first row of each group."""
    codes = np.zeros(length, np.int64)
    if not columns:
        return codes, codes[:1]
    import pandas as pd

    for column in columns:
        own, distinct = pd.factorize(with_words_as_levels(column).values)
        combined = np.where((codes < 0) | (own < 0), np.nan, codes * len(distinct) + own)
        codes = pd.factorize(combined)[0].astype(np.int64)
    # Groups are numbered as they first appear.
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def labels_in_words(columns: Sequence[Column], row: int) -> str:
    """'plate 2, well A1'."""
    return ", ".join(
        f"{each.name} {each.text(row) or each.unreadable.get(row, 'missing')}" for each in columns
    )


def keys_of(columns: Sequence[Column], rows: Ints, as_numbers: Sequence[bool]) -> list[tuple[str, ...]]:
    """The rows' cells, spelt alike where they mean the same: A1 and A01, or 0.3 and 0.1 + 0.2."""

    def spelt(column: Column, as_number: bool) -> list[str]:
        values = column.values[rows].tolist()
        if column.kind != "text":
            return [
                column.unreadable.get(row) or f"{value + 0.0:.14g}"
                for row, value in zip(rows.tolist(), values, strict=True)
            ]
        levels = [_label(level, as_number) for level in column.levels]
        return [levels[int(value)] for value in values]

    return list(zip(*map(spelt, columns, as_numbers), strict=True))


def _label(text: str, as_number: bool) -> str:
    if well := well_at(text):
        return well_name(well)
    return f"{float(text) + 0.0:.14g}" if as_number and PLAIN.fullmatch(text) else text


def matching_places(own: Sequence[Column], others: Sequence[Column]) -> Ints:
    """For each row of `own`, the first row of `others` that has the same cells, or -1."""
    as_numbers = [{one.kind, other.kind} != {"text"} for one, other in zip(own, others, strict=True)]
    (codes, firsts), (_, other_firsts) = (group_codes(each, len(each[0].values)) for each in (own, others))
    place_of = dict(zip(keys_of(others, other_firsts, as_numbers), other_firsts.tolist(), strict=True))
    places = [place_of.get(key, -1) for key in keys_of(own, firsts, as_numbers)]
    return np.array([*places, -1], np.int64)[codes]


def holds_wells(column: Column) -> bool:
    return column.kind == "text" and bool(column.levels) and all(map(well_at, column.levels))
