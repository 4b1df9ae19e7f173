"""Decides whether a column's points and commas are decimal marks or group thousands."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from handfit.data.patterns import pattern
from handfit.data.spelling.numerals import numeral

EITHER_WAY = pattern(r"\D*[1-9]\d{0,2}([.,])\d{3}(?![.,\d]|[eEdD][-+]?\d)\D*")
"""Matches a number such as 1,234 or 1.234, which makes sense under both marks."""

_VOTERS = 25
_SAME_DIGITS = str.maketrans("23456789", "11111111")  # so that cells of one form share a cache entry
_UNGROUPED = pattern(r"[-+]?\d{4,}")


@dataclass(frozen=True)
class MarkVerdict:
    mark: str
    example: str = ""
    """A cell that could be read the other way, if the mark is only likely."""
    unsettled: bool = False
    """The mark is a toss-up."""


def evident_mark(cells: Sequence[str]) -> str:
    """The mark that the cells themselves prove, or ""."""
    marked = (cell for cell in cells if ("." in cell or "," in cell) and not EITHER_WAY.fullmatch(cell))
    votes = Counter(_marks(cell.translate(_SAME_DIGITS)) for cell in islice(marked, _VOTERS))
    return max(".,", key=votes.__getitem__) if votes["."] or votes[","] else ""


@lru_cache(maxsize=1024)
def _marks(cell: str) -> str:
    number = numeral(cell)
    return number.marks() if number else ""


def judge_mark(cells: Sequence[str], file_mark: str, separator: str) -> MarkVerdict | None:
    """None if no cell has a mark. `file_mark` is what the other columns prove."""
    if mark := evident_mark(cells):
        return MarkVerdict(mark)
    match = next(
        filter(None, (EITHER_WAY.fullmatch(cell) for cell in cells if "." in cell or "," in cell)), None
    )
    if not match:
        return MarkVerdict(file_mark) if file_mark else None
    example, written = match[0], match[1]
    if written == file_mark or any(map(_UNGROUPED.fullmatch, cells)):
        return MarkVerdict(written)
    if file_mark == "." or example.lstrip("-(").startswith(("$", "£")):
        return MarkVerdict(".")
    if file_mark:
        return MarkVerdict(file_mark, example)

    # Hundreds without a mark beside '1,234' suggest that it groups thousands.
    beside_hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    # Semicolons go with decimal commas, and commas with decimal points.
    usual = "," if separator == ";" else "."
    if written == usual:
        is_settled = separator == "," or not beside_hundreds
    else:
        is_settled = beside_hundreds and separator != ";"
    return MarkVerdict(usual) if is_settled else MarkVerdict(written, example, unsettled=True)


def unmistakable(number: str) -> str:
    """A number from a source that stores numbers as such, spelt so that its point cannot be doubted."""
    return f"{number}0" if EITHER_WAY.fullmatch(number) else number
