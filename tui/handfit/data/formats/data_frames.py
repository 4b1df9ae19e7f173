"""Parquet and R's .RData and .rds files, whose columns come with their types."""

import io
import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.columns.collector import Collector, Parsed, TextCollector
from handfit.data.columns.number_column import NumberCollector
from handfit.data.columns.time_column import DateCollector, DurationCollector
from handfit.data.found import FoundTable
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import unmistakable
from handfit.errors import InputError
from handfit.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


def read_parquet(data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    require("pyarrow", "Parquet", "parquet")
    import pyarrow.parquet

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
    body = frame_body(frame, options, progress)
    return [FoundTable(body, body.rows, index=added if added > 1 else 0)] if body.rows else []


def require(library: str, format_name: str, extra: str) -> None:
    if not find_spec(library):
        command = f"{shlex.quote(sys.executable)} -m pip install {library}"
        raise InputError(f"{format_name} files need the extra '{extra}'. Install it with: {command}")


def frame_of(columns: Sequence[tuple[str, Any]]) -> "pd.DataFrame":
    """From names, which may repeat, and values."""
    import pandas as pd

    frame = pd.DataFrame({place: values for place, (_, values) in enumerate(columns)})
    return frame.set_axis([name for name, _ in columns], axis=1)


def frame_body(frame: "pd.DataFrame", options: ReadOptions, progress: Progress) -> Body:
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
                body.collectors[index] = TextCollector(options, _cells(series.cat.categories.to_series()))
            body.add_cells({index: _cells(series)})
        body.add_lines(wanted[: len(frame)])
    if body.texts is not None:
        body.texts.append(zip(*(series.astype(str).fillna("") for _, series in frame.items()), strict=True))
    return body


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
        if isinstance(collector, DateCollector):
            values = collector.since_first_day(values)
        values += (series.dt.nanosecond if kind == "M" else series.dt.nanoseconds).to_numpy(float) / 1000
    collector.append(Parsed(np.where(np.isfinite(values), values, np.nan)))
    return collector


def read_r(data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    require("rdata", "R", "r")
    from handfit.data.formats.r_objects import frames_in

    if not (frames := frames_in(data)):
        raise InputError("It holds no data frame, matrix or time series. Save one, such as data.frame(x, y).")
    tables = []
    for title, frame, is_series in frames:
        if (body := frame_body(frame, options, progress)).rows:
            weight = 0 if is_series else body.rows  # a data frame is likelier to be wanted
            tables.append(FoundTable(body, weight, title=title))
    return tables
