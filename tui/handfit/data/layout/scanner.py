"""Finds the tables in a stream of lines."""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile

from handfit.data import limits
from handfit.data.columns.totals import has_summary_label
from handfit.data.layout.block import LineBlock
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.header_lines import Header, find_header, given_header
from handfit.data.layout.name_rows import FirstRows
from handfit.data.layout.numeric_headers import numeric_header
from handfit.data.layout.shape import LineMatch, Shape
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import WORD, Line, count_values

_OPENING_ROWS = 24
_LOOKAHEAD = 2 * _OPENING_ROWS
_LINES_KEPT_ABOVE = 200
_LINES_SHOWN = 100
_TABLES_KEPT_AS_TEXT = 8
_WEIGHT_BEYOND_CHANCE = 5  # sentences with numbers in them can make up a few rows


class Scanner:
    """Lines may come in any portions: those that cannot be judged yet wait for more."""

    def __init__(self, dialect: Dialect, options: ReadOptions) -> None:
        self.first_lines: list[Line] = []
        self._dialect = dialect
        self._options = options
        self._given_numbers = options.header_lines()
        self._given: list[Line] = []
        wanted = options.line_range()
        self._wanted = range(max(wanted.start, (self._given_numbers or range(0)).stop), wanted.stop)
        self._above: deque[Line] = deque(maxlen=_LINES_KEPT_ABOVE)
        self._waiting: list[Line] = []
        self._open: LineBlock | None = None
        self._tables: list[LineBlock] = []
        self._best_fragment: LineBlock | None = None
        self._skipped = 0
        self._has_rows = False
        self._preamble_lines = self._preamble_characters = 0

    def feed(self, lines: Sequence[Line], final: bool = False) -> None:
        self.first_lines += lines[: _LINES_SHOWN - len(self.first_lines)]
        queue = self._waiting + self._within_range(lines)
        index = 0
        needed = 1 if final else _LOOKAHEAD
        while self._open or len(queue) - index >= needed:
            if self._open:
                index, ended = self._open.extend(queue, index, final)
                self._has_rows |= self._open.weight >= _WEIGHT_BEYOND_CHANCE
                if not ended:
                    break
                self._close(self._open)
            else:
                self._open = self._start(queue, index)
                if not self._open:
                    self._skip(queue[index])
                index += 1
        self._waiting = queue[index:]

    def pass_over(self, lines: int) -> None:
        """Counts lines that belong to no table."""
        self._skipped += lines
        limits.check_skipped(self._skipped)

    def block_awaiting_rows(self) -> LineBlock | None:
        """The open table, if rows that come next may go straight into it."""
        if not self._open or any(line.cells for line in self._waiting):
            return None
        self._waiting, self._open.below = [], ()
        return self._open

    def blocks(self) -> list[LineBlock]:
        """The tables so far, and the best run of lines that is no table, if it outweighs them."""
        tables = [*self._tables, *([self._open] if self._open and _is_table(self._open) else [])]
        fragments = [block for block in (self._best_fragment, self._open) if block and block not in tables]
        heaviest = max((block.weight for block in tables), default=0)
        tables += [block for block in fragments if block.weight > heaviest][:1]
        return sorted(tables, key=lambda block: block.opening[0].number)

    def _skip(self, line: Line) -> None:
        self._above.append(line)
        self.pass_over(1)
        if line.cells and not self._has_rows:
            self._preamble_lines += 1
            self._preamble_characters += len(line.text)
            limits.check_skipped(self._skipped, self._preamble_lines, self._preamble_characters)

    def _within_range(self, lines: Sequence[Line]) -> list[Line]:
        """Lines above the range can still supply its header."""
        for line in takewhile(lambda line: line.number < self._wanted.start, lines):
            if self._given_numbers and line.number in self._given_numbers:
                self._given.append(line)
            elif not line.is_mostly_values:
                self._above.append(line)
        return [line for line in lines if line.number in self._wanted]

    def _start(self, lines: Sequence[Line], index: int) -> LineBlock | None:
        """A table whose first row is this line, if it agrees with those that follow."""
        line = lines[index]
        if line.comment or not count_values(line.kinds):
            return None
        opening = _opening_rows(lines[index : index + _LOOKAHEAD])
        shape = Shape.of([row for row in opening[1:] if not has_summary_label(row)] or opening)
        if not shape.value_columns or len(opening) < 3:
            shape = _shape_of_few(opening)
        if not shape.value_columns or shape.match(line) in (LineMatch.NONE, LineMatch.NAMES):
            return None
        limits.check_shape(1, shape.width)
        above = list(self._above)
        start = FirstRows(shape, opening, self._dialect, self._options)
        header = self._header(above, start)
        last_above = next((other for other in reversed(above) if other.cells), line)
        # 'Gain,2' above 'Offset,3' is one more setting, not a header.
        is_setting = last_above.comment or last_above.kinds == line.kinds
        if self._given_numbers is None and (last_above.number not in header.lines or is_setting):
            numbers = numeric_header(opening, only_if_certain=not self._options.has_rules_of_3)
            if numbers and not (numbers.is_inferred and (any(header.names) or shape.could_name(line.kinds))):
                return LineBlock(start._replace(rows=opening[1:]), numbers, [*above, line])
            if shape.could_name(line.kinds) or shape.match(line) is LineMatch.SHORT:
                return None

        block = LineBlock(start, header, above[-_OPENING_ROWS:])
        if header.lines:
            header_end = max(self._wanted.start - 1, *header.lines)
            between = (other for other in above if other.number > header_end)
            block.absorb([other for other in between if _could_be_a_row(other, block.shape)])
        block.take(line)
        return block

    def _header(self, above: Sequence[Line], start: FirstRows) -> Header:
        if self._given and not self._tables:
            below = [line for line in above if line.number > self._given[-1].number]
            return given_header(self._given, below, start)
        if self._given_numbers == range(0):
            return Header()
        # A run under a title of its own, such as 'Step 2 of 3', shares the header of the run before.
        before = self._tables[-1] if self._tables else None
        between = [line for line in above if line.cells]
        is_next_run = before and len(between) == 1 and before.repeats_its_title(between[0])
        if before and is_next_run and before.shape.used_width == start.shape.used_width:
            return before.header
        return find_header(above, start)

    def _close(self, block: LineBlock) -> None:
        self._open = None
        if _is_table(block) or (self._given and not self._tables):
            self._tables.append(block)
            self._above.clear()
            if len(self._tables) > _TABLES_KEPT_AS_TEXT:
                block.body.flush()
            return
        if self._tables and not block.header.lines:
            self._tables[-1].odd["apart"].add(*filter(self._tables[-1].shape.holds, block.recent))
        self._above.extend(block.recent)  # it may yet prove to be a header such as 'x,1,2'
        self.pass_over(len(block.recent))
        is_usable = block.body.rows > 1 or block.header.lines or WORD not in block.shape.kinds
        if is_usable and (not self._best_fragment or block.weight > self._best_fragment.weight):
            self._best_fragment = block


def _could_be_a_row(line: Line, shape: Shape) -> bool:
    """Without values, a line under the header that does not fit is a title or a marker, and no spoilt row."""
    if line.comment:
        return shape.holds(line)
    return count_values(line.kinds) > 0 or shape.match(line) is not LineMatch.NONE


def _opening_rows(lines: Sequence[Line]) -> list[Line]:
    """The first line and those after it that seem to belong to the same table."""
    rows: list[Line] = []
    for line in lines:
        if not line.is_content:
            if len(rows) >= 3:
                break
        elif count_values(line.kinds):
            if rows and line.loose and line.kinds.count(WORD) > rows[0].kinds.count(WORD) + 3:
                break
            rows.append(line)
        elif WORD in line.kinds[1:] or (line.kinds[0] == WORD and rows[0].kinds[0] != WORD):
            break  # names or prose, unlike a row that has only its label
        if len(rows) == _OPENING_ROWS:
            break
    return rows


def _shape_of_few(rows: Sequence[Line]) -> Shape:
    """Too few rows to vote: the last of those as wide as the first decides, as it is not the header."""
    alike = [row for row in rows if len(row.kinds) == len(rows[0].kinds) and not has_summary_label(row)]
    return Shape.of([max(reversed(alike or rows[:1]), key=lambda row: count_values(row.kinds))])


def _is_table(block: LineBlock) -> bool:
    """Whether it is worth naming to the user, unlike a few settings or a line of a log."""
    rows, values = block.body.rows, len(block.shape.value_columns)
    if block.is_list or not block.weight:
        return False
    if values == 1:
        return rows >= (3 if block.header.lines else 5)
    return rows >= 2 or (bool(block.header.lines) and WORD not in block.shape.kinds)
