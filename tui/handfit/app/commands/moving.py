"""Moving one point with the arrow keys. Each move is a correction, so the file is never touched."""

from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np

from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.listing import row_label
from handfit.app.commands import inspecting
from handfit.app.commands.editing import source_cell, with_cell
from handfit.app.declarations import ACROSS, LARGER, TABS, UP, Commands, Mode
from handfit.app.state.screen import Inspection
from handfit.app.state.session import Session
from handfit.digits import next_rung, number, rung_near
from handfit.errors import InputError
from handfit.plot.axis import Axis, spanning
from handfit.plot.scales import scene_axes

entry = Commands()
commands = Commands()


@entry.add("move_point", "Move a point; the fit follows", menu="lm", words="drag leverage influence")
def start(session: Session) -> None:
    row = inspecting.cursor_row(session)
    session.go_to("fit")
    session.mode, session.inspection = "moving", Inspection()
    session.look(row=row, show_best=True)


def _unmoved(session: Session) -> Analysis:
    """The rows as the file has them, which give the steps their size and the figures to compare with."""
    workspace = session.workspace
    unmoved = session.analysis.of(replace(workspace, edits=replace(workspace.edits, corrections=())))
    return session.analysis if refusal(lambda: unmoved.rows) else unmoved


def held_axes(session: Session) -> tuple[Axis, Axis]:
    """They grow with the point but do not shrink with it, or an outermost point would seem to stand still."""
    now, before = (scene_axes(each, plot_space(each)) for each in (session.analysis, _unmoved(session)))
    x, y = (spanning(new, old) if new.log == old.log else new for new, old in zip(now, before, strict=True))
    return x, y


def _quantity(session: Session, axis: str) -> Quantity:
    space = plot_space(session.analysis)
    quantity = space.y if axis == "y" else None if space.mode == "predicted" else space.x
    if quantity is None or quantity.levels is not None:
        raise InputError("This plot's x is not a column of numbers, so the point moves only up and down.")
    if quantity.expression and quantity.expression.inverse(np.ones(1)) is None:
        raise InputError(f"{quantity.name} cannot be traced back to one cell. Correct the row in view 6.")
    return quantity


def _move(session: Session, count: int, axis: str) -> None:
    analysis, row, quantity = session.analysis, inspecting.cursor_row(session), _quantity(session, axis)
    unmoved = _unmoved(session)
    scale, share = scene_axes(unmoved, plot_space(unmoved))["xy".index(axis)], session.inspection.move_share
    now, column = float(quantity.values(analysis.table)[row]), analysis.table.column(quantity.columns[0])
    if scale.log and now > 0:
        target = now * (scale.high / scale.low) ** (count * share)
    else:  # in decimals, so that three steps of 0.1 make 0.3
        target = float(
            Decimal(repr(now)) + count * Decimal(repr(rung_near((scale.high - scale.low) * share)))
        )
    undone = quantity.expression.inverse(np.array([target])) if quantity.expression else None
    value = target if undone is None else float(undone[0])
    if not np.isfinite(value):
        raise InputError(f"{quantity.name} cannot go that far.")
    text = column.clock.format(value) if column.clock and column.clock.is_date else f"{value:.12g}"
    own_row, name = source_cell(session, row, column.name)
    if own_row < len(analysis.original):
        original = analysis.original.column(name)
        if abs(value - original.values[own_row]) < 1e-3 * abs(value - column.values[row]):
            text = original.text(own_row)  # back where it was, which is no correction
    session.look(row=row)
    session.change(replace(session.workspace, edits=with_cell(session, own_row, name, text)), ("move", row))


def _change_step(session: Session, direction: int) -> None:
    cursor = session.inspection
    cursor.move_share = min(max(next_rung(cursor.move_share, direction), 1e-3), 0.5)


commands.moves("Move the point", ACROSS, partial(_move, axis="x"))
commands.moves("Move the point", UP, partial(_move, axis="y"))
commands.moves("Longer or shorter moves", LARGER, _change_step)
commands.moves("Take another point", TABS, inspecting.step)
commands.way_out("Put it down", "enter escape")


def _status(session: Session) -> str:
    analysis, unmoved = session.analysis, _unmoved(session)
    name = row_label(analysis.table, session.workspace.extras.label, inspecting.cursor_row(session))
    if not session.workspace.edits.corrections:
        return f"The arrows move {name}, and Tab takes another. The file is never changed."
    parts = []
    best, before = if_ready(lambda: analysis.best), if_ready(lambda: unmoved.best)
    if best and before and best.free:
        chosen = session.selected
        parts.append(f"Best {chosen} {number(best.values[chosen])}, was {number(before.values[chosen])}.")
    if not session.workspace.look.hide_r and (r := if_ready(lambda: analysis.r)) is not None:
        parts.append(f"r {number(r, 3)}, was {number(if_ready(lambda: unmoved.r), 3)}.")
    found = if_ready(lambda: checks(analysis))
    if found is not None:
        about_it = [each for each in found if session.workspace.look.row in each.rows]
        parts.append((about_it or found)[0].text if found else "No check objects.")
    return " ".join(parts)


MODE = Mode(
    title="moving a point",
    commands=commands,
    footer=lambda _: [
        ("left right up down", "move"),
        ("tab", "next point"),
        ("enter", "done"),
        ("u", "undo"),
        ("+ -", "step"),
    ],
    status=_status,
    status_lines=3,
    steady=True,
)
