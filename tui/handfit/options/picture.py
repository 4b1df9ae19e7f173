"""The options that change only the picture: that of the explorer, of --plot and of --figure."""

import re
from functools import partial
from pathlib import Path
from typing import get_args

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.listing import colour_column
from handfit.errors import InputError
from handfit.model import parse_number
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.text import closest, listing
from handfit.workspace import PicturePart, Range, Workspace

PARTS: tuple[PicturePart, ...] = get_args(PicturePart)
_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "in": 25.4}
_UNIT, _LENGTH = "mm|cm|in(?:ch|ches)?", r"\d+\.?\d*|\.\d+"
_SIZE = re.compile(
    rf"(?P<width>{_LENGTH}) *(?P<first_unit>{_UNIT})? *[x×*,] *(?P<height>{_LENGTH}) *(?P<unit>{_UNIT})?"
)
_SMALLEST, _LARGEST = 30, 600  # millimetres


def _apply_log(analysis: Analysis, given: Given, axis: str) -> Workspace:
    space = if_ready(lambda: plot_space(analysis))  # the explorer may have yet to ask for the columns
    if space and (getattr(space, f"{axis}_range")[1] <= 0 or (axis == "x" and space.levels)):
        raise InputError(f"{remedy(f'log_{axis}')} needs positive numbers, and {axis} has none.")
    workspace = analysis.workspace.with_extras(**{f"log_{axis}": True})
    return workspace.with_extras(linear_x=False) if axis == "x" else workspace


def _apply_range(analysis: Analysis, given: Given, axis: str) -> Workspace:
    """An end that is left out is that of the data."""
    from handfit.plot.scales import is_log_x  # late, so that a plain report does not wait for what draws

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
    is_log = is_log_x(analysis) if axis == "x" else analysis.workspace.extras.log_y
    if is_log and (low < 0 or high <= 0) and ends[0]:
        raise InputError(f"{option} cannot be '{text}': a log axis has no place for negative numbers.")
    return analysis.workspace.with_look(**{f"zoom_{axis}": (low, high)})


def _apply_parts(analysis: Analysis, given: Given) -> Workspace:
    shown, hidden = (_parse_parts(given.get(name)) for name in ("show", "hide"))
    if both := sorted(set(shown) & set(hidden)):
        raise InputError(f"{listing(both)} cannot be both shown and hidden. Name each part once.")
    for part in shown:  # the explorer may have yet to ask for the columns
        if obstacle := if_ready(partial(_obstacle_to, analysis, part)):
            raise InputError(f"{remedy('show', part)} has nothing to draw. {obstacle}")
    return analysis.workspace.with_parts(*shown, shown=True).with_parts(*hidden, shown=False)


def _read_shown(analysis: Analysis) -> str:
    return ",".join(part for part in analysis.workspace.extras.show if not _obstacle_to(analysis, part))


def _obstacle_to(analysis: Analysis, part: PicturePart) -> str:
    from handfit.plot.traces import obstacle_to

    return obstacle_to(analysis, part)


def _parse_parts(text: str) -> list[PicturePart]:
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in PARTS:
            guess = f"Did you mean {near}? " if (near := closest(name, PARTS)) else ""
            raise InputError(f"A picture has no part '{name}'. {guess}The parts are {listing(PARTS, 20)}.")
    return [part for part in PARTS if part in names]


def parse_size(text: str) -> Range:
    """A width and a height in millimetres."""
    found = _SIZE.fullmatch(text.strip().lower())
    if not found or not found["unit"]:
        raise InputError(f"'{text}' is not a size. Give a width, a height and a unit: 85x60mm, or 3.5x2.5in.")
    width = float(found["width"]) * _MILLIMETRES[(found["first_unit"] or found["unit"])[:2]]
    height = float(found["height"]) * _MILLIMETRES[found["unit"][:2]]
    if not all(_SMALLEST <= each <= _LARGEST for each in (width, height)):
        raise InputError(f"Each side of a figure is from {_SMALLEST} to {_LARGEST} mm, and {text} is not.")
    return round(width, 6), round(height, 6)


def size_text(size: Range | None) -> str:
    return f"{size[0]:.9g}x{size[1]:.9g}mm" if size else ""


def style_path(text: str) -> str:
    path = Path(text).expanduser()
    if not path.is_file():
        raise InputError(f"There is no style sheet {text}. Give the path of a .mplstyle file.")
    return str(path.resolve())


def _apply_layout(analysis: Analysis, given: Given) -> Workspace:
    return analysis.workspace.with_extras(panels="panels" in given, overlay="overlay" in given)


def _apply_marking(analysis: Analysis, given: Given) -> Workspace:
    workspace, table = analysis.workspace, analysis.table
    if label := given.get("label"):
        workspace = workspace.with_extras(label=table.column(label).name)
    if colour := given.get("colour"):
        workspace = workspace.with_extras(colour=colour_column(table, colour).name)
    return workspace


_marking = partial(Option, takes="column", apply=_apply_marking)
_parts = partial(Option, repeats=True, examples=lambda: PARTS, parse=_parse_parts, apply=_apply_parts)
_layout = partial(Option, apply=_apply_layout)

PICTURE_OPTIONS = (
    _marking(
        "label",
        "COL",
        "Names the points.",
        "extras.label",
        details="Else the first text column with distinct values does, or the row number.",
    ),
    _marking(
        "colour", "COL", "Colours and marks the points by a text column.", "extras.colour", aliases=("color",)
    ),
    Option(
        "log_x",
        "",
        "Draw x on a log scale; the fit is the same.",
        "extras.log_x",
        details="Zero gets a place before a break in the axis.",
        excludes="linear_x",
        apply=partial(_apply_log, axis="x"),
    ),
    Option("log_y", "", "Likewise for y.", "extras.log_y", apply=partial(_apply_log, axis="y")),
    Option(
        "linear_x",
        "",
        "Keep x linear for a dose-response curve.",
        "extras.linear_x",
        apply=lambda analysis, _: analysis.workspace.with_extras(linear_x=True, log_x=False),
    ),
    Option(
        "x_range",
        "0,10",
        "Draw only this range of x; every row is still fitted.",
        "look.zoom_x",
        details="Either end may be left out.",
        apply=partial(_apply_range, axis="x"),
    ),
    Option("y_range", "0,10", "Likewise for y.", "look.zoom_y", apply=partial(_apply_range, axis="y")),
    Option(
        "replicates",
        "BAR",
        "Draw rows that share an x as their mean, with a bar: sd or sem.",
        "extras.replicates",
        choices=("sd", "sem"),
    ),
    _parts("show", "PARTS", f"Add parts to the picture: {', '.join(PARTS)}.", read=_read_shown),
    _parts(
        "hide", "PARTS", "Leave parts out.", read=lambda analysis: ",".join(analysis.workspace.extras.hide)
    ),
    _layout("panels", "", "Give each group its own panel, however few.", "extras.panels", excludes="overlay"),
    _layout("overlay", "", "Draw all groups on one plot, however many.", "extras.overlay"),
    Option("title", "TEXT", "A figure's title.", "extras.title"),
    Option("x_title", "TEXT", "The title of its x axis.", "extras.x_title"),
    Option("y_title", "TEXT", "Likewise for y.", "extras.y_title"),
    Option(
        "size",
        "85x60mm",
        "A figure's size, in mm, cm or in; its text keeps its size in points.",
        "extras.size",
        parse=parse_size,
        read=lambda analysis: size_text(analysis.workspace.extras.size),
    ),
    Option(
        "style",
        "FILE",
        "A matplotlib style sheet for a figure.",
        "extras.style",
        takes="file",
        parse=style_path,
    ),
)
