"""Parquet and R files, whose columns come with their types. Their libraries are optional extras."""

import io
import shlex
import sys
import warnings
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.columns.collector import Collector, Parsed
from handfit.data.columns.number_column import NumberCollector
from handfit.data.columns.time_column import DateCollector, DurationCollector
from handfit.data.found import Found, RawLine
from handfit.data.notes import Notes
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import unmistakable
from handfit.errors import InputError
from handfit.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_R_TIME_UNITS: dict[str, Any] = {"secs": "s", "mins": "min", "hours": "h", "days": "D", "weeks": "W"}


def read_parquet(data: bytes, options: ReadOptions, progress: Progress) -> list[Found]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise _missing_extra("Parquet", "parquet", "pyarrow") from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read(use_threads=False).to_pandas(use_threads=False, date_as_object=False)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"It is a damaged or unsupported Parquet file ({error}). Write it again.") from None
    return _found({"": frame}, "Parquet", options, progress)


def read_r(data: bytes, options: ReadOptions, progress: Progress, is_single: bool) -> list[Found]:
    """`is_single` tells an .rds file, with one object, from an .RData file, with several by name."""
    try:
        import rdata
    except ImportError:
        raise _missing_extra("R", "r", "rdata") from None
    import pandas as pd

    constructors: dict[str | bytes, Any] = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": partial(_r_moments, "D"),
        "POSIXct": partial(_r_moments, "s"),
        "difftime": lambda values, attrs: (
            pd.to_timedelta(_floats(values), _R_TIME_UNITS[attrs["units"][0]]).array
        ),
    }
    try:
        with warnings.catch_warnings(
            action="ignore"
        ):  # it warns of each class that it reads as a plainer one
            parsed = rdata.parser.parse_data(data, extension=".rds" if is_single else ".rda")
            content = rdata.conversion.convert(parsed, constructors)
    except Exception as error:  # rdata lets errors of every type through
        raise InputError(
            f"It is a damaged or unsupported R file ({error}). Save it with write.csv."
        ) from None
    objects = content if isinstance(content, dict) else {"": content}
    frames = {}
    for title, value in objects.items():
        if isinstance(value, pd.DataFrame):
            frames[str(title)] = value
        elif getattr(value, "ndim", 0) == 2:  # a matrix; it is labelled if it has dimnames
            frames[str(title)] = (
                value.to_pandas()
                if hasattr(value, "to_pandas")
                else pd.DataFrame(value).rename(columns=lambda _: "")
            )
    return _found(frames, "R data", options, progress)


def _floats(values: Any) -> Any:
    return np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan)


def _r_moments(unit: Any, values: Any, attrs: Mapping[str, Any]) -> Any:
    import pandas as pd

    return pd.to_datetime(_floats(values), unit=unit).round("us").to_numpy()


def _missing_extra(format_name: str, extra: str, library: str) -> InputError:
    command = f"{shlex.quote(sys.executable)} -m pip install {library}"
    return InputError(f"{format_name} files need the extra '{extra}'. Install it with: {command}")


def _found(
    frames: Mapping[str, "pd.DataFrame"], format_name: str, options: ReadOptions, progress: Progress
) -> list[Found]:
    def report(notes: Notes) -> list[RawLine]:
        notes.phrases.append(format_name)
        return []

    bodies = {title: _body(frame, options, progress) for title, frame in frames.items()}
    return [Found(body, body.rows, report, title) for title, body in bodies.items() if body.rows]


def _body(frame: "pd.DataFrame", options: ReadOptions, progress: Progress) -> Body:
    first, last = options.line_range()
    frame = frame.iloc[first - 1 : last]
    if frame.index.dtype.kind not in "iu" or any(frame.index.names):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    body = Body(frame.shape[1], options, ",", [str(name) for name in frame.columns])
    if frame.empty:
        return body
    as_text = body.forced(options.as_text)
    for index, (_, series) in enumerate(frame.items()):
        progress(index / frame.shape[1])
        typed = None if index in as_text else _typed(series, options)
        if typed:
            collector, values = typed
            collector.append(Parsed(np.where(np.isfinite(values), values, np.nan)))
            body.collectors[index] = collector
        else:
            cells = series.astype(object).where(series.notna(), "").tolist()
            body.add_cells(
                {
                    index: [
                        cell.strip() if isinstance(cell, str) else unmistakable(str(cell)) for cell in cells
                    ]
                }
            )
    body.add_lines(range(first, first + len(frame)))
    return body


def _typed(series: "pd.Series[Any]", options: ReadOptions) -> tuple[Collector, Any] | None:
    kind = series.dtype.kind
    if kind in "iuf":
        return NumberCollector(options, ","), series.to_numpy(np.float64, na_value=np.nan)
    if kind not in "mM":
        return None
    if getattr(series.dtype, "tz", None):
        series = series.dt.tz_convert(None)
    moments = series.to_numpy(f"{kind}8[us]")
    collector = DateCollector(options) if kind == "M" else DurationCollector(options, (), "")
    return collector, np.where(np.isnat(moments), np.nan, moments.view(np.int64))
