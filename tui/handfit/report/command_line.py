"""The `handfit fit` command that gives the numbers on screen."""

import os
import shlex
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import datasets
from handfit.options import ANALYSIS_OPTIONS, READING_OPTIONS, BeyondOptions, Option
from handfit.workspace import Edits


def fit_arguments(analysis: Analysis) -> list[str] | None:
    """None where options cannot say it all, and a saved workspace must."""
    source = analysis.workspace.source
    if source.kind not in ("file", "bundled") or analysis.workspace.edits != Edits():
        return None
    if source.kind == "bundled" and Path(source.name).is_file():
        return None  # a file of that name would win over the data set
    name = short_path(Path(source.name)) if source.kind == "file" else source.name
    try:
        return [
            name,
            *(short_path(Path(each)) for each in source.others),
            *(word for each in (*READING_OPTIONS, *ANALYSIS_OPTIONS) for word in _words(each, analysis)),
        ]
    except BeyondOptions:
        return None


def _words(option: Option, analysis: Analysis) -> list[str]:
    texts = option.texts(analysis)
    return option.words(map(short_path, map(Path, texts)) if option.takes == "file" else texts)


def fit_command(arguments: list[str], seven_bit: bool = False) -> str:
    return " ".join(["handfit fit", *(_quoted(word, seven_bit) for word in arguments)])


def short_path(path: Path) -> str:
    """Relative if it lies under the current folder, and never to be taken for an option or a data set."""
    try:
        text = str(path.absolute().relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)
    return f"./{text}" if text.startswith(("-", "~")) or text in datasets() else text


def _quoted(word: str, seven_bit: bool) -> str:
    if word.isprintable() and (word.isascii() or not seven_bit):
        return shlex.quote(word)
    # $'...' spells out the bytes that a terminal would act on or could not show.
    spelt = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "'\\!" else f"\\{byte:03o}"
        for byte in os.fsencode(word)
    )
    return f"$'{''.join(spelt)}'"
