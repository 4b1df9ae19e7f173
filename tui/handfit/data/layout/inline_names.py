"""Names that stand elsewhere than in a header row: beside each value, or in a numbered list."""

import re
from collections import Counter
from collections.abc import Sequence

from handfit.data.spelling.cells import DATE, DURATION, VALUES, WORD, Line, kind_of

_LABELLED = re.compile(r"([^\W\d][^:=]{0,39}?)\s*[:=]\s*([^:=]*)")
_NUMBERED = re.compile(r"(\D{0,20}?)(\d{1,3})(?:[.):=]\s*|\s+[-:=]?\s*)([^\W\d].*)")
_DIGIT = re.compile(r"\d")
_LONGEST_LISTED_NAME = 60


def split_label(cell: str) -> tuple[str, str]:
    """('T', '21.5') from 'T=21.5' or 'T: 21.5'. Any other cell has the label ""."""
    match = _LABELLED.fullmatch(cell)
    return (match[1], match[2]) if match and match[2] and kind_of(match[2]) != WORD else ("", cell)


def usual_labels(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Each field's label, if most rows have the same ones, as in 't=1, T=21.5'."""
    uses = Counter(map(_labels_of, rows))
    labels = max(uses, key=uses.__getitem__, default=())
    return labels if uses[labels] > max(len(rows) / 2, 1) else ()


def _labels_of(cells: Sequence[str]) -> tuple[str, ...]:
    """() unless two fields hold values and each number has a label: one 'chr1:120' is just a cell."""
    labels = tuple(split_label(cell)[0] for cell in cells)
    others = [cell for cell, label in zip(cells, labels, strict=True) if not label and _DIGIT.search(cell)]
    is_labelled = any(labels) and all(kind_of(cell) in DATE + DURATION for cell in others)
    return labels if is_labelled and sum(map(bool, labels)) + len(others) > 1 else ()


def names_before_values(rows: Sequence[Line]) -> list[str]:
    """From rows such as 'Time: 1 Temp: 21.5', where a label is a field of its own."""
    first = rows[0]
    names = [""] * len(first.cells)
    for index, label in enumerate(first.cells[:-1]):
        is_label = label.endswith((":", "=")) and first.kinds[index + 1] in VALUES
        if is_label and len(rows) > 1 and all(row.cells[index : index + 1] == [label] for row in rows):
            names[index + 1] = label[:-1] or (first.cells[index - 1] if index else "")
    return names


def listed_names(above: Sequence[Line], width: int) -> dict[str, Line]:
    """Names given one to a line and numbered from 1 to `width`, as in 'Sig1 Time' or '# Column 1: time'."""
    names: dict[str, Line] = {}
    lead = ""
    for line in above:
        match = _NUMBERED.fullmatch(line.text.strip())
        if match and match[1] == lead and int(match[2]) == len(names) + 1:
            names[match[3]] = line
        elif len(names) == width:
            break
        elif match and int(match[2]) == 1:
            lead, names = match[1], {match[3]: line}
        else:
            names = {}
    is_sound = len(names) == width > 1 and max(map(len, names)) <= _LONGEST_LISTED_NAME
    return names if is_sound else {}
