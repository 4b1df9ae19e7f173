"""Moving your model: the arrow keys, steps, typed values, auto and fixed parameters."""

import math
from functools import partial

from handfit.analysis.hand.nudge import lever, path, step_of, stepped, stopped
from handfit.analysis.inputs.given_values import name_and_group, parse_assignments, refuse_broken_limits
from handfit.app.declarations import ACROSS, TABS, UP, Commands, Hint
from handfit.app.state.prompt import Prompt
from handfit.app.state.session import Session
from handfit.digits import next_rung, number
from handfit.errors import InputError
from handfit.model import Values, parse_number
from handfit.model.tree import label_of
from handfit.workspace import Workspace

arrows = Commands()
commands = Commands()

_WIDE = 110


def with_your_values(session: Session, held: Values, *now_by_hand: str) -> Workspace:
    """The workspace with these as your values. A parameter that you set is no longer auto."""
    if not all(map(math.isfinite, held.values())):
        raise InputError(
            "That takes a parameter beyond the largest number. Try a smaller value, or 0 to start again."
        )
    hand = session.workspace.hand
    auto = tuple(name for name in hand.auto if name not in now_by_hand)
    refuse_broken_limits(
        session.analysis.model, {name: value for name, value in held.items() if name not in auto}
    )
    pairs = session.hand_model.stored(held)
    return session.workspace.with_hand(
        values=pairs, auto=auto, seen_test=hand.seen_test and bool(hand.values)
    )


def second_parameter(session: Session) -> str | None:
    """The vertical axis of the error map."""
    analysis = session.analysis
    others = [
        name for name in analysis.free if name != session.selected and name not in session.hand_model.auto
    ]
    return analysis.model.constant if analysis.model.constant in others else next(iter(others), None)


def require_parameters(session: Session) -> None:
    if not session.analysis.model.parameters:
        raise InputError("This model has no parameter. Press m to choose another.")


def nudge_hints(session: Session) -> list[Hint]:
    """A narrow footer has room only for what the pane does not show."""
    model = session.analysis.model
    if not model.parameters:
        return []
    name = session.selected
    others = [("tab", "next")] if set(model.parameters) - {name, model.constant} else []
    shift = [("up down", "shift")] if model.constant not in (None, name) else []
    if session.screen.width < _WIDE:
        return [("left right up down" if shift and not others else "left right", "nudge"), *others]
    return [("left right", name if len(name) <= 12 else "nudge"), *others, *shift, ("+ -", "step")]


def _nudge(session: Session, name: str, count: int) -> None:
    if name in session.analysis.fixed:
        raise InputError(
            f"{name} is fixed. Select it with Tab, then press f to free it or Enter to change it."
        )
    session.keep_trial_split()
    hand_model = session.hand_model
    step = step_of(hand_model, name, session.screen.plot_rows)
    values, obstacle = stopped(hand_model, stepped(hand_model, name, step, count))
    if obstacle:
        session.say(f"Stopped at the model's limit {obstacle.text}. Press m to change it.")
        if values == hand_model.values:
            return
    after = with_your_values(session, values, name)
    if name in hand_model.auto:
        session.say(f"{name} is yours now. Press a to make it auto again.")
    session.memory.trail.append((name, hand_model.values))
    session.change(after, run=name)


def _across(session: Session, count: int) -> None:
    _nudge(session, session.selected, count)


def _upward(session: Session, count: int) -> None:
    look = session.workspace.look
    on_map = second_parameter(session) if look.view == "error" and look.error_map else None
    _nudge(session, on_map or session.analysis.model.constant or session.selected, count)


arrows.moves("Nudge the selected parameter", ACROSS, _across)
arrows.moves("Shift the curve up or down", UP, _upward)
arrows.moves("The same, ten steps at a time", {"H": -10, "L": 10}, _across)
arrows.moves("The same, ten steps at a time", {"K": 10, "J": -10}, _upward)


def _change_step(session: Session, direction: int) -> None:
    """The shift's step goes along, so that ↑ and ↓ get finer as you close in."""
    shown = session.with_trial_split().hand_model
    names = dict.fromkeys(filter(None, [session.selected, session.analysis.model.constant]))
    changed = {name: next_rung(step_of(shown, name, session.screen.plot_rows), direction) for name in names}
    session.look(steps=tuple((dict(session.workspace.look.steps) | changed).items()))


for _size, _keys, _direction in (("larger", "+ =", 1), ("smaller", "-", -1)):
    arrows.add(f"{_size}_step", f"Take {_size} steps", keys=_keys, listed_as="Larger or smaller steps")(
        partial(_change_step, direction=_direction)
    )


def select(session: Session, by: int) -> None:
    place = session.analysis.model.parameters.index(session.selected) + by
    session.look(selected=session.analysis.model.parameters[place % len(session.analysis.model.parameters)])


arrows.moves("Select the next or the previous parameter", TABS, select)


@arrows.add("type_value", "Type the parameter's value", keys="enter", words="set enter number")
def type_value(session: Session) -> None:
    name, model = session.selected, session.analysis.model

    def submit(text: str) -> None:
        typed = parse_assignments(text, model) if "=" in text else {name: parse_number(text)}
        session.keep_trial_split()
        fixed = session.analysis.fixed
        if elsewhere := typed.keys() - set(model.parameters):
            raise InputError(
                f"{min(elsewhere)} is one group's. Select that group with }}, and type the name alone."
            )
        refuse_broken_limits(model, {**fixed, **typed})
        free = {each: value for each, value in typed.items() if each not in fixed}
        workspace = (
            with_your_values(session, _with_typed(session, free), *free) if free else session.workspace
        )
        changed = {_fixed_as(session, each): value for each, value in typed.items() if each in fixed}
        session.change(workspace.with_fixed(dict(workspace.setup.fixed) | changed, *changed))

    hint = "A number, or arithmetic such as 2*pi/12. For several at once: a=1, b=2"
    session.prompt = Prompt(
        f"Value of {name}",
        submit,
        text=number(session.with_trial_split().hand_model.values[name], 10),
        hint=hint,
    )


def _fixed_as(session: Session, name: str) -> str:
    """The label under which a fixed parameter is stored: that of this group, or that of all."""
    analysis = session.analysis
    stored = {analysis.in_system(label): label for label, _ in session.workspace.setup.fixed}
    labels = label_of(name, analysis.group.name), name, name_and_group(name, analysis.model)[0]
    return next((stored[each] for each in labels if each in stored), name)


def _with_typed(session: Session, typed: Values) -> Values:
    """The constant keeps up as it does for a nudge, unless it was typed in too, now or just before."""
    result, constant = session.hand_model.values, session.analysis.model.constant
    if constant in typed:
        session.typed_constant = typed[str(constant)]
    if constant in typed or (constant and result[constant] == session.typed_constant):
        return {**result, **typed}
    for name, value in typed.items():
        result = path(session.hand_model, name)(result, value)
        if lever(session.hand_model, name):
            session.say(
                f"The curve turned about its centre, so {constant} kept up. Tab and Enter set that too."
            )
    return result


def _as_it_stands(session: Session) -> Workspace:
    """Your values written down, so that they stay put. A model still at its best fit follows that."""
    follows_best = session.hand_model.starts_at_best and not session.workspace.hand.values
    return (
        session.workspace
        if follows_best
        else with_your_values(session, session.hand_model.when_final().values)
    )


@commands.add(
    "auto",
    "Auto: this parameter at its best",
    keys="a",
    menu="ma",
    words="parameter follow profile",
    value=lambda session: ", ".join(session.workspace.hand.auto),
    needs=require_parameters,
)
def toggle_auto(session: Session) -> None:
    if session.selected in session.analysis.shared:
        raise InputError(f"{session.selected} is shared, so one group cannot set it. B takes it to its best.")
    session.keep_trial_split()
    name, workspace = session.selected, _as_it_stands(session)
    was_auto = name in session.hand_model.auto
    auto = tuple(each for each in workspace.hand.auto if each != name)
    if not was_auto:
        auto = (*auto, name)
    fixed = {each: value for each, value in workspace.setup.fixed if each != _fixed_as(session, name)}
    session.change(workspace.with_hand(auto=auto).with_fixed(fixed))
    session.say(
        f"{name} is yours again."
        if was_auto
        else f"{name} now follows at its best value. Tab selects another."
    )


@commands.add(
    "fix",
    "Fix this parameter, or free it",
    keys="f",
    menu="mf",
    words="hold constant freeze lock constrain",
    value=lambda session: ", ".join(name for name, _ in session.workspace.setup.fixed),
    needs=require_parameters,
)
def toggle_fixed(session: Session, group: str = "") -> None:
    session.keep_trial_split()
    workspace, fixed = _as_it_stands(session), dict(session.workspace.setup.fixed)
    value = float(session.hand_model.when_final().values[session.selected])
    name = label_of(session.selected, group) if group else _fixed_as(session, session.selected)
    if fixed.pop(name, None) is None:
        fixed[name] = value
    auto = tuple(each for each in workspace.hand.auto if each != name)
    workspace = workspace.with_hand(auto=auto).with_fixed(fixed)
    if name in fixed and value and session.hand_model.seen_test:
        workspace = workspace.with_setup(fixed_before_split=(*workspace.setup.fixed_before_split, name))
    session.change(workspace)
    session.say(
        f"{name} is fixed at {number(value)}. Enter changes that; f frees it."
        if name in fixed
        else f"{name} is free."
    )


def _require_own_parameter(session: Session) -> None:
    require_parameters(session)
    if not session.analysis.is_grouped or session.analysis.has_responses:
        raise InputError("No group has a value of its own. f fixes it for all.")


@commands.add(
    "fix_in_group",
    "Fix this parameter in this group",
    menu="mh",
    words="hold one group control constant",
    needs=_require_own_parameter,
)
def toggle_fixed_in_group(session: Session) -> None:
    toggle_fixed(session, session.analysis.group.name)
