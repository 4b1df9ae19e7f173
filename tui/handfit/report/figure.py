"""A figure for a paper: the fit with its bands above, the residuals below. matplotlib lives here."""

import io
import math
import sys
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.candidates import ranking_behind
from handfit.analysis.results.components import component_curves
from handfit.analysis.results.curve_family import CurveFamily, curve_family
from handfit.analysis.results.findings import own_curve
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.results.replicates import replicate_means
from handfit.analysis.results.uncertainty import assumed_bars, checks, flagged_rows
from handfit.analysis.results.unknowns import answer_places
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.errors import InputError
from handfit.fitting import Curve, GroupFit, bands
from handfit.plot.axis import BREAK_SHARE, ZERO_SHARE, Axis
from handfit.plot.residual_plot import extent_of
from handfit.plot.scales import group_names, groups_of, scene_axes
from handfit.text import inert
from handfit.workspace import Extras, Workspace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("svg", "png", "pdf")

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#56b4e9", "#8c6d31", "#555555")  # mostly Okabe and Ito's
_MARKERS = "o^sDvP"
_HAND, _TEST, _COMPONENT = "#cc79a7", "#d55e00", "#b8860b"
MANY = 5_000
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings and Python's warning filters are global
_CROWDED = 200  # rows, past which their error bars run together
_STYLE: dict[Any, Any] = {
    # Whatever the user's own settings, a dollar sign in a name is a dollar sign, and ticks are plain text.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """The two plots, and what has been drawn on them that the legend names."""

    top: "Axes"
    bottom: "Axes"
    x: Axis
    y: Axis
    legend: list[tuple[Any, str]] = field(default_factory=list)

    def name(self, drawn: Any, label: str) -> None:
        if label:
            self.legend.append((drawn, inert(label)))


def renderer(file_format: str) -> Callable[[Callable[["Figure"], None]], bytes]:
    """Refuses at once what cannot be written. What it returns saves the figure that a function draws."""
    if file_format not in FIGURE_FORMATS:
        raise InputError("A figure's name ends in .svg, .png or .pdf.")
    if find_spec("matplotlib") is None:
        raise InputError(
            f"Figures need matplotlib. Install it with: {sys.executable} -m pip install matplotlib"
        )

    def render(draw: Callable[["Figure"], None]) -> bytes:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with (
            _ONE_AT_A_TIME,
            rc_context(_STYLE),
            warnings.catch_warnings(record=True, action="always") as caught,
            np.errstate(all="ignore"),
        ):
            draw(figure := Figure(figsize=(6, 4.9), layout="constrained"))
            figure.savefig(picture := io.BytesIO(), format=file_format, dpi=300)
        if file_format != "svg" and any("missing from font" in str(each.message) for each in caught):
            raise InputError(
                "The figure's font lacks some of these characters. Write it as .svg, or reword its names."
            )
        return picture.getvalue()

    return render


def figure_maker(analysis: Analysis, file_format: str) -> Callable[[], bytes]:
    """Gathers the results now, and returns the slow part for any thread to run."""
    render = renderer(file_format)
    fit, rows, extras, space = analysis.best, analysis.rows, analysis.workspace.extras, plot_space(analysis)
    answers = answer_places(analysis) if space.mode == "plain" else []
    if family := curve_family(analysis, most=len(COLOURS)):
        space = family.space
    x_axis, y_axis = scene_axes(analysis, space)
    hand = own.when_final().curve if (own := own_curve(analysis)) else None
    best_name = f"best fit: {analysis.setup.model}" if ranking_behind(analysis) else "best fit"

    drawn = [(each, _bars(analysis, each)) for each in (rows.train, rows.test, rows.excluded) if each]
    checks(analysis)  # waits for them, where a screen would not
    flagged = flagged_rows(analysis) if fit.objective.learns_scale else None

    def draw(figure: "Figure") -> None:
        sheet = new_sheet(figure, x_axis, y_axis)
        top = sheet.top
        for subset, bars in drawn:
            _draw_rows(sheet, analysis, space, fit, subset, bars, family)
        if flagged:
            x, y = space.points(flagged[0], fit.curve)
            rings = top.plot(placed(x_axis, x), placed(y_axis, y), "o", color=_TEST, fillstyle="none")
            sheet.name(rings[0], flagged[1])
        if family:
            _draw_family(sheet, family, fit, hand)
        else:
            _draw_curves(sheet, space, fit, hand, best_name)
        if extras.mean_line:
            sheet.name(top.axhline(rows.train.sample.mean, color="grey", linestyle=":"), "mean")
        if answers:
            x, y = np.array(answers).T
            marks = top.plot(placed(x_axis, x), placed(y_axis, y), "k*", markersize=7, zorder=4)
            sheet.name(marks[0], "predicted")
        kind = extent_of(rows.train.thinned, fit.objective, fit.curve).kind
        dress(sheet, analysis.workspace, space, residual_kind=kind)
        if not fit.trusted:
            figure.suptitle(
                fill(inert(" ".join(each.text for each in fit.notes)), 100), color=_TEST, fontsize=8
            )

    return lambda: render(draw)


def new_sheet(figure: "Figure", x: Axis, y: Axis) -> Sheet:
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    return Sheet(top, bottom, x, y)


def axis_titles(extras: Extras, space: PlotSpace) -> tuple[str, str]:
    x, y = _with_unit(space.x, space.x_label), _with_unit(space.y, space.y_label)
    return inert(extras.x_title or x), inert(extras.y_title or y)


def _with_unit(quantity: Quantity | None, label: str) -> str:
    """body_mass_kg reads as 'body mass (kg)' in print."""
    if quantity and quantity.unit and label == quantity.name and "_" in label and not quantity.clock:
        return f"{label.rpartition('_')[0].replace('_', ' ')} ({quantity.unit})"
    return label


def placed(axis: Axis, values: Floats) -> Floats:
    """On a broken log axis, zero is drawn at a small positive number."""
    return np.where(values == 0, axis.at(ZERO_SHARE), values) if axis.has_zero else values


def _bars(analysis: Analysis, subset: Subset) -> Floats | None:
    """Bars that the noise model only implies would be a wall among many rows, and the band says as much."""
    is_wall = subset.sample.sigma is None and len(analysis.rows.train) > _CROWDED
    return None if is_wall else assumed_bars(analysis, subset)


def _draw_rows(
    sheet: Sheet,
    analysis: Analysis,
    space: PlotSpace,
    fit: GroupFit,
    subset: Subset,
    sigma: Floats | None,
    family: CurveFamily | None,
) -> None:
    rows, sample, bar = analysis.rows, subset.sample, analysis.workspace.extras.replicates
    x, y = space.points(subset, fit.curve)
    residuals = fit.objective.residuals(sample, fit.curve).standardised
    groups = groups_of(analysis, subset) if subset is rows.train else None
    as_means = subset is rows.train and bar != "off" and space.mode == "plain"
    label = "test rows" if subset is rows.test else "excluded" if subset is rows.excluded else ""
    if subset is rows.train and rows.test:
        label = "training rows"
    names = [label] if groups is None else group_names(analysis)
    if family and subset is rows.train:
        groups, names = family.members(subset), family.names
    many, x_sigma = len(subset) > MANY, sample.given.get("x_sigma")
    for index, name in enumerate(names):
        chosen = slice(None) if groups is None else np.fmin(groups, len(names) - 1) == index
        look = look_of(index, many)
        if len(subset) > _CROWDED and not many:
            look |= {"markersize": 2.2, "alpha": 0.55}
        if subset is rows.test:
            look |= (
                {"color": _TEST}
                if many
                else {"color": _TEST, "markerfacecolor": "none", "markeredgewidth": 1}
            )
        elif subset is rows.excluded:
            look |= {"color": "grey", "marker": "x", "markersize": 5, "markeredgewidth": 1}
        across, up, bars = (
            x[chosen],
            y[chosen],
            None if sigma is None or many else sigma[chosen],
        )
        sideways = None if x_sigma is None or many or as_means else x_sigma[chosen]
        if subset is not rows.excluded:  # the residual of an outlier would flatten all the others
            sheet.bottom.plot(placed(sheet.x, across), residuals[chosen], **look)
        if as_means and bar != "off" and len(across):
            means = replicate_means(across, up, None, bar)
            across, up, bars, look = means.x, means.y, means.bars, look_of(index, len(means.x) > MANY)
            name = ", ".join(filter(None, [name, f"mean ± {bar.upper()}"]))
        across, up = placed(sheet.x, across), placed(sheet.y, up)
        sheet.name(sheet.top.errorbar(across, up, bars, sideways, elinewidth=0.7, **look), name)


def look_of(index: int, many: bool) -> dict[str, Any]:
    look = {"linestyle": "", "color": COLOURS[index], "markeredgewidth": 0}
    if many:
        return {**look, "marker": ".", "markersize": 1, "alpha": 0.3, "rasterized": True, "zorder": 0.5}
    return {**look, "marker": _MARKERS[index], "markersize": 3.5, "alpha": 0.8, "zorder": 3}


def _tracing(sheet: Sheet) -> tuple[Floats, Floats, Callable[[Floats], Floats]]:
    """The x for a curve, its places, and a filter for its y. The y axis is held to the rows drawn so far."""
    shares = np.linspace(0, 1, 2_001)
    x, places = sheet.x.sample(shares), sheet.x.at(shares)
    limits = sheet.top.get_ylim()
    reach = limits[1] - limits[0]
    sheet.top.set_ylim(limits[0] - 0.03 * reach, limits[1] + 0.03 * reach)

    def near(values: Floats) -> Floats:
        """Blank far off the plot, so that the two sides of a pole are not joined."""
        return np.where(
            (values > limits[0] - reach) & (values < limits[1] + reach) & ~np.isnan(x), values, np.nan
        )

    return x, places, near


def _draw_family(sheet: Sheet, family: CurveFamily, fit: GroupFit, hand: Curve | None) -> None:
    top, (x, places, near) = sheet.top, _tracing(sheet)
    for space, colour in zip(family.spaces(), COLOURS, strict=False):
        if ends := bands(fit, space.variables(x)).ci95:
            top.fill_between(places, near(ends[0]), near(ends[1]), color=colour, alpha=0.15, linewidth=0)
        top.plot(places, near(space.line(fit.curve)(x)), color=colour, linewidth=1.1)
        if hand:
            top.plot(places, near(space.line(hand)(x)), "--", color=colour, linewidth=1.1)
    if fit.noise:
        sheet.name(top.fill_between([], [], [], color="grey", alpha=0.3, linewidth=0), "95% confidence")
    if hand:
        sheet.name(top.plot([], [], "--", color="grey", linewidth=1.1)[0], "by hand")


def _draw_curves(sheet: Sheet, space: PlotSpace, fit: GroupFit, hand: Curve | None, best_name: str) -> None:
    top, (x, places, near) = sheet.top, _tracing(sheet)
    if space.mode == "plain":
        band = bands(fit, space.variables(x))
        for ends, alpha, name in ((band.pi95, 0.08, "95% prediction"), (band.ci95, 0.22, "95% confidence")):
            if ends:
                area = top.fill_between(
                    places, near(ends[0]), near(ends[1]), color="k", alpha=alpha, linewidth=0
                )
                sheet.name(area, name)
    # Above the points, which would hide it where they are dense.
    best = top.plot(places, near(space.line(fit.curve)(x)), color="k", linewidth=1.2, zorder=3.5)
    sheet.name(best[0], best_name)
    for index, each in enumerate(component_curves(fit.model, fit.values) if space.mode == "plain" else ()):
        drawn = top.plot(places, near(space.line(each)(x)), color=_COMPONENT, linewidth=0.8, zorder=1.5)
        sheet.name(drawn[0], "" if index else "components")
    if hand and space.mode != "predicted":
        sheet.name(
            top.plot(places, near(space.line(hand)(x)), "--", color=_HAND, linewidth=1.2)[0], "by hand"
        )


def _stop_curves_at_break(plot: "Axes") -> None:
    """Run on past the break in a log y axis, a curve would seem to reach zero."""
    from matplotlib.transforms import Bbox, TransformedBbox

    above = TransformedBbox(Bbox.from_extents(0, BREAK_SHARE, 1, 1), plot.transAxes)
    for drawn in (*plot.collections, *(each for each in plot.lines if each.get_linestyle() != "None")):
        drawn.set_clip_box(above)


def dress(sheet: Sheet, workspace: Workspace, space: PlotSpace, *, residual_kind: str) -> None:
    """Scales, titles and the legend."""
    top, bottom, x, y = sheet.top, sheet.bottom, sheet.x, sheet.y
    bottom.axhline(0, color="black", linewidth=0.7)
    for axis, ruler, set_scale in ((x, bottom.xaxis, bottom.set_xscale), (y, top.yaxis, top.set_yscale)):
        if axis.log:
            set_scale("log")
        if axis.log or axis.levels or (axis.clock and axis.clock.is_date):
            ticks = axis.ticks(7)
            ruler.set_ticks(
                placed(axis, np.array([value for value, _ in ticks])), [inert(label) for _, label in ticks]
            )
            ruler.set_tick_params(which="minor", label1On=False)
        if axis.has_zero:
            ruler.set_ticks([each for each in ruler.get_minorticklocs() if each >= axis.low], minor=True)
    bottom.set_xlim(float(x.at(0)), x.high)
    if workspace.look.zoom_y or y.log:
        top.set_ylim(float(y.at(0)), y.high)
    breaks = [(top, BREAK_SHARE, 0.0), (bottom, BREAK_SHARE, 0.0)] if x.has_zero else []
    if y.has_zero:
        breaks.append((top, 0.0, BREAK_SHARE))
        _stop_curves_at_break(top)
    for plot, across, up in breaks:
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0}
        plot.text(across, up, "//", transform=plot.transAxes, ha="center", va="center", bbox=box)
    # Named outright, since matplotlib passes over an artist whose own label starts with an underscore.
    drawn, labels = zip(*sheet.legend, strict=True)
    columns = math.ceil(len(labels) / math.ceil(len(labels) / 4))  # at most four, in even rows
    top.figure.legend(
        drawn, labels, loc="outside lower center", ncols=columns, frameon=False, markerscale=1.3
    )
    x_title, y_title = axis_titles(workspace.extras, space)
    top.set(title=fill(inert(workspace.extras.title), 70), ylabel=fill(y_title, 42))
    bottom.set(xlabel=fill(x_title, 80), ylabel=f"{residual_kind}\nresidual".lstrip())
    top.figure.align_ylabels()
