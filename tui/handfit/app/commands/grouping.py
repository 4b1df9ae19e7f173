"""Groups: choosing them, walking through them, and sharing a parameter between them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from handfit.analysis.cache import CHANGE_ROWS, if_ready
from handfit.analysis.changes import with_files_merged, with_groups_by, with_several_y
from handfit.analysis.inputs.given_values import name_and_group
from handfit.analysis.inputs.quantities import columns_named
from handfit.analysis.inputs.several_y import y_columns
from handfit.analysis.inputs.sources import is_stacked
from handfit.analysis.results.uncertainty import differs
from handfit.analysis.rows.row_groups import MOST_GROUPS, rows_with_x
from handfit.analysis.steps.wells import well_column
from handfit.app.commands.columns import axes_of
from handfit.app.declarations import Commands, Hint, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.arrays import Mask
from handfit.data import Column
from handfit.errors import InputError
from handfit.fitting.parameters import label_of
from handfit.model import quote
from handfit.remedies import remedy
from handfit.text import counted, listing

commands = Commands()


def _grouped_by(session: Session) -> str:
    analysis = session.analysis
    several_y = [counted(len(columns), "column")] if (columns := analysis.setup.grouping.columns) else []
    return ", ".join([*analysis.by, *several_y]) or ("responses" if analysis.has_responses else "none")


@commands.add(
    "groups",
    "Make groups, a curve for each",
    keys="g",
    menu="dg",
    words="by category treatment condition series separate compare",
    value=_grouped_by,
    remedy="by",
)
def choose_groups(session: Session) -> None:
    analysis = session.analysis
    table, grouping = analysis.unbinned, analysis.setup.grouping
    session.require_table()
    taken = {name for each in axes_of(session).values() for name in each.columns}
    taken |= {*grouping.columns, *(set(analysis.by) - set(grouping.by))}
    kept, most = _kept_rows(session), min(len(table) // 2, MOST_GROUPS)
    columns = sorted(
        table.columns, key=lambda each: (each.name == analysis.setup.subject, each.kind != "text")
    )
    counts = {each: _levels(each, kept) for each in columns if each.name not in taken}
    likely = [each for each, count in counts.items() if 1 < count <= most]
    wells = well_column(table)
    likely.sort(key=lambda each: each is wells)  # last, since across plates a well has one dose
    choices = [Choice(each.name, counted(counts[each], "group"), fill=quote(each.name)) for each in likely]
    if len(every := _other_numbers(session)) > 1:
        as_y = Choice("every column as a y", listing(every, 3), run=partial(choose_several_y, session, every))
        # In long form a column names the groups, and each of them has the same x again.
        is_long = any(each.kind == "text" for each in likely) or _repeats_x(session)
        choices.insert(len(choices) if is_long else 0, as_y)

    def ungroup() -> None:
        plain = with_several_y(analysis, [analysis.group.y]) if grouping.columns else analysis.workspace
        session.propose(with_groups_by(analysis.of(plain), []))

    if grouping.by or grouping.columns:
        choices.append(Choice("no groups", run=ungroup))
    if is_stacked(session.workspace.source) and not grouping.merges_files:
        merge = partial(toggle_merged, session)
        choices.append(Choice("merge", "the files or sheets are replicates, not groups", run=merge))

    def submit(text: str) -> None:
        if text == "*":
            choose_several_y(session, every)
        elif text:
            session.propose(with_groups_by(analysis, columns_named(table, text)))
            _announce(session)
        else:
            ungroup()

    hint = "Each group gets its own curve. For two columns, type both: state, day."
    session.prompt = Prompt("Groups", submit, choices=choices, hint=hint)


def _require_files(session: Session) -> None:
    if not is_stacked(session.workspace.source):
        raise InputError(f"There is one table. Start with several files, or take all with {remedy('table')}.")


@commands.add(
    "merge",
    "Merge the files or sheets",
    menu="dm",
    words="pool combine replicates plates together",
    value=on_or_off(lambda session: session.workspace.setup.grouping.merges_files),
    needs=_require_files,
)
def toggle_merged(session: Session) -> None:
    merged = not session.workspace.setup.grouping.merges_files
    session.propose(with_files_merged(session.analysis, merged))
    session.say("Their rows are fitted together." if merged else "Each makes its own groups again.")


def _kept_rows(session: Session) -> Mask | None:
    analysis = session.analysis
    if analysis.large:
        return None
    return if_ready(lambda: rows_with_x(analysis.unbinned, analysis.binding, analysis.setup))


def _levels(column: Column, rows: Mask | None = None) -> int:
    if column.kind == "text" and rows is None:
        return len(column.levels)
    values = column.values[:CHANGE_ROWS] if rows is None else column.values[rows]
    return len(np.unique(values[np.isfinite(values)] if column.kind == "text" else values))


def _x_columns(session: Session) -> list[str]:
    analysis = session.analysis
    binding = if_ready(lambda: analysis.binding)
    return [name for each in binding.predictors for name in each.columns] if binding else [analysis.setup.x]


def _repeats_x(session: Session) -> bool:
    table, names = session.analysis.table, _x_columns(session)
    rows = min(len(table), CHANGE_ROWS)
    return any(2 * _levels(each) <= rows for each in table.columns if each.name in names)


def _reserved(session: Session) -> list[str]:
    analysis = session.analysis
    return [*_x_columns(session), *analysis.by, analysis.setup.subject, *analysis.objective.columns.values()]


def _other_numbers(session: Session) -> list[str]:
    reserved = _reserved(session)
    columns = session.analysis.table.columns
    return [
        each.name
        for each in columns
        if each.kind == "number" and not each.is_index and each.name not in reserved
    ]


def named_y(session: Session, text: str) -> tuple[str, ...]:
    return y_columns(session.analysis.table, [text], _reserved(session))


def choose_several_y(session: Session, columns: Sequence[str]) -> None:
    if not columns:
        raise InputError("There is no other column of numbers.")
    session.propose(with_several_y(session.analysis, columns))
    _announce(session)


def _announce(session: Session) -> None:
    if session.analysis.is_grouped:
        count = counted(len(session.analysis.groups), "group")
        session.say(
            f"{count}. }} goes to the next, and 9 shows all.\n"
            f"{remedy('share')} shares the selected parameter, and tests whether it differs."
        )


def require_groups(session: Session) -> None:
    if not session.analysis.is_grouped:
        raise InputError("There are no groups. Press g to make some.")


def _walk(session: Session, by: int) -> None:
    groups = session.analysis.groups
    session.look(group=groups.each[(groups.index(session.workspace.look.group) + by) % len(groups)].name)


for _way, _key, _by in (("previous", "{", -1), ("next", "}", 1)):
    commands.add(
        f"{_way}_group",
        f"Go to the {_way} group",
        keys=_key,
        menu=f"v{_key}",
        needs=require_groups,
        listed_as="The previous or the next group",
    )(partial(_walk, by=_by))


def _require_something_to_share(session: Session) -> None:
    require_groups(session)
    if session.selected in session.analysis.fixed:
        raise InputError(f"{session.selected} is fixed. Press f to free it.")
    if len(session.analysis.groups) < 2:
        raise InputError("There is only one group.")
    if len(session.analysis.experiments) == 1:
        raise InputError("The responses share every parameter of one name. To part one, rename it with m.")


@commands.add(
    "share",
    "Share this parameter among groups",
    menu="mc",
    words="common global same constrain parallel groups differ separate",
    value=lambda session: ", ".join(session.workspace.setup.grouping.shared or ()) or "none",
    needs=_require_something_to_share,
)
def toggle_shared(session: Session) -> None:
    analysis, name = session.analysis, session.selected
    written = name_and_group(name, analysis.model)[0]
    shared = {*(analysis.setup.grouping.shared or ())} ^ {written}
    workspace = session.workspace.with_grouping(
        shared=tuple(each for each in analysis.model.written_parameters if each in shared)
    )
    # In a system, an experiment's own parameter has another name than the shared one.
    is_own = analysis.has_responses and written not in shared
    selected = label_of(written, analysis.group.experiment) if is_own else written
    # Your values were for the fit as it was, so the curves go to the new best.
    session.change(workspace.restarted().with_look(show_best=True, selected=selected))
    if not analysis.has_responses:
        if_ready(lambda: differs(session.analysis, name))


def _has_one_scatter(session: Session) -> bool:
    """Groups that are fitted apart have a scatter each."""
    require_groups(session)
    return session.analysis.is_pooled and not session.analysis.has_own_scatters


@commands.add(
    "scatter",
    "A scatter for each group, or one",
    menu="me",
    words="variance pooled unequal weights responses noise",
    value=lambda session: "one" if _has_one_scatter(session) else "each",
    needs=require_groups,
)
def toggle_scatter(session: Session) -> None:
    has_one = _has_one_scatter(session)
    workspace = session.workspace.with_grouping(scatter="each" if has_one else "pooled")
    session.change(workspace.restarted().with_look(show_best=True))
    session.say("Each group is weighed by its own scatter." if has_one else "All groups have one scatter.")


def _require_joint(session: Session) -> None:
    require_groups(session)
    grouping = session.workspace.setup.grouping
    if len(session.analysis.experiments) == 1:
        raise InputError("The responses of a system are one fit.")
    if grouping.shared is None and not grouping.scatter:
        raise InputError("They are fitted apart already.")


@commands.add(
    "fit_apart",
    "Fit each group apart again",
    menu="mg",
    words="unshare separately scatter",
    needs=_require_joint,
)
def fit_apart(session: Session) -> None:
    workspace = session.workspace.with_grouping(shared=None, scatter="")
    session.change(workspace.restarted())


def group_hints(session: Session) -> list[Hint]:
    if not session.analysis.is_grouped:
        return []
    if session.analysis.has_responses:
        return [("next_group", "curve")]
    is_shared = bool(session.analysis.model.parameters) and session.selected in session.analysis.shared
    return [("next_group", "group"), ("share", "separate" if is_shared else "share")]
