"""The answers: unknowns read off the curve, and predictions for the rows of a file."""

from pathlib import Path

from handfit.analysis.cache import if_ready
from handfit.analysis.results.predicted_rows import predicted_rows
from handfit.analysis.results.prediction import predictor
from handfit.app.commands.files import ask_for_file
from handfit.app.declarations import Hint, View
from handfit.app.state.session import Session
from handfit.app.views.report import draw_blocks
from handfit.app.widgets.scrolling import scrolling
from handfit.errors import InputError
from handfit.plot.canvas import Canvas
from handfit.remedies import remedy
from handfit.report.topics.answers import answer_sections
from handfit.report.writers.page import section_blocks

commands = scrolling()


def enter(session: Session) -> None:
    """Asking for this view is asking for the unknowns, where there are any."""
    analysis = session.analysis
    asked = session.workspace.with_setup(unknowns=True)
    if not analysis.setup.unknowns and any(
        len(each.unknowns) for each in analysis.of(asked).all_rows.values()
    ):
        predictor(analysis)
        session.change(asked.with_look(show_best=True))


def draw(session: Session, body: Canvas) -> None:
    analysis = session.analysis
    if not (blocks := list(section_blocks(answer_sections(analysis)))):
        whole = "group" if analysis.is_grouped else "table"
        raise InputError(
            "Rows that have a y and an empty x are unknowns, which are read off the curve here. "
            f"This {whole} has none. Press p to type values, or {remedy('predict_file')} to predict y for "
            "the rows of another file."
        )
    draw_blocks(session, body, blocks)


@commands.add(
    "predict_file",
    "Predict y for a file's rows",
    menu="fp",
    words="new data apply",
    value=lambda session: Path(session.workspace.extras.predict_file).name or "none",
    in_lessons=False,
)
def predict_file(session: Session) -> None:
    def take(name: str) -> None:
        workspace = session.workspace.with_extras(predict_file=str(Path(name).absolute()))
        predicted_rows(session.analysis.of(workspace))  # refuses a file that does not suit
        session.change(workspace)
        session.go_to("answers")

    ask_for_file(session, "Predict the rows of", take)


@commands.add("", "Forget the unknowns and the file", keys="delete backspace")
def forget(session: Session) -> None:
    session.change(session.workspace.with_setup(unknowns=False).with_extras(predict_file=""))
    session.go_to("fit")


def footer(session: Session) -> list[Hint]:
    group = [("next_group", "group")] if if_ready(lambda: session.analysis.is_grouped) else []
    return [("up down", "scroll"), *group, ("export", "export"), ("label", "names"), ("1", "fit")]


VIEW = View(
    name="answers",
    menu="mu",
    title="Answers",
    about="x for unknown samples",
    words="unknowns standard curve calibration concentration",
    draw=draw,
    footer=footer,
    commands=commands,
    enter=enter,
)
