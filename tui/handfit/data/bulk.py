"""Puts a large, clean piece of a table through pandas' C reader.

A piece is clean if reading it line by line would give the same rows and have nothing to report.
Any other piece is refused whole, and nothing of it is kept.
"""

import io
import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from handfit.arrays import Floats, Mask
from handfit.data.block import Block
from handfit.data.cells import MISSING, MISSING_TEXT, is_blank, kind_of
from handfit.data.collector import Collector, Parsed
from handfit.data.number_column import NumberCollector
from handfit.data.text_column import TextCollector
from handfit.data.time_column import DateCollector
from handfit.data.totals import is_total_label

_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
_FIRST_LINE = re.compile(rb"[^\r\n]*")


def suits(block: Block) -> bool:
    """Whether pandas cuts this table's lines as its dialect does."""
    separator = block.dialect.separator
    if separator in ("fixed", "wide-spaces"):
        return len(block.shape.value_columns) == block.shape.width and all(
            len(line.text.split()) == len(line.cells) for line in block.opening
        )
    return separator.isascii()


def append_piece(block: Block, piece: bytes, first_line: int) -> int:
    """Adds the piece's rows to the block and returns its number of lines, or 0 if it is not clean."""
    body = block.body
    body.flush()
    frame = _parse(block, piece)
    if frame is None:
        return 0
    parsed: dict[int, Parsed] = {}
    texts: dict[int, tuple[np.ndarray, list[str]]] = {}
    gaps: list[Mask] = []
    for index, collector in enumerate(body.collectors):
        series = frame[index]
        if isinstance(collector, TextCollector):
            codes, distinct = pd.factorize(series.to_numpy())
            texts[index] = codes, [cell.strip() for cell in distinct.tolist()]
            gaps.append(codes < 0)
        elif (values := _values(block, collector, series, piece)) is not None:
            parsed[index] = values
            gaps.append(np.isnan(np.atleast_2d(values.values)[0]))
        else:
            return 0
    if any(_has_labels(block, levels) for _, levels in texts.values()):
        return 0
    keep = _rows_to_keep(block, piece, gaps)
    if keep is None:
        return 0

    for index, collector in enumerate(body.collectors):
        if collector and index in texts:
            codes, levels = texts[index]
            parsed[index] = Parsed(np.append(collector.parse(levels).values, np.nan)[codes])
        if collector:
            collector.append(parsed[index] if keep.all() else _selected(parsed[index], keep))
    body.add_lines(first_line + np.flatnonzero(keep))
    return len(frame)


def _parse(block: Block, piece: bytes) -> pd.DataFrame | None:
    """A row for every line, blank ones too, so that a row's place gives its line."""
    dialect, body, width = block.dialect, block.body, block.shape.width
    first = _FIRST_LINE.match(piece)
    # pandas would take the extra fields of a long first line for an index.
    if not first or len(dialect.split(first[0].decode(errors="replace"))[0]) > width:
        return None
    if b"\0" in piece or _has_comments(piece, dialect.comment_marks):
        return None
    mark = body.file_mark if body.file_mark not in ("", dialect.separator) else "."
    inferred = [
        each is None or (isinstance(each, NumberCollector) and each.mark == mark) for each in body.collectors
    ]
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                io.BytesIO(piece),
                engine="c",
                sep=r"\s+" if dialect.is_spaced else dialect.separator,
                decimal=mark,
                header=None,
                names=list(range(width)),
                dtype={index: object for index in range(width) if not inferred[index]},
                na_values={index: list(MISSING_TEXT) if inferred[index] else [""] for index in range(width)},
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                encoding_errors="replace",
            )
    except (ValueError, OverflowError, pd.errors.ParserWarning):
        return None
    has_quoted_line_ends = b'"' in piece and len(frame) != len(piece.splitlines())
    return None if has_quoted_line_ends else frame


def _has_comments(piece: bytes, marks: Sequence[str]) -> bool:
    present = b"|".join(re.escape(mark.encode()) for mark in marks if mark[0].encode() in piece)
    return bool(present) and any(
        not piece[max(match.start() - 1, 0) : match.start()].strip() for match in re.finditer(present, piece)
    )


def _values(
    block: Block, collector: Collector | None, series: "pd.Series[float]", piece: bytes
) -> Parsed | None:
    """None if a cell could be a header, a label or prose, or settles something that is still open."""
    if collector is None:
        return Parsed(np.full(len(series), np.nan)) if series.isna().all() else None
    if series.dtype.kind in "iuf" and isinstance(collector, NumberCollector):
        values: Floats = series.to_numpy(np.float64)
        may_group = collector.verdict is None and block.dialect.separator != "," and series.dtype.kind == "f"
        return None if np.isinf(values).any() or (may_group and b"." in piece) else Parsed(values)
    if isinstance(collector, DateCollector) and (stamps := _iso_stamps(series)) is not None:
        return Parsed(stamps)
    parsed = collector.parse([str(cell).strip() for cell in series.to_numpy(object, na_value="").tolist()])
    return parsed if all(kind_of(text) == MISSING for text in set(parsed.unreadable.values())) else None


def _iso_stamps(series: "pd.Series[float]") -> Floats | None:
    """Microseconds since 1970, if every cell is blank or an ISO date. pandas alone would accept '2024' too."""
    cells = series.dropna().tolist()
    if not cells or not _ISO_STAMP.fullmatch(cells[0]) or min(map(len, cells)) < len("2024-03-01"):
        return None
    try:
        stamps = pd.to_datetime(series, format="ISO8601", utc=True, cache=False)
    except ValueError:
        return None
    moments = stamps.dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.view(np.int64))


def _has_labels(block: Block, levels: Sequence[str]) -> bool:
    return block.finds_totals and any(
        is_total_label(level) and level not in block.ordinary_labels
        for level in levels
        if not level[-1:].isdigit()
    )


def _rows_to_keep(block: Block, piece: bytes, gaps: Sequence[Mask]) -> Mask | None:
    """Leaves out blank lines. None if a line is short: pandas fills it in silence."""
    used = block.shape.used_width
    keep = np.ones(len(gaps[0]), bool)
    doubtful = gaps[used - 1] | np.logical_and.reduce([gaps[index] for index in block.shape.value_columns])
    if not doubtful.any():
        return keep
    lines = piece.splitlines()
    if len(lines) != len(keep):
        return None
    separator = None if block.dialect.is_spaced else block.dialect.separator
    for row in np.flatnonzero(doubtful).tolist():
        text = lines[row].decode(errors="replace")
        if is_blank(text.replace('"', "")):
            keep[row] = False
            if text.strip(f' "{separator or ""}\t'):  # a drawn rule, whose dashes would become levels
                return None
        elif len(block.dialect.split(text)[0] if '"' in text else text.split(separator)) < used:
            return None
    return keep if keep.any() else None


def _selected(parsed: Parsed, keep: Mask) -> Parsed:
    new_rows = np.cumsum(keep) - 1
    return Parsed(
        parsed.values[..., keep], {int(new_rows[row]): text for row, text in parsed.unreadable.items()}
    )
