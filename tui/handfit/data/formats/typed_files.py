"""Parquet files, and the data frames of any format whose columns come with their types."""

import io
import shlex
import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.columns.collector import Collector, Parsed, TextCollector, printable
from handfit.data.columns.number_column import NumberCollector
from handfit.data.columns.time_column import DateCollector, DurationCollector
from handfit.data.data_table import Column
from handfit.data.found import Found
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import PLAIN, unmistakable
from handfit.errors import InputError
from handfit.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(data: bytes, options: ReadOptions, progress: Progress) -> list[Found]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("Parquet", "parquet", "pyarrow") from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read(use_threads=False).to_pandas(use_threads=False, date_as_object=False)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"It is a damaged or unsupported Parquet file ({error}). Write it again.") from None
    index, added = frame.index, 0
    if index.dtype.kind not in "iu" or any(index.names):
        frame = frame.reset_index(names=[name or "" for name in index.names], allow_duplicates=True)
    elif not np.array_equal(index, np.arange(len(frame))):
        # Beside one numeric column it is x. Otherwise it comes last, so that the others keep their positions.
        is_x = sum(dtype.kind in "iufmM" for dtype in frame.dtypes) < 2
        added = 1 if is_x else frame.shape[1] + 1
        frame.insert(added - 1, "index", index, allow_duplicates=True)
    found = frame_table(frame, options, progress)

    def revise(column: Column) -> Column:
        if column.position == added:
            return replace(column, is_new=True, is_index=added > 1)
        return found.revise(column)

    return [replace(found, revise=revise)] if found.body.rows else []


def missing_extra(format_name: str, extra: str, library: str) -> InputError:
    command = f"{shlex.quote(sys.executable)} -m pip install {library}"
    return InputError(f"{format_name} files need the extra '{extra}'. Install it with: {command}")


def frame_table(frame: "pd.DataFrame", options: ReadOptions, progress: Progress) -> Found:
    wanted = options.line_range()
    frame = frame.iloc[wanted.start - 1 : wanted.stop - 1]
    body = Body([str(name) for name in frame.columns], options)
    if not frame.empty:
        as_text, as_number = body.forced(options.as_text), body.forced(options.as_number)
        for index, (_, series) in enumerate(frame.items()):
            progress(index / frame.shape[1])
            if series.dtype.kind in "iufmM" and index not in as_text:
                body.collectors[index] = _typed(series, options)
                continue
            if series.dtype == "category" and index not in as_number:
                body.collectors[index] = TextCollector(options)
            body.add_cells({index: _cells(series)})
        body.add_lines(wanted[: len(frame)])
    if body.texts is not None:
        body.texts.append(zip(*(series.astype(str).fillna("") for _, series in frame.items()), strict=True))
    return Found(body, body.rows, revise=partial(_with_type, frame))


def _cells(series: "pd.Series[Any]") -> list[str]:
    cells = series.astype(object).where(series.notna(), "").tolist()
    return [cell.strip() if isinstance(cell, str) else unmistakable(str(cell)) for cell in cells]


def _typed(series: "pd.Series[Any]", options: ReadOptions) -> Collector:
    kind = series.dtype.kind
    collector: Collector
    if kind in "iuf":
        collector, values = NumberCollector(options, ","), series.to_numpy(np.float64, na_value=np.nan)
    else:
        collector = DateCollector(options) if kind == "M" else DurationCollector(options, (), "")
        moments = series.to_numpy(f"{kind}8[us]")  # in UTC, if they have a zone
        values = np.where(np.isnat(moments), np.nan, moments.view(np.int64))
    collector.append(Parsed(np.where(np.isfinite(values), values, np.nan)))
    return collector


def _with_type(frame: "pd.DataFrame", column: Column) -> Column:
    """A factor keeps the order of its levels."""
    series = frame.iloc[:, column.position - 1]
    if series.dtype != "category" or column.kind != "text":
        return column
    order = {printable(level): rank for rank, level in enumerate(_cells(series.cat.categories.to_series()))}
    column = column.with_levels_sorted(order.__getitem__)
    if not all(map(PLAIN.fullmatch, column.levels)):
        return column
    codes = np.fmin(column.values, len(column.levels)).astype(int)
    numbers = np.array([*map(float, column.levels), np.nan])[codes]  # as such a factor was once read
    return replace(column, former=replace(column, kind="number", values=numbers, levels=()))
