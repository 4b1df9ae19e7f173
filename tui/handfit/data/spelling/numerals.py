"""The spellings of numbers: decimal marks, grouped thousands, signs, exponents, and a unit alongside."""

from typing import NamedTuple

from handfit.data.patterns import pattern
from handfit.data.spelling.names import is_unit

PLAIN = pattern(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
CURRENCIES = "$€£¥₹₩₽"

_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
    | {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # full-width forms
)
_NUMERAL = pattern(
    rf"(?P<sign>[-+]?) ?(?P<currency>[{CURRENCIES}]?) ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[0-9]{1,3}(?:[ '][0-9]{3})+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*\.?|[.,][0-9]+)"
    r"(?:(?:[eEdD]| ?[x×*] ?10\^)(?P<exponent>[-+]?[0-9]+)"
    r"|(?<=[0-9]{4})(?P<bare>[-+][0-9]{3}))?"  # Fortran drops the letter from an exponent of three digits
    r"(?P<uncertainty>(?<=[0-9])\([0-9]{1,3}\)| ?(?:±|\+/-) ?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?)?"
    rf"(?P<late_sign>-?)(?P<space> ?)(?P<unit>(?:[^\W\d_]|[%‰°℃{CURRENCIES}])\S{{0,11}})?"
)
_WELL_FORMED = {
    mark: pattern(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"  # lakhs: 12,34,567
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, group in (".,", ",.")
}
_UNGROUP = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


class Numeral(NamedTuple):
    """A number as written, before its decimal mark is known."""

    negative: bool
    digits: str
    exponent: str
    unit: str
    has_uncertainty: bool

    def marks(self) -> str:
        """The decimal marks under which it makes sense: both for '12' and for '1,234'."""
        marks = "".join(mark for mark, form in _WELL_FORMED.items() if form.fullmatch(self.digits))
        if self.exponent and len(marks) == 2:  # nobody groups the digits before an exponent
            return "".join(mark for mark in marks if mark in self.digits) or marks
        return marks

    def value(self, mark: str) -> float | None:
        if mark not in self.marks():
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
    signs = match["sign"] + match["inner_sign"] + match["late_sign"] + "-" * bracketed
    unit = match["unit"] or ""
    if bracketed and unit[:1].isalpha():  # '(8 rows)' is a remark, not a loss
        return None
    # '3b' and '2nd' are labels, while a word after a space is a unit even if unknown.
    if len(signs) > 1 or (unit and (match["late_sign"] or not (match["space"] or _may_touch(unit)))):
        return None
    found = Numeral(
        signs == "-",
        match["digits"],
        match["exponent"] or match["bare"] or "",
        match["currency"] or unit,
        bool(match["uncertainty"]),
    )
    return found if found.marks() else None


def _may_touch(unit: str) -> bool:
    return unit in CURRENCIES or is_unit(unit)
