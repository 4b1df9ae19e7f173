"""A Result in each format. To add one, write a function and list it here and under the option `format`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from handfit.errors import InputError
from handfit.report.document import as_markdown, as_text
from handfit.report.result import Result
from handfit.report.safe_csv import csv_text
from handfit.report.writers.for_a_paper import latex_table, methods_paragraph
from handfit.report.writers.for_programs import csv_rows, json_text
from handfit.report.writers.page import blocks_of

_BINARY_ENDINGS = {
    ".xlsx",
    ".xls",
    ".ods",
    ".docx",
    ".doc",
    ".pdf",
    ".png",
    ".svg",
    ".parquet",
    ".rds",
    ".mat",
}


class Paper(NamedTuple):
    """What the text is written on."""

    width: int = 80
    spell: Callable[[str], str] = str  # turns it into the characters that can be shown


WRITERS: dict[str, Callable[[Result, Paper], str]] = {
    "text": lambda result, paper: as_text(blocks_of(result), paper.width, paper.spell),
    "markdown": lambda result, paper: paper.spell(as_markdown(blocks_of(result))),
    "json": lambda result, _: json_text(result, indent=2 if result.is_one_fit else None),
    "jsonl": lambda result, _: json_text(result, indent=None),
    "csv": lambda result, paper: csv_text(csv_rows(result), paper.spell),
    "methods": lambda result, paper: paper.spell(methods_paragraph(result)),
    "latex": lambda result, paper: paper.spell(latex_table(result)),
}


def refuse_binary_ending(path: Path) -> None:
    """Text under such a name would not open."""
    if path.suffix.lower() in _BINARY_ENDINGS:
        raise InputError(
            f"This is written as text, not as {path.suffix}. Name it .csv for a spreadsheet, or else .txt."
        )


def format_of(path: Path) -> str:
    formats = {".md": "markdown", ".json": "json", ".jsonl": "jsonl", ".csv": "csv", ".tex": "latex"}
    return formats.get(path.suffix.lower(), "text")
