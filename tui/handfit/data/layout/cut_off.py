"""Judges a last line that has no line end: typed that way, or cut off in mid-write?"""

import re
from typing import Literal

from handfit.data.layout.block import Block
from handfit.data.layout.shape import Fit
from handfit.data.spelling.cells import BLANK, MISSING, VALUES, WORD, Line

_DIGITS_AFTER_MARK = re.compile(r"[.,]\d+.*")
_LEAST_ROWS = 3
_CONVINCING_ROWS = 10


def judge_last_line(block: Block, line: Line) -> Literal["whole", "doubtful", "cut off"]:
    """`line` comes directly under the block's last row."""
    earlier = list(block.recent)
    if not line.is_content or not earlier or (line.kinds[0] == WORD and block.shape.kinds[0] != WORD):
        return "whole"
    last = len(line.cells) - 1
    if last + 1 < min(len(row.cells) for row in earlier):
        return "cut off" if line.kinds[0] != WORD or block.shape.fit(line) is Fit.SHORT else "whole"
    if last >= block.shape.width or block.shape.kinds[last] not in VALUES or line.text[-1:] in ' \t"':
        return "whole"
    cell, kind = line.cells[last], line.kinds[last]
    above = [row.cells[last] for row in earlier if len(row.cells) > last and row.kinds[last] in VALUES]
    if kind not in VALUES:
        is_start = kind == BLANK or bool(re.fullmatch(r"[-+]?[\d.,:/-]*(?:[eEdDT][-+]?)?", cell))
        return (
            "cut off"
            if is_start and all(row.kinds[last : last + 1] not in BLANK + MISSING for row in earlier)
            else "whole"
        )

    # A program writes the same number of decimals in every row, so fewer means that some are lost.
    lengths = {_tail_length(other) for other in above}
    if len(above) < _LEAST_ROWS or len(lengths) > 1 or _tail_length(cell) >= min(lengths):
        return "whole"
    return (
        "cut off"
        if len(above) >= _CONVINCING_ROWS or min(lengths) > 2 or _loses_digits(cell, above[-1])
        else "doubtful"
    )


def _tail_length(cell: str) -> int:
    match = _DIGITS_AFTER_MARK.search(cell)
    return len(match[0]) if match else 0


def _loses_digits(cell: str, previous: str) -> bool:
    return cell.endswith((".", ",")) or len(cell) < len(previous) - _tail_length(previous)
