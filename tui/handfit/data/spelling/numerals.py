"""The spellings of numbers (marks, signs, exponents, a unit), and which decimal mark a column has."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from handfit.data.spelling.unit_symbols import is_unit

PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
CURRENCIES = "$€£¥₹₩₽"

_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # full-width forms
)
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>[{CURRENCIES}]?) ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[0-9]{1,3}(?:[ '][0-9]{3})+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*\.?|[.,][0-9]+)"
    r"(?:(?:[eEdD]| ?[x×*] ?10\^)(?P<exponent>[-+]?[0-9]+)"
    r"|(?<=[0-9]{4})(?P<bare>[-+][0-9]{3}))?"  # Fortran drops the letter from an exponent of three digits
    r"(?P<uncertainty>(?<=[0-9])\([0-9]{1,3}\)| ?(?:±|\+/-) ?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?)?"
    rf"(?P<late_sign>-?)(?P<space> ?)(?P<unit>(?:[^\W\d_]|[%‰°℃{CURRENCIES}])\S{{0,11}})?"
)
_WELL_FORMED = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"  # lakhs: 12,34,567
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, group in (".,", ",.")
}
_UNGROUP = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
EITHER_WAY = re.compile(r"\D*[1-9]\d{0,2}([.,])\d{3}(?![.,\d]|[eEdD][-+]?\d)\D*")
"""Matches a number such as 1,234 or 1.234, which makes sense under both marks."""

_VOTERS = 25
_SAME_DIGITS = str.maketrans("23456789", "11111111")  # so that cells of one form share a cache entry
_UNGROUPED = re.compile(r"[-+]?\d{4,}")


class Numeral(NamedTuple):
    """A number as written, before its decimal mark is known."""

    negative: bool
    digits: str
    exponent: str
    unit: str
    has_uncertainty: bool
    is_bracketed: bool
    """Accountants write a loss so. Others mean a doubtful reading, so `value` leaves the sign open."""

    def marks(self) -> str:
        """The decimal marks under which it makes sense: both for '12' and for '1,234'."""
        marks = "".join(mark for mark, form in _WELL_FORMED.items() if form.fullmatch(self.digits))
        if self.exponent and len(marks) == 2:  # nobody groups the digits before an exponent
            return "".join(mark for mark in marks if mark in self.digits) or marks
        return marks

    def value(self, mark: str = "") -> float | None:
        """Without a mark, under the first that makes sense."""
        if (mark := mark or self.marks()[0]) not in self.marks():
            return None
        size = float(f"{self.digits.translate(_UNGROUP[mark])}e{self.exponent or 0}")
        return -size if self.negative else size


def numeral(cell: str) -> Numeral | None:
    """The number in a cell such as '1.234,5', '−3D+02', '($12)' or '5 mm'."""
    text = cell if cell.isascii() else cell.translate(_TYPOGRAPHY)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMERAL.fullmatch(text[1:-1] if bracketed else text)
    if not match or (match["bare"] and "." not in match["digits"]):
        return None
    signs = match["sign"] + match["inner_sign"] + match["late_sign"]
    unit = match["unit"] or ""
    if bracketed and unit[:1].isalpha() and not is_unit(unit):  # '(8 rows)' is a remark, not a loss
        return None
    # '3b' and '2nd' are labels, while a word after a space is a unit even if unknown.
    is_label = not (match["space"] or unit in CURRENCIES or is_unit(unit))
    if len(signs) > 1 or (unit and (match["late_sign"] or is_label)):
        return None
    found = Numeral(
        negative=signs == "-",
        digits=match["digits"],
        exponent=match["exponent"] or match["bare"] or "",
        unit=match["currency"] or unit,
        has_uncertainty=bool(match["uncertainty"]),
        is_bracketed=bracketed and not signs,
    )
    return found if found.marks() else None


class MarkVerdict(NamedTuple):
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
    match = next(filter(None, map(EITHER_WAY.fullmatch, cells)), None)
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


class PaddedNumber(str):
    """A number with one zero more than its source has."""


def unmistakable(number: str) -> str:
    """A number from a source that stores numbers as such, spelt so that its point cannot be doubted."""
    return PaddedNumber(f"{number}0") if EITHER_WAY.fullmatch(number) else number
