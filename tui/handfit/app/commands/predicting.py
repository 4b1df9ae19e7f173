"""y from x, and x from a reading of y."""

import re
from collections.abc import Iterator

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity, split_values
from handfit.analysis.results.prediction import predict, predictor, reading_quantity, solutions
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.report.sentences import prediction_in_words, solutions_in_words

commands = Commands()

_MOST_IN_WORDS = 2


@commands.add(
    "predict",
    "Predict y from x, or x from y",
    keys="p",
    menu="mp",
    words="interpolate extrapolate forecast invert inverse calibrate reading evaluate",
    remedy="invert",
)
def ask_prediction(session: Session) -> None:
    x, y, extras = (
        predictor(session.analysis)[1],
        reading_quantity(session.analysis),
        session.workspace.extras,
    )

    def parsed(text: str) -> tuple[list[float], list[float]]:
        """Each value is an x, until y= says that those from there on are readings."""
        asked: dict[str, list[float]] = {"x": [], "y": []}
        axis = "x"
        for item in split_values(session.analysis.original, text):
            if named := re.match(rf"(x|{re.escape(x.name)})\s*=|(y|{re.escape(y.name)})\s*=?", item):
                axis, item = "x" if named[1] else "y", item[named.end() :].strip()
            asked[axis].append((x if axis == "x" else y).parse_value(item))
        return asked["x"], asked["y"]

    def preview(text: str) -> str:
        if re.fullmatch(r"[xy]\s*=?", text):
            return ""
        answers = list(_answers(session.analysis, *parsed(text)))
        return (
            "\n".join(answers)
            if len(answers) <= _MOST_IN_WORDS
            else f"Enter lists the {len(answers)} answers."
        )

    def submit(text: str) -> None:
        xs, readings = parsed(text)
        answers = list(_answers(session.analysis, xs, readings))
        workspace = session.workspace.with_extras(predict=tuple(xs), invert=tuple(readings))
        session.change(workspace.with_look(show_best=True) if text else workspace)
        if len(answers) <= _MOST_IN_WORDS:
            session.say("\n".join(answers))
        else:
            choices = list(map(Choice, answers))  # they scroll, and the chosen one is shown whole
            session.prompt = Prompt(
                "Predictions; view 5 has them too", lambda _: None, choices=choices, preview=str
            )

    text = ", ".join(
        [*(_typed(x, each) for each in extras.predict), *(f"y={_typed(y, each)}" for each in extras.invert)]
    )
    hint = f"Type a value of {x.name} to get {y.name}, or y= and a reading to get {x.name}."
    hint += " Separate several with commas."
    session.prompt = Prompt("Predict", submit, text=text, hint=hint, preview=preview)


def _typed(quantity: Quantity, value: float) -> str:
    return quantity.clock.format(value) if quantity.clock else f"{value:.12g}"


def _answers(analysis: Analysis, xs: list[float], readings: list[float]) -> Iterator[str]:
    yield from (prediction_in_words(analysis, predict(analysis, x)) for x in xs)
    yield from (solutions_in_words(analysis, solutions(analysis, reading)) for reading in readings)
