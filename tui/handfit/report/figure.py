"""A figure for a paper: the fit with its bands above, the residuals below. matplotlib lives here."""

import io
import sys
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import has_hand
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.rows.subset import Subset
from handfit.errors import InputError
from handfit.fitting import Curve, Fit, bands
from handfit.plot.axis import Axis
from handfit.plot.scene import group_legend, groups_of, scene_axes
from handfit.text import inert

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_FORMATS = ("svg", "png", "pdf")

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#555555")  # Okabe and Ito's, and a grey
_MARKERS = "o^sDvP"
_MANY = 5_000
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar sign in a column's name is a dollar sign
    "text.usetex": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def figure_maker(analysis: Analysis, file_format: str) -> Callable[[], bytes]:
    """Gathers the results now, and returns the slow part for any thread to run."""
    if file_format not in FIGURE_FORMATS:
        raise InputError("A figure's name ends in .svg, .png or .pdf.")
    if find_spec("matplotlib") is None:
        raise InputError(
            f"Figures need matplotlib. Install it with: {sys.executable} -m pip install matplotlib"
        )
    fit, rows, extras, space = analysis.best, analysis.rows, analysis.workspace.extras, plot_space(analysis)
    x_axis, y_axis = scene_axes(analysis, space)
    hand_model = HandModel(analysis)
    hand = hand_model.when_final().curve if has_hand(analysis) and not hand_model.is_best else None
    names = [name for _, name, _ in group_legend(analysis)]
    zoomed = analysis.workspace.look.zoom_y is not None

    def make() -> bytes:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with (
            rc_context(_STYLE),
            warnings.catch_warnings(record=True, action="always") as caught,
            np.errstate(all="ignore"),
        ):
            figure = Figure(figsize=(6, 4.9), layout="constrained")
            top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
            _points(
                top,
                bottom,
                analysis,
                space,
                fit,
                rows.train,
                names,
                "training rows" if rows.test else "",
            )
            if rows.test:
                _points(top, bottom, analysis, space, fit, rows.test, [], "test rows")
            _curves(top, space, x_axis, fit, hand)
            _dress(top, bottom, x_axis, y_axis, zoomed)
            top.set(
                title=fill(inert(extras.title), 70),
                ylabel=fill(inert(extras.y_title or _with_unit(space, 1)), 42),
            )
            bottom.set(xlabel=fill(inert(extras.x_title or _with_unit(space, 0)), 80), ylabel="residual")
            figure.align_ylabels()
            figure.savefig(picture := io.BytesIO(), format=file_format, dpi=300)
        if file_format != "svg" and any("missing from font" in str(each.message) for each in caught):
            raise InputError(
                "The figure's font lacks some of these characters. Write it as .svg, or reword its names."
            )
        return picture.getvalue()

    return make


def _with_unit(space: PlotSpace, which: int) -> str:
    """body_mass_kg reads as 'body mass (kg)' in print."""
    quantity, label = ((space.x, space.x_label), (space.y, space.y_label))[which]
    if quantity and quantity.unit and label == quantity.name and "_" in label and not quantity.clock:
        return f"{label.rpartition('_')[0].replace('_', ' ')} ({quantity.unit})"
    return label


def _points(
    top: "Axes",
    bottom: "Axes",
    analysis: Analysis,
    space: PlotSpace,
    fit: Fit,
    subset: Subset,
    names: list[str],
    label: str,
) -> None:
    sample, is_test = subset.sample, subset is analysis.rows.test
    x, y = space.points(subset, fit.curve)
    residuals = fit.objective.residuals(sample, fit.curve).raw
    groups = groups_of(analysis, subset) if names else None
    many = len(subset) > _MANY
    for index, name in enumerate(names if groups is not None else [label]):
        chosen = slice(None) if groups is None else np.fmin(groups, len(names) - 1) == index
        colour = "#d55e00" if is_test else _COLOURS[index]
        look: dict[str, Any] = {"marker": "." if many else _MARKERS[index], "linestyle": "", "color": colour}
        look |= {
            "markersize": 1 if many else 3.5,
            "alpha": 0.3 if many else 0.8,
            "rasterized": many,
            "zorder": 0.5 if many else 3,
        }
        look |= {"markerfacecolor": "none"} if is_test and not many else {"markeredgewidth": 0}
        bars = None if sample.sigma is None or many else sample.sigma[chosen]
        top.errorbar(x[chosen], y[chosen], bars, label=inert(name), elinewidth=0.7, **look)
        bottom.errorbar(x[chosen], residuals[chosen], bars, elinewidth=0.7, **look)


def _curves(top: "Axes", space: PlotSpace, axis: Axis, fit: Fit, hand: Curve | None) -> None:
    x = axis.at(np.linspace(0, 1, 2_001))
    limits = top.get_ylim()
    reach = limits[1] - limits[0]

    def near(values: np.ndarray) -> np.ndarray:
        """Blank far off the plot, so that the two sides of a pole are not joined."""
        return np.where((values > limits[0] - reach) & (values < limits[1] + reach), values, np.nan)

    if space.mode == "plain":
        band = bands(fit, space.variables(x))
        for ends, alpha, name in ((band.pi95, 0.08, "95% prediction"), (band.ci95, 0.22, "95% confidence")):
            if ends:
                top.fill_between(
                    x, near(ends[0]), near(ends[1]), color="black", alpha=alpha, linewidth=0, label=name
                )
    top.plot(x, near(space.line(fit.curve)(x)), color="black", linewidth=1.2, label="best fit")
    if hand and space.mode != "predicted":
        top.plot(x, near(space.line(hand)(x)), "--", color="#cc79a7", linewidth=1.2, label="by hand")
    top.set_ylim(limits[0] - 0.03 * reach, limits[1] + 0.03 * reach)


def _dress(top: "Axes", bottom: "Axes", x: Axis, y: Axis, zoomed: bool) -> None:
    bottom.axhline(0, color="black", linewidth=0.7)
    for axis, ruler, set_scale in ((x, bottom.xaxis, bottom.set_xscale), (y, top.yaxis, top.set_yscale)):
        if axis.log:
            set_scale("log")
        if axis.log or axis.levels or (axis.clock and axis.clock.is_date):
            ticks = axis.ticks(7)
            ruler.set_ticks([value for value, _ in ticks], [inert(label) for _, label in ticks])
            ruler.set_tick_params(which="minor", label1On=False)
    bottom.set_xlim(x.low, x.high)
    if zoomed or y.log:
        top.set_ylim(y.low, y.high)
    top.figure.legend(
        *top.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False, markerscale=1.3
    )
