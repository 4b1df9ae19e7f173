"""matplotlib's settings for a journal, and a figure that keeps them to itself."""

import base64
import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from handfit.errors import InputError
from handfit.progress import Progress
from handfit.workspace import Range

MILLIMETRES = 25.4  # to an inch
COLUMN, PAGE = 85.0, 180.0  # the usual widths in a journal, in millimetres

Settings = dict[Any, Any]

_ONE_AT_A_TIME = threading.RLock()  # matplotlib's settings and Python's warning filters are global
_JOURNAL: Settings = {
    # Okabe and Ito's colours, which colour-blind readers can tell apart, with dark and light in turn.
    "axes.prop_cycle": cycler(
        color=["#0072b2", "#e69f00", "#000000", "#56b4e9", "#009e73", "#cc79a7", "#d55e00", "#999999"]
    ),
    "image.cmap": "viridis",
    "font.size": 8,
    "axes.titlesize": "medium",
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
    "legend.fontsize": "small",
    "legend.frameon": False,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.borderpad": 0.2,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.8,
    "axes.linewidth": 0.6,
    **{
        f"{axis}tick.major.{name}": value
        for axis in "xy"
        for name, value in (("width", 0.6), ("size", 2.5), ("pad", 2))
    },
    **{f"{axis}tick.minor.{name}": value for axis in "xy" for name, value in (("width", 0.4), ("size", 1.5))},
    "axes.spines.top": False,
    "axes.spines.right": False,
    "savefig.dpi": 600,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
# Whatever a style says, a dollar sign in a name is a dollar sign, and a figure has the size that it states.
_ALWAYS: Settings = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "svg.hashsalt": "handfit",  # so that the same figure is the same file
}


def read_style(path: str) -> Settings:
    try:
        # matplotlib would only log such a line, and go on without it.
        for number, line in enumerate(Path(path).read_text("utf-8").splitlines(), 1):
            if (setting := line.partition("#")[0].strip()) and ":" not in setting:
                raise ValueError(f"line {number} is not like 'font.size: 7'.")
        found = matplotlib.rc_params_from_file(Path(path), fail_on_error=True, use_default_template=False)
    except OSError as error:
        raise InputError(f"The style sheet {path} cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is not a matplotlib style sheet: {error}") from None
    if not found:
        raise InputError(f"{path} holds no setting of matplotlib's, such as 'font.size: 7'.")
    return {name: value for name, value in found.items() if not name.startswith(("backend", "interactive"))}


class JournalFigure(Figure):
    """matplotlib reads some settings only as it saves, such as whether text stays text."""

    own_settings: Settings
    style_sheet: Settings

    @classmethod
    @contextmanager
    def being_drawn(cls, style: str) -> Iterator["JournalFigure"]:
        style_sheet = read_style(style) if style else {}
        with _settled(settings := {**_JOURNAL, **style_sheet, **_ALWAYS}):
            figure = cls()
            figure.own_settings, figure.style_sheet = settings, style_sheet
            yield figure

    @property
    def millimetres(self) -> Range:
        return self.get_figwidth() * MILLIMETRES, self.get_figheight() * MILLIMETRES

    def resize(self, width: float, height: float) -> None:
        self.set_size_inches(width / MILLIMETRES, height / MILLIMETRES)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _ONE_AT_A_TIME, matplotlib.rc_context(self.own_settings):
            super().savefig(*args, **kwargs)

    def as_bytes(self, file_format: str, progress: Progress) -> bytes:
        for index, plot in enumerate(self.axes):
            plot.add_artist(_Milestone(progress, index / len(self.axes)))
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
        with _settled(self.own_settings) as caught:
            self.savefig(content := io.BytesIO(), format=file_format, metadata=undated)
            if file_format == "svg":
                return _with_font(content.getvalue().decode()).encode()
        if any("missing from font" in str(each.message) for each in caught):
            raise InputError(
                "The figure's font lacks some of these characters. Write it as .svg, or reword its names."
            )
        return content.getvalue()


class _Milestone(Artist):
    """Draws nothing, but tells how far the drawing has come."""

    def __init__(self, progress: Progress, share: float) -> None:
        super().__init__()
        self._progress, self._share = progress, share
        self.set_in_layout(False)

    def draw(self, renderer: object) -> None:
        self._progress(self._share)


@contextmanager
def _settled(settings: Settings) -> Iterator[list[warnings.WarningMessage]]:
    with (
        _ONE_AT_A_TIME,
        matplotlib.rc_context(settings),
        warnings.catch_warnings(record=True, action="always") as caught,
        np.errstate(all="ignore"),
    ):
        yield caught


def _with_font(svg: str) -> str:
    """Text stays text, so a reader without the font gets the glyphs that it needs from the file."""
    from fontTools import subset  # matplotlib's own dependency
    from fontTools.ttLib import TTFont

    logging.getLogger("fontTools.subset").setLevel(logging.ERROR)
    path = font_manager.findfont(font_manager.FontProperties())
    font = TTFont(path, fontNumber=0, recalcTimestamp=False)
    subsetter = subset.Subsetter(subset.Options(hinting=False))
    subsetter.populate(text=unescape(svg))
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(content := io.BytesIO())
    source = f"url(data:font/woff;base64,{base64.b64encode(content.getvalue()).decode()})"
    face = f"@font-face{{font-family:'{font_manager.get_font(path).family_name}';src:{source}}}"
    return svg.replace("</style>", f"{face}</style>", 1)
