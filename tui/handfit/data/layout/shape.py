"""What a table's rows look like, and how well another line fits them."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from handfit.data.spelling.cells import BLANK, DATE, DURATION, MEASURE, MISSING, NUMBER, VALUES, WORD, Line

_FAMILY = {NUMBER: NUMBER, MEASURE: NUMBER, DATE: DATE, DURATION: DATE}
_SETTLED_ROWS = 6


class LineMatch(Enum):
    ROW = auto()
    EMPTY = auto()
    """The right fields, but no value in them."""
    SHORT = auto()
    """Its last fields are absent."""
    NOTED = auto()
    """A row with a remark or a setting beside it."""
    DOUBTFUL = auto()
    """The right fields, but a word leads where a number should: a spoilt row, or a line such as 'Slope,2'."""
    NAMES = auto()
    """Words over the columns of values: most likely a header."""
    NONE = auto()


class Shape:
    """The usual kind of each field, as a signature (see `cells`)."""

    def __init__(self, kinds: str) -> None:
        self.kinds = kinds
        self.width = len(kinds)
        self.used_width = len(kinds.rstrip(BLANK))
        self.value_columns = [index for index, kind in enumerate(kinds) if kind in VALUES]
        self._first_used = self.width - len(kinds.lstrip(BLANK))
        self._judged = lru_cache(1000)(self._judge)

    @classmethod
    def of(cls, rows: Sequence[Line]) -> "Shape":
        width = Counter(len(row.kinds) for row in rows).most_common(1)[0][0]
        signatures = [row.kinds for row in rows if len(row.kinds) == width]
        if len(set(signatures)) == 1 and MISSING not in signatures[0]:
            return cls(signatures[0])
        return cls("".join(_usual_kind("".join(column)) for column in zip(*signatures, strict=True)))

    def match(self, line: Line) -> LineMatch:
        return self._judged(line.kinds, line.loose)

    def holds(self, line: Line) -> bool:
        """Whether the line would be a row with all of its values."""
        return self.match(line) is LineMatch.ROW and all(
            line.kinds[at] in VALUES for at in self.value_columns
        )

    def could_name(self, kinds: str) -> bool:
        """Whether a line has, over a column of values, something that no row of it has."""
        return any(
            kind == WORD or (kind in VALUES and kind != usual and (kind, usual) != (NUMBER, MEASURE))
            for kind, usual in zip(kinds, self.kinds, strict=False)
            if usual in VALUES
        )

    def has_value_for_label(self, line: Line) -> bool:
        """Whether the rows start with a word, as settings do, while this line starts with a value."""
        first = self._first_used
        return self.kinds[first] == WORD and line.kinds[first] in VALUES

    def _judge(self, kinds: str, loose: bool) -> LineMatch:
        pairs = list(zip(kinds, self.kinds, strict=False))
        good = sum(usual in VALUES and _FAMILY.get(kind) == _FAMILY[usual] for kind, usual in pairs)
        bad = sum(usual in VALUES and kind not in (BLANK, MISSING) for kind, usual in pairs) - good
        beside = kinds[self.width :].rstrip(BLANK)
        if beside or len(kinds) < self.used_width:
            if bad or not good or any(usual == WORD and kind in VALUES for kind, usual in pairs):
                return LineMatch.NONE
            if beside:
                return LineMatch.NOTED if beside[0] in (BLANK, WORD) else LineMatch.NONE
            enough = len(kinds) > self.value_columns[-1] if loose else 2 * len(kinds) >= self.used_width
            return LineMatch.SHORT if enough else LineMatch.NONE
        if not bad:
            return LineMatch.ROW if good else LineMatch.EMPTY
        if not good:
            return LineMatch.NAMES if 2 * bad > len(self.value_columns) else LineMatch.DOUBTFUL
        if loose and bad > good:
            return LineMatch.NONE
        is_labelled = kinds[self._first_used] == WORD and self.kinds[self._first_used] in VALUES
        return LineMatch.DOUBTFUL if is_labelled or bad > good + 1 else LineMatch.ROW


def _usual_kind(column: str) -> str:
    """The last rows outvote the first, which may be settings that happen to have as many fields."""
    commonest = max(VALUES, key=column.count)
    values, words = sum(map(column.count, VALUES)), column.count(WORD)
    ends_in_values = column.endswith(commonest * _SETTLED_ROWS)
    if values and (not words or 2 * values >= len(column) or ends_in_values):
        return commonest
    return WORD if column.strip(BLANK) else BLANK
