"""A report as blocks, and those blocks as terminal lines or Markdown."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from rich.cells import cell_len

from handfit.text import inert

Tone = Literal["heading", "prose", "formula", "your formula", "warning", "header", "row"]
Line = tuple[str, Tone]

_FORMULAS: tuple[Tone, ...] = ("formula", "your formula")
LINE = 72  # a longer formula is kept for the full report, or at least from the top


class Text(NamedTuple):
    text: str
    tone: Tone = "prose"


class Grid(NamedTuple):
    """The first row is the header, and the first column names the rows."""

    rows: Sequence[Sequence[str]]
    optional: int = 0  # so many of its last columns are left out where they do not fit


Block = Text | Grid
BREAK = Text("", "heading")  # sets what follows apart, with no heading


def as_lines(
    blocks: Sequence[Block], width: int, spell: Callable[[str], str] = str, whole_formulas: bool = False
) -> list[Line]:
    """`spell` is applied before measuring. Whole formulas are not wrapped, so that they can be copied."""
    lines: list[Line] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        is_heading = isinstance(block, Text) and block.tone == "heading"
        under_heading = isinstance(before, Text) and before.tone == "heading"
        if before and not under_heading and (is_heading or Grid in (type(block), type(before))):
            lines.append(("", "prose"))
        if isinstance(block, Grid):
            lines += _grid_lines(
                [[spell(inert(cell)) for cell in row] for row in block.rows], width, block.optional
            )
            continue
        text = spell(inert(block.text))
        if whole_formulas and block.tone in _FORMULAS:
            lines.append((text, block.tone))
            continue
        wrapped = textwrap.wrap(text, max(width, 20), subsequent_indent="  ", break_on_hyphens=False)
        lines += [(line, block.tone) for line in wrapped]
    return lines


def as_text(blocks: Sequence[Block], width: int = 80, spell: Callable[[str], str] = str) -> str:
    return "".join(f"{line}\n" for line, _ in as_lines(blocks, width, spell, whole_formulas=True))


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(_markdown(each) for each in blocks if each != BREAK) + "\n"


def _grid_lines(rows: list[list[str]], width: int, optional: int) -> Iterator[Line]:
    """Columns that do not fit go into a second grid below, under the same row names."""
    sizes = [max(cell_len(row[column]) for row in rows) for column in range(len(rows[0]))]
    groups: list[list[int]] = [[]]
    for column in range(1, len(sizes)):
        if groups[-1] and sizes[0] + sum(sizes[each] + 2 for each in [*groups[-1], column]) > width:
            if column >= len(sizes) - optional:
                break
            groups.append([])
        groups[-1].append(column)
    for group in groups:
        if group is not groups[0]:
            yield "", "prose"
        for row in rows:
            cells = [" " * (sizes[column] + 2 - cell_len(row[column])) + row[column] for column in group]
            name = row[0] + " " * (sizes[0] - cell_len(row[0]))
            yield (name + "".join(cells)).rstrip(), "header" if row is rows[0] else "row"


def _markdown(block: Block) -> str:
    if isinstance(block, Grid):
        header, *body = ("| " + " | ".join(map(_escaped, row)) + " |" for row in block.rows)
        return "\n".join([header, "| --- |" + " ---: |" * (len(block.rows[0]) - 1), *body])
    if block.tone in _FORMULAS:
        return f"    {inert(block.text)}"
    return {"heading": "## ", "warning": "> "}.get(block.tone, "") + _escaped(block.text)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#!~$&]", r"\\\g<0>", inert(text))
