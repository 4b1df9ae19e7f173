"""The options that change only the picture: that of the explorer, of --plot and of --figure."""

import re
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import plot_space
from handfit.errors import InputError
from handfit.model import parse_number
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.workspace import Workspace


def _apply_log(analysis: Analysis, given: Given, axis: str) -> Workspace:
    space = if_ready(lambda: plot_space(analysis))  # the explorer may have yet to ask for the columns
    if space and (getattr(space, f"{axis}_range")[1] <= 0 or (axis == "x" and space.levels)):
        raise InputError(f"{remedy(f'log_{axis}')} needs positive numbers, and {axis} has none.")
    return analysis.workspace.with_extras(**{f"log_{axis}": True})


def _apply_range(analysis: Analysis, given: Given, axis: str) -> Workspace:
    """An end that is left out is that of the data."""
    option, text = remedy(f"{axis}_range"), given.get(f"{axis}_range")
    ends = [end.strip() for end in re.split("," if "," in text else ":", text)]
    if len(ends) != 2 or not any(ends):
        raise InputError(f"{option} cannot be '{text}': give the two ends with a comma, as in 0,10.")
    space = plot_space(analysis)
    quantity = space.x if axis == "x" else space.y
    parse = quantity.parse_value if quantity else parse_number
    whole = getattr(space, f"{axis}_range")
    low, high = (parse(end) if end else default for end, default in zip(ends, whole, strict=True))
    if not low < high:
        raise InputError(f"{option} cannot be '{text}': its low end, {low:g}, is not below {high:g}.")
    if getattr(analysis.workspace.extras, f"log_{axis}") and (low < 0 or high <= 0) and ends[0]:
        raise InputError(f"{option} cannot be '{text}': a log axis has no place for negative numbers.")
    return analysis.workspace.with_look(**{f"zoom_{axis}": (low, high)})


def _read_range(analysis: Analysis, axis: str) -> str:
    zoom = getattr(analysis.workspace.look, f"zoom_{axis}")
    return ",".join(map(repr, zoom)) if zoom else ""


def _read_replicates(analysis: Analysis) -> str:
    bar = analysis.workspace.extras.replicates
    return "" if bar == "off" else bar


PICTURE_OPTIONS = (
    Option(
        "log_x",
        "",
        "Draw x on a log scale; the fit is the same.",
        details="Zero gets a place before a break in the axis.",
        apply=partial(_apply_log, axis="x"),
        read=lambda analysis: analysis.workspace.extras.log_x,
    ),
    Option(
        "log_y",
        "",
        "Likewise for y.",
        apply=partial(_apply_log, axis="y"),
        read=lambda analysis: analysis.workspace.extras.log_y,
    ),
    Option(
        "x_range",
        "0,10",
        "Draw only this range of x; every row is still fitted.",
        details="Either end may be left out.",
        apply=partial(_apply_range, axis="x"),
        read=partial(_read_range, axis="x"),
    ),
    Option(
        "y_range",
        "0,10",
        "Likewise for y.",
        apply=partial(_apply_range, axis="y"),
        read=partial(_read_range, axis="y"),
    ),
    Option(
        "replicates",
        "BAR",
        "Draw rows that share an x as their mean, with a bar: sd or sem.",
        choices=("sd", "sem"),
        apply=lambda analysis, given: analysis.workspace.with_extras(replicates=given.get("replicates")),
        read=_read_replicates,
    ),
)
