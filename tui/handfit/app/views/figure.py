"""The figure as characters, for someone who cannot open the file; and the choice of its parts."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import settled
from handfit.analysis.results.hidden_states import hidden_states
from handfit.app.commands.exporting import export_figure
from handfit.app.commands.files import ask_for_file
from handfit.app.commands.grouping import require_groups
from handfit.app.declarations import Commands, Hint, View
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.app.views.fit import has_residuals
from handfit.errors import InputError
from handfit.options.picture import parse_size, size_text, style_path
from handfit.plot.canvas import Canvas, CanvasShape
from handfit.plot.multiples import draw_multiples, layout_for
from handfit.plot.panel import TooSmall
from handfit.plot.scene import draw_over_residuals
from handfit.plot.sheet import has_panels, sheet_of
from handfit.plot.traces import obstacle_to, shows
from handfit.remedies import remedy
from handfit.report.figure import check_figure
from handfit.text import listing
from handfit.workspace import PicturePart

commands = Commands()

_PARTS: tuple[tuple[PicturePart, str, str], ...] = (
    ("residuals", "r", "Residuals under the plot"),
    ("band", "b", "Band: 95% for the curve"),
    ("prediction", "n", "Band: 95% for a new reading"),
    ("estimates", "e", "Estimates on the plot"),
    ("equation", "q", "Equation on the plot"),
    ("legend", "l", "Legend"),
    ("filtered", "f", "Rows outside the filter, in grey"),
    ("identity", "i", "Line of identity, y = x"),
    ("parts", "c", "Components of a sum"),
    ("states", "u", "States that are not measured"),
)
_OF_THE_BEST_FIT = ("band", "prediction", "estimates", "equation")
_SIZES = {
    "85x60mm": "one column",
    "85x85mm": "one column, square",
    "180x90mm": "two columns",
    "240x135mm": "a slide",
}


def draw(session: Session, body: Canvas) -> None:
    analysis = settled(session.analysis)[0]
    sheet = sheet_of(analysis)
    if sheet.has_panels:
        body.paste(_panels(analysis, body.shape))
        return
    with suppress(TooSmall):
        draw_over_residuals(body, sheet.pictures[""], sheet.residuals.get(""), analysis.cache)


@cached("drawing", "all_fits_key", "workspace", keep=1)
def _panels(analysis: Analysis, shape: CanvasShape) -> Work[Canvas]:
    canvas, sheet = Canvas.blank(*shape), sheet_of(analysis)
    layout = layout_for(list(sheet.pictures), canvas.width, canvas.height).scrolled_to(0, canvas.height)
    draw_multiples(canvas, layout, sheet.pictures, sheet.doubts, analysis.detached().cache)
    return done(canvas)


def status(session: Session) -> str:
    sheet = sheet_of(settled(session.analysis)[0])
    title = f"'{sheet.extras.title}'" if sheet.extras.title else "The figure"
    parts = f"has {listing(sheet.parts, 9)}" if sheet.parts else "has only rows and curves"
    size = f", at {size_text(sheet.extras.size)}" if sheet.extras.size else ""
    return f"{title} {parts}{size}."


def _is_in_sight(session: Session, part: PicturePart) -> bool:
    if session.workspace.look.view == "figure":
        return shows(session.analysis, part, "figure")
    return has_residuals(session) if part == "residuals" else shows(session.analysis, part, "screen")


def _setting(session: Session, part: PicturePart) -> str:
    extras = session.workspace.extras
    if part in extras.show or part in extras.hide:
        return "on" if part in extras.show else "off"
    if not shows(session.analysis, part, "figure"):
        return "off"
    return "on by default" if _is_in_sight(session, part) else "only in figures, by default"


def _toggle(session: Session, part: PicturePart) -> None:
    wanted = not _is_in_sight(session, part)
    workspace = session.workspace.with_parts(part, shown=wanted)
    session.change(workspace.with_look(show_best=True) if wanted and part in _OF_THE_BEST_FIT else workspace)
    if workspace.look.view != "figure":
        state = "Shown" if wanted else "Hidden"
        session.say(f"{state} in view 1 and in figures. {remedy('view_figure')} previews the figure.")


def _require_something_to_show(session: Session, part: PicturePart) -> None:
    if part in session.workspace.extras.show:
        return
    if obstacle := obstacle_to(session.analysis, part):
        raise InputError(obstacle)
    if part == "parts" and not session.analysis.model.components:
        raise InputError("This model is not a sum. One such as 2*gaussian + line is.")
    if part == "states" and not hidden_states(session.analysis.model):
        raise InputError("This model has none. Only differential equations do.")


for _part, _letter, _title in _PARTS:
    commands.add(
        f"show_{_part}",
        _title,
        menu=f"p{_letter}",
        words="show hide remove figure",
        value=partial(_setting, part=_part),
        needs=partial(_require_something_to_show, part=_part),
    )(partial(_toggle, part=_part))


@commands.add(
    "panels",
    "A panel for each group",
    menu="pg",
    words="overlay facets figure together",
    value=lambda session: "on" if has_panels(session.analysis) else "off",
    needs=require_groups,
)
def toggle_panels(session: Session) -> None:
    wanted = not has_panels(session.analysis)
    session.change(session.workspace.with_extras(panels=wanted, overlay=not wanted))
    session.go_to("figure")


@commands.add(
    "size",
    "Size of a figure",
    menu="ps",
    words="width height millimetres inches column journal",
    value=lambda session: size_text(session.workspace.extras.size) or "one column by default",
)
def choose_size(session: Session) -> None:
    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(size=parse_size(text) if text else None))
        session.go_to("figure")

    choices = [Choice("", "85 mm wide, and as high as it needs", label="the default")]
    choices += [Choice(size, about) for size, about in _SIZES.items()]
    hint = "Choose one, or type a width and a height in mm, cm or in."
    session.prompt = Prompt("Size of a figure", submit, choices=choices, hint=hint)


@commands.add(
    "style",
    "Style sheet for a figure",
    menu="py",
    words="matplotlib mplstyle font",
    value=lambda session: Path(session.workspace.extras.style).name or "none",
    in_lessons=False,
)
def choose_style(session: Session) -> None:
    def take(name: str) -> None:
        workspace = session.workspace.with_extras(style=style_path(name))
        check_figure(session.analysis.of(workspace))
        session.change(workspace)
        session.say(f"Figures now have the style of {name}. {remedy('style')} again drops it.")

    if session.workspace.extras.style:
        session.change(session.workspace.with_extras(style=""))
        session.say("Figures have their usual style again.")
    else:
        ask_for_file(session, "A matplotlib style sheet", take)


commands.add("", "Write the figure to a file", keys="enter", in_lessons=False)(export_figure)


def footer(session: Session) -> list[Hint]:
    return [
        ("enter", "export"),
        *([("panels", "panels")] if session.analysis.is_grouped else []),
        ("size", "size"),
        ("show_estimates", "estimates"),
        ("1", "fit"),
        ("undo", "undo"),
    ]


VIEW = View(
    name="figure",
    menu="pp",
    title="Figure",
    about="a preview of what is exported",
    words="look see paper",
    draw=draw,
    footer=footer,
    commands=commands,
    status=status,
)
