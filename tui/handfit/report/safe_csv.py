"""CSV that is safe to open in a spreadsheet: no text cell can run as a formula."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence

from handfit.remedies import spelled
from handfit.text import inert


class WrittenNumber(str):
    """A number as the user wrote it. Its sign needs no guard."""


def csv_text(rows: Iterable[Sequence[object]], spell: Callable[[str], str] = str) -> str:
    """`spell` comes before the guard, since it can turn a harmless sign into an equals sign."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [
            _guarded(spell(spelled(cell)))
            if isinstance(cell, str) and not isinstance(cell, WrittenNumber)
            else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue()


def _guarded(cell: str) -> str:
    # A sheet that splits at semicolons starts a new cell there, so those places are guarded too.
    pieces = inert(cell).split(";")
    return ";".join(f"'{each}" if each.lstrip(' "')[:1] in tuple("=+-@＝＋－＠") else each for each in pieces)
