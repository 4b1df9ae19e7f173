"""A table within a file while it is being read: which lines are its rows, and where it ends."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from handfit.data.columns.body import Body
from handfit.data.columns.totals import has_summary_label
from handfit.data.layout.header_lines import Header
from handfit.data.layout.name_rows import FirstRows
from handfit.data.layout.numeric_headers import numbers_columns
from handfit.data.layout.shape import LineMatch, Shape
from handfit.data.notes import Tally
from handfit.data.spelling.cells import BLANK, WORD, Line, count_values

_LONGEST_GAP = 120
_MOST_STRAY_PROSE = 10
_LONGEST_TITLE = 60
_RECENT_ROWS = 20
_ROWS_THAT_SETTLE = 3
_SENTENCE = WORD * 4
_TAKEN_UNDER_A_ROW = (LineMatch.ROW, LineMatch.EMPTY, LineMatch.SHORT, LineMatch.NOTED, LineMatch.DOUBTFUL)
_WORDY = (LineMatch.NAMES, LineMatch.DOUBTFUL)
_WITHOUT_VALUES = (LineMatch.NONE, LineMatch.EMPTY, LineMatch.NAMES)

Oddity = Literal["total", "stray", "short", "noted", "repeat", "comment", "apart"]


class LineBlock:
    """Lines that do not fit form a gap. If rows follow it, it either interrupts the table or ends it."""

    def __init__(self, start: FirstRows, header: Header, above: Sequence[Line]) -> None:
        self.shape = Shape(start.shape.kinds.ljust(len(header.names), BLANK))
        self.header = header
        self.above = above
        self.opening, self.dialect, self._options = start.rows, start.dialect, start.options
        names = [*header.names, *[""] * (self.shape.width - len(header.names))]
        self.body = Body(names, self._options, self.dialect.separator, header.units)
        self.body.aliases = header.aliases
        self.recent: deque[Line] = deque(maxlen=_RECENT_ROWS)
        self.below: Sequence[Line] = ()
        """The gap after the last row so far."""
        self.odd: defaultdict[Oddity, Tally] = defaultdict(Tally)
        self._row_width = start.shape.width
        self._spoilt = 0
        self._header_cells = [line.cells for line in header.lines.values()]

    @property
    def is_list(self) -> bool:
        """Whether it looks more like settings or the sentences of a log than like a table."""
        values, words = len(self.shape.value_columns), self.shape.kinds.count(WORD)
        if self.dialect.is_spaced and "|" in self.opening[0].cells:
            return True
        return not any(self.header.names) and words >= values and (values == 1 or self.dialect.is_spaced)

    @property
    def is_settings(self) -> bool:
        """Whether each row names something else, and either has one value or stands under no names."""
        rows = [row for row in self.opening if row.number <= self.body.last_line]
        keys = [row.cells[row.kinds.index(WORD)] for row in rows if row.kinds.lstrip(BLANK).startswith(WORD)]
        if len(keys) < len(rows) or not (len(set(keys)) == len(keys) or all(key[-1] in ":=" for key in keys)):
            return False
        has_names = len({name for name in self.body.names[1:] if name}) > 1  # 'Unit,V,V' is one more setting
        return not has_names or all(count_values(row.kinds) < 2 for row in rows)

    @property
    def heading(self) -> str:
        """The title that stands alone above it."""
        above = [line for line in self.above if line.cells and line.number not in self.header.lines]
        top = min(self.header.lines, default=self.opening[0].number)
        if not above or above[-1].number < top - 2:
            return ""
        last = above[-1]
        filled = [" ".join(last.cells)] if last.loose else [cell for cell in last.cells if cell]
        is_title = len(filled) == 1 and WORD in last.kinds and len(filled[0]) <= _LONGEST_TITLE
        return filled[0].strip("#*=-[]: ") if is_title else ""

    @property
    def weight(self) -> float:
        """How likely this is the table that the user wants: its rows, unless they are of little use."""
        use = 0.4 if len(self.shape.value_columns) == 1 else 1
        if self.is_list or (self.shape.used_width == 1 and not self.header.lines):
            use = 0.1
        if len(self.opening) > 5 and len({row.text for row in self.opening}) == 1 == self.shape.used_width:
            use = 0  # filler
        if self.is_list and _SENTENCE in self.shape.kinds:
            use = 0.0001
        return (self.body.rows - 0.9 * self._spoilt) * use * (1.25 if self.header.lines else 1)

    def take(self, line: Line) -> None:
        match = self.shape.match(line)
        if match in (LineMatch.SHORT, LineMatch.NOTED):
            self.odd["short" if match is LineMatch.SHORT else "noted"].add(line)
        elif match is not LineMatch.ROW:
            self._spoilt += 1
        self.body.add_row(line.number, line.cells)
        self.recent.append(line)

    def extend(self, lines: Sequence[Line], start: int, final: bool) -> tuple[int, bool]:
        """Takes rows from `start` on. Returns where the undecided lines begin, and if the table has ended."""
        for index in range(start, len(lines)):
            line = lines[index]
            match = self._match(line)
            if self._numbers_another_grid(line):
                return self._stop(lines, start, index, ended=True)
            is_asked_for = (
                match is LineMatch.DOUBTFUL and self._options.lines and self._options.has_rules_of_3_1
            )
            if match is LineMatch.ROW or is_asked_for or (index == start and match in _TAKEN_UNDER_A_ROW):
                if index > start:
                    if self._ends_at(lines[start:index], line):
                        return self._stop(lines, start, index, ended=True)
                    self.absorb(lines[start:index])
                self.take(line)
                start = index + 1
            elif index - start > _LONGEST_GAP:
                # Instruments pad a table to its planned length with one line, over and over.
                is_filler = len({each.text for each in lines[start:index]}) == 1 and lines[start].is_content
                if not (is_filler or self._options.lines):
                    return self._stop(lines, start, index, ended=True)
                self.absorb(lines[start : index + 1])
                start = index + 1
        return self._stop(lines, start, len(lines), ended=final)

    def absorb(self, gap: Sequence[Line]) -> None:
        """Sorts the lines that lie between rows into spoilt rows and lines to report."""
        stands_apart = not all(line.cells for line in gap)
        for line in filter(lambda line: line.cells, gap):
            match = self.shape.match(line)
            is_wordy = match in _WORDY or (match is LineMatch.EMPTY and WORD in line.kinds)
            is_remark = match is LineMatch.NAMES and (not self.body.rows or _is_message(line))
            if line.cells in self._header_cells:
                self.odd["repeat"].add(line)
            elif line.comment:
                self.odd["comment"].add(line)
            elif self._is_summary(line):
                self.odd["total"].add(line)
            elif match is LineMatch.NONE or is_remark or (stands_apart and is_wordy):
                self.odd["stray"].add(line)
            else:
                self.take(line)

    def repeats_its_title(self, line: Line) -> bool:
        """'Run 2' between rows that began under 'Run 1', or a count between rows that began under a count."""
        titles = [above for above in self.above if above.cells]
        if not titles or _without_digits(titles[-1].text) != _without_digits(line.text):
            return False
        # Under a header, a second broken row or the same error message again is likelier than a title.
        return not self.header.lines or (
            titles[-1].number not in self.header.lines
            and line.kinds[0] == WORD
            and titles[-1].text != line.text
        )

    def totals_below(self) -> list[Line]:
        return list(takewhile(self._is_summary, (line for line in self.below if line.is_content)))

    def _match(self, line: Line) -> LineMatch:
        if not line.is_content or line.cells in self._header_cells or self._is_summary(line):
            return LineMatch.NONE
        if len(line.cells) > self._row_width and self.shape.has_value_for_label(line):
            return LineMatch.NONE  # the first row of a wider table, directly under a few settings
        return self.shape.match(line)

    def _numbers_another_grid(self, line: Line) -> bool:
        """Column numbers under settings that have as many fields, or under another grid."""
        is_judged = self._options.has_rules_of_3 and not (self._options.lines or self._options.header)
        if not is_judged or (self.header.lines and not self.header.is_inferred):
            return False
        return numbers_columns(line) and not any(map(numbers_columns, self.recent))

    def _is_summary(self, line: Line) -> bool:
        """A line such as 'Total,42' that is no valid row. A valid one is judged later, by its numbers."""
        if self._options.totals == "keep" or not has_summary_label(line):
            return False
        at = line.kinds.find(WORD)
        is_valid = self.shape.match(line) is LineMatch.ROW and at not in self.shape.value_columns[:1]
        return not is_valid and not line.comment and count_values(line.kinds[at:]) > 0

    def _stop(self, lines: Sequence[Line], start: int, end: int, ended: bool) -> tuple[int, bool]:
        self.below = lines[start:end]
        if ended and (totals := self.totals_below()):
            start += self.below.index(totals[-1]) + 1
        return start, ended

    def _ends_at(self, gap: Sequence[Line], row: Line) -> bool:
        """Whether the row after this gap belongs to another table."""
        if self._options.lines:
            return False
        filled = [line for line in gap if line.cells]
        could_be_settings = self.recent and self.recent[-1].kinds.lstrip(BLANK).startswith(WORD)
        is_marked = filled or len(self.shape.value_columns) == 1
        if could_be_settings and is_marked and self.shape.has_value_for_label(row):
            return True
        repeats = [line for line in filled if line.cells in self._header_cells]
        others = [line for line in filled if line not in repeats and not self._is_summary(line)]
        content = [line for line in others if not line.comment]
        prose = [line for line in content if self.shape.match(line) in _WITHOUT_VALUES]
        apart = len(filled) < len(gap)
        if any(line.text.strip() == "&" for line in content):  # Grace's end of a data set
            return True
        if any(self._is_new_header(line, apart) for line in others):
            return True
        if repeats:
            return bool(prose) or (apart and bool(others))
        if len(prose) > _MOST_STRAY_PROSE and any(WORD in line.kinds for line in prose):
            return True
        if others and self.repeats_its_title(others[-1]):
            return True
        is_named = self.header.lines or self.dialect.labels
        return not is_named and bool(prose) and (apart or self.body.rows < _ROWS_THAT_SETTLE)

    def _is_new_header(self, line: Line, apart: bool) -> bool:
        if line.comment:
            had_one = any(own.comment for own in self.header.lines.values())
            return had_one and apart and self.shape.match(line) is LineMatch.NAMES
        filled = [cell for cell in line.cells if cell]
        if _is_message(line) and not apart:
            return False
        if self.shape.match(line) is not LineMatch.NAMES:
            is_early = self.body.rows < _ROWS_THAT_SETTLE
            is_wider = set(line.kinds) <= {WORD, BLANK} and len(filled) >= self.shape.used_width
            return is_wider and (apart or is_early)
        if apart or not self.header.lines or set(filled) & set(self.header.names):
            return True
        # Among the rows, 'vial 3,spilt' and 'leak,leak' are rows whose readings failed.
        words = [line.cells[index] for index in self.shape.value_columns]
        return len(words) > 1 and len(set(words)) == len(words)


def _is_message(line: Line) -> bool:
    """'WARNING: lost atoms' may have as many words as the table has columns."""
    return line.loose and line.cells[0].endswith(":")


def _without_digits(text: str) -> str:
    return re.sub(r"[\d\s.]+", "", text)
