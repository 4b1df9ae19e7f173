"""What a cell looks like, as one letter, so that a line's cells make a short signature such as 'wnn'."""

import re
from dataclasses import dataclass
from functools import lru_cache

from handfit.data.spelling.limit_cells import LIMIT_WORDS
from handfit.data.spelling.numerals import numeral
from handfit.data.spelling.times import is_date, is_duration

BLANK, MISSING, NUMBER, MEASURE, DATE, DURATION, WORD = "_mnudtw"
"""A MEASURE is a number with a unit. MISSING also covers flags such as OVRFLW and <0.05."""
VALUES = NUMBER + MEASURE + DATE + DURATION

MISSING_TEXT = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT"})
"""Missing even in a text column, where 'None' or '-' may well be a level."""

_NOTHING = re.compile(
    r"[-+]?nan|n/?a|n\.a\.?|#n/a|<na>|nat|null|nil|none|missing|\\n|[-–—.?_]*", re.IGNORECASE
)
FLAG = re.compile(
    r"(?:[<>≤≥]=?|[~≈]) ?(?:[-+−]?[.,]?\d.*|[a-z]{2,5})|[*#]+|#[a-z/0!]+[!?]|#n[a-z]|err:\d+|[-+]?1\.#\w+"
    r"|[-+]?(?:inf|infinity|∞|nan\(\w*\)|under(?:flow|range)?)|n\.m\.?|err(?:or)?|fail(?:ed)?|invalid|lost"
    rf"|no data|not (?:measured|available)|k\.a\.|range\?|{'|'.join(LIMIT_WORDS)}",
    re.IGNORECASE,
)
_SIMPLE_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")
_CLONE = re.compile(r"[0-9]+[dD][0-9]+")  # 3D7 is a name. Fortran writes a point, and signs its exponent
_RULE = re.compile(r"[-=_+|:,;\s─-╿]*")
_LONGEST_VALUE = 400


def kind_of(cell: str) -> str:
    return NUMBER if _SIMPLE_NUMBER.fullmatch(cell) else _kind_of_other(cell)


@lru_cache(maxsize=4096)
def _kind_of_other(cell: str) -> str:
    if not cell:
        return BLANK
    if len(cell) > _LONGEST_VALUE:
        return WORD
    if _NOTHING.fullmatch(cell) or FLAG.fullmatch(cell):
        return MISSING
    if not any(map(str.isdigit, cell)) or _CLONE.fullmatch(cell):
        return WORD
    if is_duration(cell):
        return DURATION
    if is_date(cell):
        return DATE
    if number := numeral(cell):
        return MEASURE if number.unit else NUMBER
    return WORD


def says_nothing(cell: str) -> bool:
    """Whether a cell is a plain way to write 'missing', which is not worth quoting back."""
    return bool(_NOTHING.fullmatch(cell))


def count_values(kinds: str) -> int:
    return sum(map(kinds.count, VALUES))


def is_blank(text: str) -> bool:
    """Whether a line holds only separators or is a drawn rule."""
    return bool(_RULE.fullmatch(text))


@dataclass(slots=True)
class Line:
    """A line of a text file or a row of a sheet. A blank one has no cells."""

    number: int
    text: str
    cells: list[str]
    kinds: str
    comment: bool = False
    """Its text is whole, and its cells are those after the comment mark."""
    loose: bool = False
    """It was split at spaces, so if it is short nobody knows which cell is absent."""

    @property
    def is_content(self) -> bool:
        return bool(self.cells) and not self.comment

    @property
    def is_mostly_values(self) -> bool:
        return self.is_content and count_values(self.kinds) >= max(self.kinds.count(WORD), 1)


def line_of(number: int, text: str, cells: list[str], comment: bool = False, loose: bool = False) -> Line:
    kinds = "".join(map(kind_of, cells))
    if NUMBER not in kinds and is_blank("".join(cells)):
        return Line(number, text, [], "", comment)
    return Line(number, text, cells, kinds, comment, loose)
