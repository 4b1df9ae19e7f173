"""Puts a large, clean part of a table through pandas' C reader.

A part is clean if reading it line by line would give the same rows and have nothing to report.
Any other part is refused whole, and nothing of it is kept.
"""

import io
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from handfit.arrays import Floats, Ints, Mask
from handfit.data.columns.collector import Collector, Parsed, TextCollector
from handfit.data.columns.number_column import NumberCollector
from handfit.data.columns.time_column import DateCollector
from handfit.data.layout.block import LineBlock
from handfit.data.spelling.cells import MISSING, MISSING_TEXT, is_blank, kind_of
from handfit.data.spelling.times import MICROSECONDS

_FIRST_LINE = re.compile(rb"[^\r\n]*")
_TIME_BYTES = 40
_MOST_THREADS = 4
_pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "pandas")
_ZERO = ord("0")
_DATE_DIGITS = len("20240131")


def suits(block: LineBlock) -> bool:
    """Whether pandas cuts this table's lines as its dialect does."""
    separator = block.dialect.separator
    if separator in ("fixed", "wide-spaces"):
        splits_at_spaces = all(len(line.text.split()) == len(line.cells) for line in block.opening)
        return splits_at_spaces and len(block.shape.value_columns) == block.shape.width
    is_rewritten = block.dialect.wrapped or block.dialect.labels or block.dialect.stamp(block.opening[0].text)
    return separator.isascii() and not is_rewritten


class BulkPart:
    """Starts parsing at once on another thread, so that several parts can be under way."""

    def __init__(self, block: LineBlock, data: bytes) -> None:
        block.body.flush()
        self.block = block
        self._data = data
        file_mark = block.body.file_mark
        self._mark = file_mark if file_mark not in ("", block.dialect.separator) else "."
        self._types = [self._type_for(collector) for collector in block.body.collectors]
        self._frame = _pool.submit(self._parse)

    def append(self, first_line: int) -> int:
        """Adds the rows to the block and returns the number of lines, or 0 if the part is not clean."""
        body = self.block.body
        body.flush()
        frame = self._frame.result()
        if frame is None or [self._type_for(collector) for collector in body.collectors] != self._types:
            return 0
        parsed: dict[int, Parsed] = {}
        texts: dict[int, tuple[Ints, list[str]]] = {}
        gaps: list[Mask] = []
        for index, collector in enumerate(body.collectors):
            if isinstance(collector, TextCollector):
                codes, distinct = pd.factorize(frame[index].to_numpy())
                texts[index] = codes, list(map(str.strip, distinct.tolist()))
                gaps.append(codes < 0)
            elif (values := self._values(collector, frame[index])) is not None:
                parsed[index] = values
                gaps.append(np.isnan(np.atleast_2d(values.values)[0]))
            else:
                return 0
        keep = self._rows_to_keep(gaps)
        if keep is None:
            return 0

        for index, collector in enumerate(body.collectors):
            if collector and index in texts:
                which, levels = texts[index]
                parsed[index] = Parsed(np.append(collector.parse(levels).values, np.nan)[which])
            if collector:
                collector.append(parsed[index] if keep.all() else _selected(parsed[index], keep))
        every = range(first_line, first_line + len(frame))
        body.add_lines(every if keep.all() else first_line + np.flatnonzero(keep))
        if body.texts is not None:
            lines = compress(io.TextIOWrapper(io.BytesIO(self._data), "utf-8", "replace"), keep)
            split = self.block.dialect.split
            body.texts.append(split(line.removesuffix("\n"))[0] for line in lines)
        return len(frame)

    def _type_for(self, collector: Collector | None) -> str:
        """With no type given, pandas finds numbers, and hands back the text of a column where it cannot."""
        if isinstance(collector, NumberCollector) and collector.could_be_labels:
            return "object"
        if collector is None or (isinstance(collector, NumberCollector) and collector.mark == self._mark):
            return ""
        return "object" if isinstance(collector, NumberCollector | TextCollector) else f"S{_TIME_BYTES}"

    def _parse(self) -> pd.DataFrame | None:
        """A row for every line, blank ones too, so that a row's place gives its line."""
        dialect, data, types = self.block.dialect, self._data, self._types
        first = _FIRST_LINE.match(data)
        # pandas would take the extra fields of a long first line for an index.
        if not first or len(dialect.split(first[0].decode(errors="replace"))[0]) > len(types):
            return None
        if b"\0" in data or _has_comments(data, dialect.comment_marks):
            return None
        missing: Any = {index: [""] if dtype else list(MISSING_TEXT) for index, dtype in enumerate(types)}
        try:
            frame = pd.read_csv(
                io.BytesIO(data),
                engine="c",
                sep=r"\s+" if dialect.is_spaced else dialect.separator,
                decimal=self._mark,
                header=None,
                names=list(range(len(types))),
                dtype={index: dtype for index, dtype in enumerate(types) if dtype},
                na_values=missing,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=b" " in data,  # it slows the reader by a third
                low_memory=False,
                encoding_errors="replace",
            )
        except (ValueError, OverflowError):
            return None
        has_quoted_line_ends = b'"' in data and len(frame) != len(data.splitlines())
        return None if has_quoted_line_ends else frame

    def _values(self, collector: Collector | None, series: "pd.Series[Any]") -> Parsed | None:
        """None if a cell could be a header, a label or prose, or settles something that is still open."""
        if collector is None:
            return Parsed(np.full(len(series), np.nan)) if series.isna().all() else None
        if not isinstance(collector, NumberCollector):
            cells = np.asarray(series.to_numpy(), f"S{_TIME_BYTES}")
            if cells.view(np.uint8)[_TIME_BYTES - 1 :: _TIME_BYTES].any():  # pandas cut a cell short
                return None
            parsed = _parse_times(collector, cells)
        elif collector.could_be_labels:
            codes, distinct = pd.factorize(series.to_numpy())
            parsed = _repeated(collector.parse([*map(str.strip, distinct), ""]), codes)  # a gap's code is -1
        elif series.dtype.kind in "iuf":
            values = series.to_numpy(np.float64)
            may_group = collector.verdict is None and self.block.dialect.separator != ","
            settles_mark = may_group and series.dtype.kind == "f" and b"." in self._data
            return None if settles_mark or np.isinf(values).any() else Parsed(values)
        else:
            parsed = collector.parse([str(cell).strip() for cell in series.to_numpy(object, na_value="")])
        return parsed if all(kind_of(text) == MISSING for text in set(parsed.unreadable.values())) else None

    def _rows_to_keep(self, gaps: Sequence[Mask]) -> Mask | None:
        """Leaves out blank lines. None if a line is short: pandas fills it in silence."""
        dialect, shape = self.block.dialect, self.block.shape
        keep = np.ones(len(gaps[0]), bool)
        is_empty = np.logical_and.reduce([gaps[at] for at in shape.value_columns])
        doubtful = is_empty | gaps[shape.used_width - 1]
        if not doubtful.any():
            return keep
        lines = self._data.splitlines()
        if len(lines) != len(keep):
            return None
        separator = None if dialect.is_spaced else dialect.separator
        for row in np.flatnonzero(doubtful).tolist():
            text = lines[row].decode(errors="replace")
            if is_blank(text.replace('"', "")):
                keep[row] = False
                if text.strip(f' "{separator or ""}\t'):  # a drawn rule, whose dashes would become levels
                    return None
            elif len(dialect.split(text)[0] if '"' in text else text.split(separator)) < shape.used_width:
                return None
        return keep if keep.any() else None


def _has_comments(data: bytes, marks: Sequence[str]) -> bool:
    """Whether a comment mark starts a line or follows a space."""
    present = b"|".join(re.escape(mark.encode()) for mark in marks if mark[0].encode() in data)
    starts = (match.start() for match in re.finditer(present, data))
    return bool(present) and any(not data[max(start - 1, 0) : start].strip() for start in starts)


def _selected(parsed: Parsed, keep: Mask) -> Parsed:
    new_rows = np.cumsum(keep) - 1
    unreadable = {int(new_rows[row]): text for row, text in parsed.unreadable.items()}
    return Parsed(parsed.values[..., keep], unreadable)


def _parse_times(collector: Collector, cells: NDArray[np.bytes_]) -> Parsed:
    """As `collector.parse`, except that an unreadable cell may be quoted with zeros in it.

    With its minutes and seconds set to zero, a time repeats for an hour. So only the few distinct hours
    are read one by one, and the rest is arithmetic on the digits.
    """
    characters = cells.copy().view(np.uint8).reshape(len(cells), cells.itemsize)
    micros = np.zeros(len(cells))
    colons = (characters == ord(":")).argmax(axis=1)
    colons[characters[:, 0] == ord("-")] = 0
    if isinstance(collector, DateCollector):
        rows = np.flatnonzero(colons == _DATE_DIGITS)  # in 20240131:1230 the colon does not follow an hour
        colons[rows[(characters[rows, :_DATE_DIGITS] - np.uint8(_ZERO) < 10).all(axis=1)]] = 0
    for colon in np.flatnonzero(np.bincount(colons)[: cells.itemsize - 6]).tolist():
        if colon:
            rows = np.flatnonzero(colons == colon)
            tails = np.ascontiguousarray(characters[rows, colon + 1 :].T)
            micros[rows] = _take_minutes_and_seconds(tails, isinstance(collector, DateCollector))
            characters[rows, colon + 1 :] = tails.T
    hours, which = _distinct(characters.view(cells.dtype).ravel())
    parsed = collector.parse([hour.decode(errors="replace").strip() for hour in hours.tolist()])
    parsed = _repeated(parsed, which)
    return Parsed(parsed.values + micros, parsed.unreadable)


def _repeated(distinct: Parsed, which: Ints) -> Parsed:
    failed = np.flatnonzero(np.isin(which, list(distinct.unreadable))).tolist()
    return Parsed(distinct.values[..., which], {row: distinct.unreadable[which[row]] for row in failed})


def _take_minutes_and_seconds(tails: NDArray[np.uint8], is_date: bool) -> Floats:
    """`tails[i]` holds each cell's i-th character after the colon. The digits that are read become zeros."""
    digits = tails - np.uint8(_ZERO)  # any other character wraps round to 10 or more
    has_seconds = (tails[2] == ord(":")) & (digits[3] < 6) & (digits[4] < 10)
    has_minutes = (digits[0] < 6) & (digits[1] < 10)
    has_seconds &= has_minutes
    # A duration of two parts may be minutes and seconds, which is for its collector to say.
    has_minutes &= has_seconds | (is_date & (tails[2] != ord(".")))
    places = [(0, 600.0, has_minutes), (1, 60.0, has_minutes), (3, 10.0, has_seconds), (4, 1.0, has_seconds)]
    in_fraction = has_seconds & np.isin(tails[5], (ord("."), ord(",")))
    for place in range(6, len(tails)):
        in_fraction = in_fraction & (digits[place] < 10)
        if not in_fraction.any():
            break
        places.append((place, 10.0 ** (5 - place), in_fraction))
    micros = np.zeros(tails.shape[1])
    for place, seconds, mask in places:
        micros += np.where(mask, digits[place] * round(seconds * MICROSECONDS, 9), 0)
        tails[place, mask] = _ZERO
    return micros


def _distinct(cells: NDArray[np.bytes_]) -> tuple[NDArray[np.bytes_], Ints]:
    """As `np.unique` with its inverse, but quick where equal cells come in runs."""
    starts_run = np.append(True, cells[1:] != cells[:-1])
    distinct, which = np.unique(cells[starts_run], return_inverse=True)
    return distinct, which[np.cumsum(starts_run) - 1]
