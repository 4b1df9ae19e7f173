"""Changing a polynomial's degree, adding or removing a peak, and keeping a model."""

from dataclasses import replace
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.changes import with_model
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.peak_edits import adding_peak, has_peaks, removing_peak
from handfit.analysis.results.comparison import polynomial
from handfit.app.commands.inspecting import cursor_x, x_text
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Prompt
from handfit.app.state.session import Session
from handfit.app.widgets.pane.estimates import hand_figures
from handfit.errors import InputError
from handfit.model import MAX_DEGREE
from handfit.remedies import remedy
from handfit.text import inert
from handfit.workspace import Hand, Kept

commands = Commands()

_MOST_KEPT = 26  # one letter each


def _require_polynomial(session: Session) -> None:
    binding = session.analysis.binding
    if (
        binding.model.degree is None
        or binding.model.text_variables
        or binding.response is not binding.inputs[binding.model.response.variables[0]]
    ):
        raise InputError("This model is no polynomial. Press m and choose line first.")


def _change_degree(session: Session, by: int) -> None:
    degree = (session.analysis.model.degree or 0) + by
    if not 0 <= degree <= MAX_DEGREE:
        raise InputError(f"A polynomial's degree runs from 0 to {MAX_DEGREE}.")
    workspace = with_model(session.analysis, polynomial(degree)).with_look(show_best=True)
    if degree == 1:  # on the way between other degrees, a line is wanted at its best too
        workspace = workspace.with_hand(auto=session.analysis.of(workspace).model.parameters)
    session.propose(workspace)
    if workspace.look.view != "split":
        session.say(f"Degree {degree}. View 4 shows whether it also does better on unseen rows.")


for _way, _key, _by in (("lower", "[", -1), ("raise", "]", 1)):
    commands.add(
        f"{_way}_degree",
        f"{_way.capitalize()} the polynomial's degree",
        keys=_key,
        menu=f"m{_key}",
        words="order quadratic cubic overfit bend",
        needs=_require_polynomial,
        listed_as="Lower or raise the degree",
    )(partial(_change_degree, by=_by))


@commands.add(
    "keep",
    "Keep this model, to compare",
    menu="tk",
    words="remember pin name store",
    value=lambda session: ", ".join(each.name for each in session.workspace.kept),
)
def keep(session: Session) -> None:
    workspace, model = session.workspace, session.analysis.model
    hand = _hand_to_keep(session.hand_model.when_final())
    figures = hand_figures(session)
    by_hand = (
        model.write(figures)
        if len(model.parameters) <= 2 and figures
        else f"{model.preset or 'formula'} by hand"
    )
    offered = by_hand if hand and not (model.initial and not workspace.hand.values) else workspace.setup.model
    taken = {each.name for each in workspace.kept}
    offered = next(
        name for name in (offered, *(f"{offered} {count}" for count in range(2, 99))) if name not in taken
    )

    def submit(text: str) -> None:
        if not text or text in taken:
            raise InputError("Give it a name that no other kept model has.")
        if len(taken) >= _MOST_KEPT:
            raise InputError(f"At most {_MOST_KEPT} models can be kept. Forget one in view 7.")
        kept = Kept(inert(text), replace(workspace.setup, split=None), hand)
        session.change(replace(session.workspace, kept=(*workspace.kept, kept)))
        session.say(f"Kept {text}. View 7 compares the models you keep.")

    hint = (
        "Keeps your values as they are."
        if hand
        else "Keeps the best fit, which is fitted again under any split."
    )
    session.prompt = Prompt("Keep this model as", submit, text=offered, hint=hint)


def _hand_to_keep(hand_model: HandModel) -> Hand | None:
    """None for the best fit: you are at it, or have it shown beside a line that you never moved."""
    untouched_line = not hand_model.hand.values and not hand_model.analysis.model.initial
    all_auto = hand_model.auto == hand_model.analysis.free
    if (
        all_auto
        or if_ready(lambda: hand_model.is_best)
        or (untouched_line and hand_model.analysis.workspace.look.show_best)
    ):
        return None
    return replace(
        hand_model.hand, values=tuple((name, float(value)) for name, value in hand_model.values.items())
    )


@commands.add("add_peak", "Add a peak", menu="m+", words="gaussian component spectrum")
def add_peak(session: Session) -> None:
    cursor = cursor_x(session)
    change = adding_peak(session.analysis, cursor)
    session.propose(change.workspace)
    where = "the largest residual, x" if cursor is None else "x"
    _announce(session, f"A peak starts at {where} = {x_text(session, change.x)}")


def _require_peak(session: Session) -> None:
    if not has_peaks(session.analysis.model):
        raise InputError("This model has no peak.")


@commands.add("remove_peak", "Remove a peak", menu="m-", words="component", needs=_require_peak)
def remove_peak(session: Session) -> None:
    change = removing_peak(session.analysis, cursor_x(session), session.workspace.look.selected)
    session.propose(change.workspace)
    _announce(session, f"Removed the peak at x = {x_text(session, change.x)}")


def _announce(session: Session, what: str) -> None:
    setup = session.workspace.setup
    session.say(
        f"{what}: {setup.model}." + (f" {remedy('steer')} searches everywhere." if setup.steer else "")
    )
