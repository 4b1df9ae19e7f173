"""The migration of lessons of format 1: what each key of release 2.0.0 meant.

Their moves and their texts name those keys, the texts in any words, so no rewriting could be trusted. Instead
the old keys act while such a lesson is open. Outside it, they only say where their command has gone.
"""

from handfit.analysis.cache import if_ready
from handfit.app.commands import grouping, nudging
from handfit.app.declarations import Command
from handfit.app.lessons.course import course_of
from handfit.app.state.session import Session
from handfit.app.views import chance

Meanings = dict[str, str | Command]  # a command, its name, or its key today; "" for nothing

_EVERYWHERE: Meanings = {
    "A": "add_rows", "C": "share", "D": "exclude_rows", "E": "noise", "F": "follow", "G": "guess",
    "I": "bands", "M": "mean_line", "N": "label", "O": "replicates", "P": "pivot_at_axis",
    "Q": "view_answers", "R": "reload", "S": "steer", "T": "view_reading", "V": "move_point",
    "W": "hide_gauge", "X": "log_x", "Y": "log_y", "Z": "fit_zoomed", "c": "colour", "n": "keep",
    "t": "table", "|": "groups", "*": "suggest", "&": "save_preset", ";": "derive", "%": "scaling",
    "(": "remove_peak", ")": "add_peak", "!": "true_line", ".": "",
}  # fmt: skip
_WITHOUT_NUDGES: Meanings = {"a": "", "f": ""}
_ON_A_PAGE: Meanings = {**_WITHOUT_NUDGES, "space": "pagedown", "g": "home", "G": "end"}
_IN_VIEWS: dict[str, Meanings] = {
    "fit": {"v": "next_predictor"},
    "residuals": {"v": "against_fitted"},
    "error": {"v": "error_map"},
    "split": {"v": "next_predictor", ",": "previous_fold", ".": "next_fold"},
    "report": _ON_A_PAGE,
    "reading": _ON_A_PAGE,
    "answers": {**_ON_A_PAGE, "f": "predict_file"},
    "data": {**_ON_A_PAGE, "space": "delete", "d": "delete", "v": "sort_rows", "V": "test_rows"},
    "models": {**_WITHOUT_NUDGES, "d": "delete"},
    "chance": {**_WITHOUT_NUDGES, "space": "draw_once", "right": ""},
    "groups": {**_WITHOUT_NUDGES, "v": "group_table", "s": "sort_groups", "d": "estimates_as_data"},
}
_IN_MODES: dict[str, Meanings] = {
    "inspecting": {"space": "delete", "d": "delete", "t": "through_points"},
    "moving": {"V": "enter"},
    "explaining": {"backspace": "pageup"},
    "zooming": {
        "x": "L",
        "X": "H",
        "y": "K",
        "Y": "J",
        **{key: nudging.arrows.by_key[key] for key in "HJKL"},
    },
}


def _ask_for_groups_in_their_view(session: Session) -> None:
    session.go_to("groups")
    grouping.choose_groups(session)


_NINE = Command("", "", _ask_for_groups_in_their_view)


def apply(session: Session) -> bool:
    course = course_of(session)
    return course is not None and course.lesson.format == 1


def meanings(session: Session) -> Meanings:
    """Of the keys that have changed, in this view and mode."""
    view = session.workspace.look.view
    by_state: Meanings = {"g": "draw_again" if session.workspace.source.simulation else "simulate"}
    by_state |= {"space": "next_group"} if if_ready(lambda: session.analysis.is_grouped) else {"9": _NINE}
    if view == "chance":
        by_state["v"] = chance.KIND_COMMANDS[chance.next_kind(session)]
    return _EVERYWHERE | by_state | _IN_VIEWS.get(view, {}) | _IN_MODES.get(session.mode or "", {})
