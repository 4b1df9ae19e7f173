"""A split by the last x moves as rows come and go. This notices when a training row becomes a test row."""

from collections.abc import Hashable

from handfit.analysis.cache import if_ready
from handfit.analysis.rows.selection import Rows, tests_a_training_row
from handfit.app.state.session import Session


class MovingSplit:
    def __init__(self) -> None:
        self._before: tuple[Hashable, Rows] | None = None

    def check(self, session: Session) -> None:
        setup, look = session.workspace.setup, session.workspace.look
        can_move = setup.split and not setup.split.is_seeded
        if not (can_move and (now := if_ready(lambda: session.analysis.rows))):
            return
        subject = session.document.number, setup.split, setup.where, setup.grouping.by, look.group
        before, self._before = self._before, (subject, now)
        if before and before[0] == subject and before[1] is not now and tests_a_training_row(before[1], now):
            session.workspace = session.workspace.dealt_again()
