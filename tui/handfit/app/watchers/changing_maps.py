"""A map is read again whenever it changes. This says so."""

from collections.abc import Hashable
from pathlib import Path

from handfit.analysis.inputs.sources import stamp_of
from handfit.app.state.session import Session
from handfit.text import listing


class ChangingMaps:
    def __init__(self) -> None:
        self._stamps: dict[str, Hashable] = {}

    def check(self, session: Session) -> None:
        stamps = {each: stamp_of(Path(each)) for each in session.workspace.steps.joins}
        changed = [
            Path(name).name for name, stamp in stamps.items() if self._stamps.get(name, stamp) != stamp
        ]
        self._stamps = stamps
        if changed:
            if session.workspace.setup.split:  # its labels may pick other rows to test on
                session.workspace = session.workspace.dealt_again()
            session.warn(f"{listing(changed)} has changed, and so may the results.")
