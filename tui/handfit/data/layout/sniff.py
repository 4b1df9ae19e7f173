"""Chooses the dialect: each plausible one is tried on a sample, and the best table found wins."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, takewhile

from handfit.data.layout.block import LineBlock
from handfit.data.layout.dialect import COMMENT_MARKS, Dialect, gutter_spans, split_label, token_spans
from handfit.data.layout.scanner import Scanner
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, DATE, DURATION, VALUES, WORD, Line, kind_of

_SEPARATORS = "\t;,|"
_HINT = re.compile(r'"?sep=([^\w"])"?[,;]*\s*', re.IGNORECASE)
_UNSPLIT = re.compile(r"[\t;,|][-+]?\.?\d|\d[\t;,|]|^[;,|]|[;,|]$|\d  |  [-+]?\d")
_SPACED_DIGITS = re.compile(r"(?:^|,)-?\d+ \d{3},")
_ONE_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
_LABEL_AND_DIGIT = re.compile(r"=\s*[-+]?\d|[^\W\d]\w?[)\]]?:\s*[-+]?\d")
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"(?:[^"]|"")*+"(?![^,;\t|\n])')
_TWO_NUMBERS = re.compile(r'\d"?(?:[,;\t|] *"?|\s+)[-+]?\.?\d')
_SAMPLE_CHARACTERS = 128_000
_OPENING_LINES = 100
_LATER_LINES = 40
_FEW_ROWS = 5
_LONGEST_SAMPLED_LINE = 2000

SampledLines = list[tuple[int, Sequence[str]]]
"""Runs of lines, each with the number of its first."""


def judge_dialect(texts: Sequence[str], options: ReadOptions) -> Dialect:
    """`texts` are the first lines of the file."""
    hint = _HINT.fullmatch(texts[0]) if texts else None
    given = options.separator_mark() or (hint[1].replace(" ", "spaces") if hint else "")
    first, stop = options.line_range().start, options.line_range().stop
    if first > len(texts):
        first, options = 1, replace(options, lines="")
    texts, sample = texts[first - 1 : stop - 1], []
    start = (first_rows(texts) or 0) - _FEW_ROWS
    if start > _OPENING_LINES:  # a long preamble, then perhaps a header
        sample, texts, first = _sample(texts[:_OPENING_LINES], first, options), texts[start:], first + start
    trial = _Trial(sample + _sample(texts, first, options), options)
    joined = "\n".join(trial.texts)
    if labelled := trial.labelled_dialect([given] if given else [*_SEPARATORS, "spaces"]):
        return labelled
    if given and given not in ("spaces", "fixed"):
        return trial.dialect(given)

    candidates = [] if given else [trial.dialect(mark) for mark in _SEPARATORS if mark in joined]
    filled = list(filter(None, trial.texts))
    throughout = [each for each in candidates if all(each.separator in text for text in filled)]
    # A spreadsheet saves each line of a CSV file that it did not split as one quoted cell.
    if throughout and all(map(_ONE_QUOTED_CELL.fullmatch, filled)):
        return throughout[0]._replace(wrapped=True)
    if throughout and len(candidates) == 1 and " " not in joined and "\t" not in joined:
        return candidates[0]
    spaced = trial.spaced_dialects()
    if not given and "\t" in joined and trial.cuts_alike(trial.dialect("\t"), spaced[0]):
        spaced = []
    if given:
        return next((dialect for dialect in spaced if dialect.separator == given), spaced[0])
    ranked = sorted(candidates + spaced, key=lambda dialect: -round(trial.score(dialect), 6))
    # Numbered sentences make a longer list, cut at spaces, than the table that follows them.
    is_list = (best := trial.best_block(ranked[0])) and best.is_list
    return next(filter(trial.has_named_table, ranked), ranked[0]) if is_list else ranked[0]


def _sample(texts: Sequence[str], first: int, options: ReadOptions) -> SampledLines:
    """The start, middle and end, since a preamble or a log can be longer than the table."""
    sizes = takewhile(lambda size: size < _SAMPLE_CHARACTERS, accumulate(map(len, texts), initial=0))
    texts = texts[: len(list(sizes))]
    joined = "\n".join(texts)
    if '"' in joined and options.has_rules_of_2:  # the lines of a long note must not pass for rows
        joined = _QUOTED_CELL.sub(lambda cell: '"note"' if cell[0].count("\n") > 2 else cell[0], joined)
        texts = joined.split("\n")
    if len(texts) <= _OPENING_LINES + 4 * _LATER_LINES:
        return [(first, texts)]
    if len(texts[-1]) > _LONGEST_SAMPLED_LINE:
        return [(first, texts[:_OPENING_LINES])]
    starts = (len(texts) // 2, len(texts) - _LATER_LINES)
    return [(first, texts[:_OPENING_LINES]), *((first + at, texts[at : at + _LATER_LINES]) for at in starts)]


def first_rows(texts: Sequence[str]) -> int | None:
    """Where three lines in a row first have two numbers side by side."""
    run = 0
    for index, text in enumerate(texts):
        if text.strip():
            run = run + 1 if _TWO_NUMBERS.search(text) else 0
        if run == 3:
            return index - 2
    return None


class _Trial:
    def __init__(self, sample: SampledLines, options: ReadOptions) -> None:
        self._sample = sample
        self._options = options
        self.texts = [text for _, texts in sample for text in texts]
        self._marks = _comment_marks(self.texts, options)
        self._tried: dict[Dialect, list[LineBlock]] = {}

    def dialect(self, separator: str) -> Dialect:
        marks = tuple(mark for mark in self._marks if mark != separator)
        return Dialect(separator, marks, has_rules_of_2=self._options.has_rules_of_2)

    def labelled_dialect(self, separators: Sequence[str]) -> Dialect | None:
        """One under which most lines are such as 't=1, T=21.5'."""
        texts = [text for text in self.texts if text.strip()]
        if 2 * sum(bool(_LABEL_AND_DIGIT.search(text)) for text in texts) <= len(texts):
            return None
        for dialect in map(self.dialect, separators):
            [(labels, uses)] = Counter(_labels_of(dialect.split(text)[0]) for text in texts).most_common(1)
            if labels and uses > max(len(texts) / 2, 1):
                return dialect._replace(labels=labels)
        return None

    def has_named_table(self, dialect: Dialect) -> bool:
        named = (block for block in self._blocks(dialect) if block.header.lines and not block.header.doubt)
        return any(len(block.shape.value_columns) > 1 and block.body.rows > 2 for block in named)

    def cuts_alike(self, one: Dialect, other: Dialect) -> bool:
        """Whether their best tables end in the same rows, so that they differ only in the lines above."""
        first, second = self.best_block(one), self.best_block(other)
        if not first or not second or second.body.rows > first.body.rows + _FEW_ROWS:
            return False
        ends = [[(row.number, row.cells) for row in block.recent][-_FEW_ROWS:] for block in (first, second)]
        return ends[0] == ends[1]

    def score(self, dialect: Dialect) -> float:
        """Tables like the best one count too, or a dialect would gain by running them together."""
        best = self.best_block(dialect)
        alike = (block for block in self._blocks(dialect) if best and block.shape.kinds == best.shape.kinds)
        return sum(map(_score, alike))

    def spaced_dialects(self) -> list[Dialect]:
        """The ways to cut at spaces, in order of preference."""
        plain = self.dialect("spaces")
        block = self.best_block(plain)
        if block is None or not any("  " in text or "\t" in text for text in self.texts):
            return [plain]
        dialects = [plain, self.dialect("wide-spaces")] if block.shape.width > 1 else [plain]
        if spans := token_spans([line.text for line in block.opening], block.shape.width):
            dialects.insert(0, plain._replace(spans=spans))
        rows = [line.text for line in self._rows_around(block, plain)]
        if len(gutters := gutter_spans(rows)) > 1 and not any("\t" in row or '"' in row for row in rows):
            dialects.append(plain._replace(separator="fixed", spans=gutters))
        return dialects

    def _lines(self, dialect: Dialect) -> list[Line]:
        return [line for first, texts in self._sample for line in dialect.lines(texts, first)]

    def best_block(self, dialect: Dialect) -> LineBlock | None:
        return max(self._blocks(dialect), key=_score, default=None)

    def _blocks(self, dialect: Dialect) -> list[LineBlock]:
        if dialect not in self._tried:
            scanner = Scanner(dialect, self._options)
            scanner.feed(self._lines(dialect), final=True)
            self._tried[dialect] = scanner.blocks()
        return self._tried[dialect]

    def _rows_around(self, block: LineBlock, dialect: Dialect) -> list[Line]:
        """The unbroken run of lines with values that holds the block's first row, however they split."""
        run: list[Line] = []
        for line in self._lines(dialect):
            if line.is_content and line.number not in block.header.lines and set(line.kinds) & set(VALUES):
                run.append(line)
            elif line.number > block.opening[0].number:
                break
            else:
                run = []
        return run


def _labels_of(cells: Sequence[str]) -> tuple[str, ...]:
    """() unless two fields hold values and each number has a label: one 'chr1:120' is just a cell."""
    labels = tuple(split_label(cell)[0] for cell in cells)
    others = [cell for cell, label in zip(cells, labels, strict=True) if not label and re.search(r"\d", cell)]
    is_labelled = any(labels) and all(kind_of(cell) in DATE + DURATION for cell in others)
    return labels if is_labelled and sum(map(bool, labels)) + len(others) > 1 else ()


def _score(block: LineBlock) -> float:
    """Rows count most. Less if they are ragged or look badly cut, more if the header fits them."""
    rows = block.opening
    ragged = block.odd["short"].count + block.odd["noted"].count
    score = block.weight * (1 - 0.5 * ragged / block.body.rows)
    score *= 1 - 0.8 * sum(map(_is_badly_cut, rows)) / len(rows)
    if block.dialect.separator == "," and any(_SPACED_DIGITS.search(line.text) for line in rows):
        score *= 0.9  # '1 234,5' is rather two numbers, the second with a decimal comma
    if block.header.doubt:
        score *= 0.82
    if block.dialect.separator == "\t" and not block.header.lines:  # tabs may be doubled only to align
        score *= 1 - 0.1 * sum(BLANK in line.kinds.strip(BLANK) for line in rows) / len(rows)
    return score


def _is_badly_cut(line: Line) -> bool:
    words = (cell for cell, kind in zip(line.cells, line.kinds, strict=True) if kind == WORD)
    return any(
        (_UNSPLIT.search(word) and f'"{word}"' not in line.text)
        or all(kind_of(part) in VALUES for part in (word.split()[0], word.split()[-1]))
        for word in words
    )


def _comment_marks(texts: Sequence[str], options: ReadOptions) -> tuple[str, ...]:
    """A mark that starts nearly every line with a digit, as in '#17,2.5', belongs to the data."""
    if options.comments:
        return () if options.comments == "none" else tuple(options.comments.replace(" ", ""))
    rows = [text.lstrip() for text in texts if any(map(str.isdigit, text))]
    return tuple(
        mark
        for mark in COMMENT_MARKS
        if sum(row.startswith(mark) and not row.startswith(f"{mark} ") for row in rows) <= 0.8 * len(rows)
    )
