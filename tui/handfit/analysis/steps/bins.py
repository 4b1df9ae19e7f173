"""The step `bins`: a histogram, whose rows are the bins of each group."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.analysis.inputs.quantities import (
    Quantity,
    columns_in_condition,
    label_column,
    matching_rows,
    numeric_quantity,
    usable_column,
)
from handfit.analysis.steps.labels import group_codes
from handfit.analysis.steps.prepared import Prepared
from handfit.analysis.steps.size import check_size
from handfit.arrays import Floats, Mask
from handfit.data import Column
from handfit.digits import rung_near
from handfit.errors import InputError
from handfit.notes import Note, Severity
from handfit.remedies import remedy
from handfit.workspace import BinsStep

MOST_BINS = 100_000
_MOST_AUTO_BINS = 200
_ROUNDING = 1e-9  # of a bin's width: 0.3 belongs to the bin that starts at 0.1 + 0.2


def count_column(step: BinsStep) -> str:
    return "count" if step.of != "count" else "frequency"


def binned(table: Prepared, step: BinsStep, where: str, by: Sequence[str], edges: Floats | None) -> Prepared:
    """All groups have the same bins. A bin holds its lower edge, and the last its upper edge too."""
    quantity = numeric_quantity(table, step.of)
    values, groups = quantity.values(table), [label_column(table, name) for name in by]
    if any(each.name in (step.of, count_column(step)) for each in groups):
        raise InputError(f"{step.of} is counted in bins, so the groups need another column.")
    matching = matching_rows(table, where, {"x": quantity}) if where else np.ones(len(table), dtype=bool)
    wanted = matching & table.included(quantity.columns)
    codes, firsts = group_codes(groups, len(table))
    known = wanted & np.isfinite(values) & (codes >= 0)
    if not known.any():
        raise InputError(
            f"No row{f' with {where}' if where else ''} has a value of {step.of} to count."
        ).for_want_of_rows()
    edges = _edges(step.spec, values[known], quantity) if edges is None else edges
    bins = len(edges) - 1
    places = (values - edges[0]) / (edges[-1] - edges[0]) * bins
    inside = known & (places >= -_ROUNDING) & (places <= bins + _ROUNDING)
    if not inside.any():
        low, high = (quantity.show(float(each)) for each in (values[known].min(), values[known].max()))
        raise InputError(
            f"No value lies in the bins {step.spec}: {step.of} runs from {low} to {high}."
        ).for_want_of_rows()
    present, group = np.unique(codes[inside], return_inverse=True)
    check_size("Binning", len(present) * bins, len(groups) + 2)
    bin_of = np.minimum((places[inside] + _ROUNDING).astype(np.int64), bins - 1)
    counts = np.bincount(group * bins + bin_of, minlength=len(present) * bins).astype(np.float64)

    centres = np.tile([float(f"{each:.15g}") for each in (edges[:-1] + edges[1:]) / 2], len(present))
    x = Column(step.of, table.next_position + 1, "number", centres)
    if quantity.expression is None:
        x = replace(usable_column(table, step.of), values=centres, unreadable={}, is_index=False)
    labels = [each.at(np.repeat(firsts[present], bins)) for each in groups]
    columns = [*labels, x, Column(count_column(step), table.next_position, "number", counts)]
    notes = _uncounted(step, wanted & ~known, known & ~inside)
    is_by_x = where and set(quantity.columns) & set(columns_in_condition(table, where, {"x": quantity}))
    if is_by_x and (~matching & (places >= 0) & (places < bins)).any():
        finding = "The filter takes values out of some bins, which are fitted as if those had never occurred."
        notes.append(
            Note("cut bins", Severity.WARNING, finding, remedy=f"Choose their range with {remedy('bins')}.")
        )
    return replace(
        table.with_columns(columns, *notes),
        fingerprint=f"{table.fingerprint}-{zlib.crc32(counts.data, zlib.crc32(edges.tobytes())):08x}",
        edges=edges,
        stacked=(),
        value_column="",
        made_from={},
        exclusions=(),
        summaries_from=None,
    )


def _uncounted(step: BinsStep, missing: Mask, outside: Mask) -> list[Note]:
    findings = {
        "{count:#row} had no value of {of}, or no group, and went into no bin.": missing,
        "{count:#value} of {of} lay outside the bins {spec}.": outside,
    }
    return [
        Note("unbinned", Severity.WARNING, finding, {"count": count, "of": step.of, "spec": step.spec})
        for finding, rows in findings.items()
        if (count := int(rows.sum()))
    ]


def _edges(spec: str, values: Floats, quantity: Quantity) -> Floats:
    low, high = float(values.min()), float(values.max())
    if len(parts := re.split("[:,]", spec)) == 3:
        low, high, width = map(quantity.parse_value, parts)
        if not (low < high and width > 0):
            raise _bad(spec, "FROM must be below TO, and STEP above 0")
        count = (high - low) / width
    elif spec != "auto" and not (spec.isdecimal() and len(spec) < 12):
        raise _bad(spec, "give FROM:TO:STEP such as 0:20:1, a number of bins, or auto")
    elif low == high:
        raise InputError(
            f"Every value of {quantity.name} is {quantity.show(low)}, so there is one bin."
        ).for_want_of_rows()
    else:
        low, high, count = _automatic(values) if spec == "auto" else (low, high, int(spec))
    if not 2 - 1e-6 <= count <= MOST_BINS:
        raise _bad(spec, f"that makes {count:,.0f} bins; make from 2 to {MOST_BINS:,}")
    if abs(count - round(count)) > 1e-6:
        end = low + math.ceil(count) * (high - low) / count
        raise _bad(spec, f"the last bin would be narrower than the others; let them end at {end:.12g}")
    return np.linspace(low, high, round(count) + 1)


def _automatic(values: Floats) -> tuple[float, float, int]:
    """A round width near the lesser of Sturges's and of Freedman and Diaconis's.

    The bins start at the least value, since a first bin that the data only partly cover would bend a decay.
    """
    distinct = np.unique(values)
    low, span = float(distinct[0]), float(distinct[-1] - distinct[0])
    quartiles = np.percentile(values, [25, 75])
    widths = span / (math.log2(len(values)) + 1), 2 * (quartiles[1] - quartiles[0]) / len(values) ** (1 / 3)
    width = rung_near(max(min(filter(None, widths)), span / _MOST_AUTO_BINS))
    grain = float(np.diff(distinct).min())
    steps = (distinct - low) / grain
    if grain > width / 100 and np.allclose(steps, steps.round(), rtol=0, atol=1e-3):
        # Rounded readings: each bin gets as many of the possible ones, and they lie evenly about its centre.
        width, low, span = max(round(width / grain), 1) * grain, low - grain / 2, span + grain
    count = max(math.ceil(span / width - _ROUNDING), 2)
    return low, low + count * width, count


def _bad(spec: str, why: str) -> InputError:
    return InputError(f"{remedy('bins')} cannot be '{spec}': {why}.")
