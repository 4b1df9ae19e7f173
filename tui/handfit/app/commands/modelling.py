"""Choosing a model, changing a polynomial's degree, and keeping a model under a name."""

from dataclasses import replace
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.compare import polynomial
from handfit.analysis.conditions import spelt_out
from handfit.analysis.quantities import schema_of
from handfit.analysis.yours import Yours, starts_at_best
from handfit.app.command import Group
from handfit.app.commands.choosing import ask_for_missing_column
from handfit.app.pane import your_figures
from handfit.app.prompt import Choice, Prompt
from handfit.app.session import Session
from handfit.errors import InputError
from handfit.model import MAX_DEGREE, PRESETS, Model, parse_model
from handfit.report.sentences import names_in
from handfit.text import inert
from handfit.workspace import Hand, Kept, Workspace

commands = Group("Models, splits and predictions")

_MOST_KEPT = 26  # one letter each


@commands.add("m", "Choose a model, or type a formula")
def choose_model(session: Session) -> None:
    if not session.table.columns:
        raise InputError("No table is open. Press o to open one.")
    now = session.workspace.problem.model

    def preview(text: str) -> str:
        workspace, model = _with_model(session, text)
        candidate = session.analysis.of(workspace)
        about = f": {PRESETS[text].about}" if text in PRESETS else ""
        return f"{model.text}{about}\n{if_ready(lambda: names_in(candidate)) or _names(model)}"

    def submit(text: str) -> None:
        session.propose(_with_model(session, text)[0])
        ask_for_missing_column(session)

    choices = [
        Choice(name, each.formula, fill=each.formula.removeprefix("y = ")) for name, each in PRESETS.items()
    ]
    hint = "Type a formula such as a*exp(-x/tau) + c, or the name of a preset."
    session.ask(
        Prompt(
            "Model: a preset, or your own formula",
            submit,
            choices,
            "" if now in PRESETS else now,
            hint,
            preview,
            now,
        )
    )


def _names(model: Model) -> str:
    return f"Columns: {', '.join(model.variables)}. Parameters: {', '.join(model.parameters) or 'none'}."


def _with_model(session: Session, text: str) -> tuple[Workspace, Model]:
    """A preset starts afresh. An edited formula keeps the values and states of the names that it shares."""
    workspace, before = session.workspace, if_ready(lambda: session.analysis.binding)
    model = parse_model(text, schema_of(session.analysis.table))
    if text == workspace.problem.model:
        return workspace, model
    shared = () if model.preset or model.initial else model.parameters
    old = workspace.hand
    values = tuple(pair for pair in old.values if pair[0] in shared)
    hand = Hand(
        values,
        tuple(name for name in old.auto if name in shared),
        old.pivot_at_axis,
        old.seen_test and bool(values),
    )
    fixed = {name: value for name, value in workspace.problem.fixed if name in shared}
    workspace = (
        replace(workspace, hand=hand).with_fixed(fixed).with_problem(model=text, start=(), steer=False)
    )
    if before:  # the columns on screen stay, even if only the old formula named them
        workspace = workspace.with_problem(
            **{axis: each.name for axis, each in before.chosen.items() if axis not in before.inputs}
        )
    after = if_ready(lambda: session.analysis.of(workspace).binding)
    if before:
        workspace = replace(
            workspace, problem=spelt_out(workspace.problem, before.chosen, after.chosen if after else {})
        )
    if not (
        before
        and after
        and after.x_key
        and (before.x, before.response.name) == (after.x, after.response.name)
    ):
        workspace = workspace.with_extras(predict=(), invert=()).with_look(zoom_x=None, zoom_y=None)
    return workspace.with_look(steps=(), selected="", predictor="", show_best=starts_at_best(model)), model


def _change_degree(session: Session, by: int) -> None:
    binding = session.analysis.binding
    if (
        binding.model.degree is None
        or binding.model.text_variables
        or binding.response is not binding.inputs[binding.model.response.variables[0]]
    ):
        raise InputError("[ and ] change the degree of a polynomial. Press m and choose line first.")
    degree = binding.model.degree + by
    if not 0 <= degree <= MAX_DEGREE:
        raise InputError(f"A polynomial's degree runs from 0 to {MAX_DEGREE}.")
    workspace = _with_model(session, polynomial(degree))[0].with_look(show_best=True)
    if degree == 1:  # on the way between other degrees, a line is wanted at its best too
        workspace = workspace.with_hand(auto=session.analysis.of(workspace).model.parameters)
    session.propose(workspace)
    if workspace.look.view != "split":
        session.say(f"Degree {degree}. View 4 shows whether it also does better on unseen rows.")


commands.family(
    "Lower or raise the degree of a polynomial",
    ("[", "Lower the polynomial's degree", partial(_change_degree, by=-1)),
    ("]", "Raise the polynomial's degree", partial(_change_degree, by=1)),
)


@commands.add("n", "Keep this model under a name, to compare in view 7")
def keep(session: Session) -> None:
    workspace, model = session.workspace, session.analysis.model
    hand = _hand_to_keep(session.yours.settled())
    figures = your_figures(session)
    by_hand = (
        model.write(figures)
        if len(model.parameters) <= 2 and figures
        else f"{model.preset or 'formula'} by hand"
    )
    offered = (
        by_hand if hand and not (model.initial and not workspace.hand.values) else workspace.problem.model
    )
    taken = {each.name for each in workspace.kept}
    offered = next(
        name for name in (offered, *(f"{offered} {count}" for count in range(2, 99))) if name not in taken
    )

    def submit(text: str) -> None:
        if not text or text in taken:
            raise InputError("Give it a name that no other kept model has.")
        if len(taken) >= _MOST_KEPT:
            raise InputError(f"At most {_MOST_KEPT} models can be kept. Forget one in view 7.")
        kept = Kept(inert(text), replace(workspace.problem, split=None), hand)
        session.change(replace(session.workspace, kept=(*workspace.kept, kept)))
        session.say(f"Kept {text}. View 7 compares the models you keep.")

    hint = (
        "Keeps your values as they are."
        if hand
        else "Keeps the best fit, which is fitted again under any split."
    )
    session.ask(Prompt("Keep this model as", submit, text=offered, hint=hint))


def _hand_to_keep(yours: Yours) -> Hand | None:
    """None for the best fit: you are at it, or have it shown beside a line that you never moved."""
    untouched_line = not yours.hand.values and not yours.analysis.model.initial
    all_auto = yours.auto == yours.analysis.free
    if (
        all_auto
        or if_ready(lambda: yours.is_best)
        or (untouched_line and yours.analysis.workspace.look.show_best)
    ):
        return None
    return replace(yours.hand, values=tuple((name, float(value)) for name, value in yours.values.items()))
