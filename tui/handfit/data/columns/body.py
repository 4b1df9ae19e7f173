"""A table's rows as they arrive: judges each column's kind on its first cells, then only converts."""

import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from handfit.arrays import Ints
from handfit.data import limits
from handfit.data.columns.collector import Buffer, Collector, Parsed, TextCollector
from handfit.data.columns.number_column import NumberCollector
from handfit.data.columns.time_column import DateCollector, DurationCollector
from handfit.data.data_table import LineMap
from handfit.data.read_options import KeepingText, ReadOptions, listed
from handfit.data.spelling.cells import DATE, DURATION, FLAG, MEASURE, MISSING, NUMBER, VALUES, WORD, kind_of
from handfit.data.spelling.names import NameIndex, split_unit, tidy, unique_names
from handfit.data.spelling.numerals import CURRENCIES, evident_mark, numeral
from handfit.data.spelling.times import are_compact_dates, duration_micros
from handfit.data.spelling.unit_symbols import unit_ratio

_BATCH_ROWS = 2000
_BATCH_CELLS = 500_000


class Body:
    def __init__(
        self, names: Sequence[str], options: ReadOptions, separator: str = ",", units: Sequence[str] = ()
    ) -> None:
        """There is a name, which may be blank, for each field."""
        width = len(names)
        self.options = options
        self.names = list(names)
        self.units = [*units[:width], *[""] * (width - len(units))]
        self.aliases: Sequence[tuple[str, ...]] = ()
        self.collectors: list[Collector | None] = [None] * width
        """None for a column that has been blank so far."""
        self.rows = 0
        self.file_mark = options.decimal_mark()
        """The decimal mark that most columns prove, or ""."""
        self.last_line = 0
        self.texts: list[Iterable[Sequence[str]]] | None = [] if isinstance(options, KeepingText) else None
        """The rows as they were written, batch by batch, if that was asked for."""
        self._separator = separator
        self._batch: list[Sequence[str]] = []
        self._batch_lines: list[int] = []
        self._run_rows, self._run_lines = Buffer(), Buffer()
        self._next_line = -1

    def add_column(self, name: str) -> None:
        limits.check_shape(self.rows, len(self.names) + 1)
        self.names.append(name)
        self.units.append("")
        self.collectors.append(None)

    def add_row(self, line: int, cells: Sequence[str]) -> None:
        self._batch.append(cells)
        self._batch_lines.append(line)
        self.rows += 1
        self.last_line = line
        if len(self._batch) >= _BATCH_ROWS or len(self._batch) * len(cells) >= _BATCH_CELLS:
            self.flush()

    def add_lines(self, lines: Ints | range) -> None:
        """Accounts for rows that the caller has put straight into the collectors, after a `flush`."""
        starts = np.array(lines[:1]) if isinstance(lines, range) else lines
        breaks = np.flatnonzero(np.diff(starts, prepend=self._next_line - 1) != 1)
        self._run_rows.extend(self.rows + breaks)
        self._run_lines.extend(starts[breaks])
        self.rows += len(lines)
        self.last_line = int(lines[-1])
        self._next_line = self.last_line + 1
        limits.check_shape(self.rows, len(self.names))

    def flush(self) -> None:
        if not self._batch:
            return
        count, width = len(self._batch), len(self.names)
        columns = list(zip_longest(*self._batch, fillvalue=""))[:width]
        columns += [("",) * count] * (width - len(columns))
        if self.texts is not None:
            self.texts.append(self._batch)
        lines, self._batch, self._batch_lines = self._batch_lines, [], []
        self.rows -= count
        self.add_cells(dict(enumerate(columns)))
        self.add_lines(np.array(lines))

    def add_cells(self, columns: dict[int, Sequence[str]]) -> None:
        """Adds a batch of cells to each of these columns. `add_lines` must follow."""
        fresh = {index: cells for index, cells in columns.items() if self.collectors[index] is None}
        if fresh:
            self._judge(fresh)
        for index, cells in columns.items():
            if collector := self.collectors[index]:
                collector.append(collector.parse(cells))

    def line_map(self) -> LineMap:
        first_rows, first_lines = (run.view().astype(np.int64) for run in (self._run_rows, self._run_lines))
        return LineMap(first_rows, first_lines, self.rows)

    def forced(self, specs: str) -> set[int]:
        """The indices of the columns that `--as-text` or `--as-number` names."""
        if not specs:
            return set()
        names = unique_names([tidy(name) for name in self.names])
        known = NameIndex(names, range(1, len(names) + 1))
        wanted = [specs] if specs in names else listed(specs)
        return {index for spec in wanted for index in known.matches(spec)}

    def _judge(self, columns: dict[int, Sequence[str]]) -> None:
        as_text, as_number = self.forced(self.options.as_text), self.forced(self.options.as_number)
        numbers: list[tuple[NumberCollector, Sequence[str]]] = []
        for index, cells in columns.items():
            sample = [cell for cell in cells if cell][:_BATCH_ROWS]
            if index in as_text:
                collector: Collector | None = TextCollector(self.options)
            else:
                collector = self._collector_for(index, sample, index in as_number)
            if collector:
                collector.append(Parsed(np.full(self.rows, np.nan)))
                self.collectors[index] = collector
            if isinstance(collector, NumberCollector):
                numbers.append((collector, sample))
        if not self.file_mark:
            votes = Counter(filter(None, (evident_mark(sample) for _, sample in numbers)))
            self.file_mark = max(".,", key=votes.__getitem__) if votes else ""
        for number_collector, cells in numbers:
            number_collector.judge(cells, self.file_mark)

    def _collector_for(self, index: int, cells: Sequence[str], as_number: bool) -> Collector | None:
        codes = self.options.missing_codes()
        uses = Counter(cells)
        by_kind: dict[str, list[str]] = {kind: [] for kind in VALUES + WORD + MISSING}
        for cell in uses:
            by_kind[MISSING if cell in codes else kind_of(cell)].append(cell)
        count = {kind: sum(uses[cell] for cell in distinct) for kind, distinct in by_kind.items()}

        stated_unit = self.units[index] or split_unit(self.names[index])[1]
        unit, with_unit = self._unit_of(by_kind[MEASURE], uses, count[NUMBER], stated_unit)
        title = f"{self.names[index]} {stated_unit}"
        numbers = count[NUMBER] + with_unit
        if count[DURATION] and not count[NUMBER]:  # '2 h' beside '1 h 30 min'
            timed = [cell for cell in by_kind[MEASURE] if duration_micros(cell) is not None]
            count[DURATION] += sum(uses[cell] for cell in timed)
        values = max(numbers, count[DATE], count[DURATION])
        others = len(cells) - count[MISSING] - values
        # One word many times over is an instrument's flag, if the numbers are varied enough to be readings.
        one_flag = len(by_kind[WORD]) == 1 and others == count[WORD] and len(by_kind[NUMBER]) > 2
        if not (as_number or others) and are_compact_dates(by_kind[NUMBER], title):
            return DateCollector(self.options)
        is_numeric = numbers == values > 0 and not 0 < numbers <= count[DURATION]
        if as_number or (is_numeric and (values >= others or one_flag)):
            return NumberCollector(self.options, self._separator, unit)
        if values >= others and values:
            if count[DATE] == values:
                return DateCollector(self.options, by_kind[DATE], title)
            return DurationCollector(self.options, by_kind[DURATION], title)
        flags = [cell for cell in by_kind[MISSING] if FLAG.fullmatch(cell) and cell not in codes]
        if not others and flags and not flags[0][0].isalpha():
            return NumberCollector(self.options, self._separator)
        return TextCollector(self.options) if others or flags else None

    def _unit_of(self, cells: Sequence[str], uses: Counter[str], bare: int, stated: str) -> tuple[str, int]:
        """The column's unit, and how many cells convert to it. A lone '5 k' among bare numbers sets none."""
        converts = operator.eq if self.options.convert == "no" else unit_ratio
        units: Counter[str] = Counter()
        for cell in cells:
            if number := numeral(cell):
                units[number.unit] += uses[cell]
        unit = max(units, key=units.__getitem__, default=stated)
        if units[stated] or (bare and converts(unit, stated)):
            unit = stated
        count = sum(count for other, count in units.items() if converts(other, unit))
        return (unit, count) if unit == stated or count >= bare or unit in CURRENCIES else ("", 0)
