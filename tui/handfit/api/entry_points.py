"""`handfit.fit` and `handfit.explore`."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from handfit.analysis.cache import Cache
from handfit.api.fit_result import FitResult
from handfit.api.in_memory import Columns, as_csv, with_tables_as_files
from handfit.api.keywords import as_arguments, option_values, plain_messages
from handfit.api.own_process import run_handfit
from handfit.cli.console import is_dumb
from handfit.cli.explore import refuse_mistakes
from handfit.cli.outputs import Outputs
from handfit.data import ReadOptions, Spool
from handfit.errors import InputError
from handfit.notes import Severity
from handfit.options import (
    ANALYSIS_OPTIONS,
    OUTPUT_OPTIONS,
    READING_OPTIONS,
    Request,
    Value,
    refuse_toss_up,
)
from handfit.remedies import spelled
from handfit.report.merged_notes import merged_notes
from handfit.store.opening import Opened, open_source, open_workspace
from handfit.text import counted
from handfit.workspace import Source

Data = Columns | str | os.PathLike[str]
Models = str | Sequence[str] | None

_EXPLORE_OPTIONS = (*ANALYSIS_OPTIONS, *READING_OPTIONS)
_FIT_OPTIONS = (*(each for each in _EXPLORE_OPTIONS if each.name != "follow"), *OUTPUT_OPTIONS)
_LEFT_BY_A_KEY = (0, 130)


def fit(data: Data, model: Models = None, **options: object) -> FitResult:
    """Fit a preset or a formula to a DataFrame, a mapping of arrays, a file or a bundled data set.

    The keywords are the options of `handfit fit`: x="t", sigma="error", fix={"offset": 0}, time_unit="h".
    With "auto" or a list of models, it ranks them and fits the first.
    With groups, `result["treated"]` is that of one. Raises InputError, or FitError if there is no fit.
    """
    values = option_values("fit", _FIT_OPTIONS, {"model": model, **with_tables_as_files(options)})
    with plain_messages(), _given(data, values) as given:
        outputs, cache = Outputs.of(values, seven_bit=bool(values.get("ascii"))), Cache()
        opened = given.opened(cache)
        refuse_toss_up(opened, cache)
        return _result(opened, cache, outputs)


def explore(data: Data, model: Models = None, **options: object) -> FitResult:
    """Open the explorer in this terminal, and return the fit that it is left with.

    The data and the keywords are those of `fit`, apart from the ones that print or write results.
    """
    values = option_values("explore", _EXPLORE_OPTIONS, {"model": model, **options})
    if is_dumb():
        raise InputError(
            "The explorer needs a terminal that can move its cursor. handfit.fit works anywhere."
        )
    with plain_messages(), _given(data, values) as given, TemporaryDirectory(prefix="handfit-") as folder:
        cache = Cache()
        refuse_mistakes(given.opened(cache), cache)
        left = Path(folder) / "left.handfit"
        words = as_arguments(_EXPLORE_OPTIONS, given.values)
        if given.stream:
            given.stream.seek(0)
        status = run_handfit(["explore", "--hand-back", str(left), *words, "--", given.name], given.stream)
        if status not in _LEFT_BY_A_KEY or not left.exists():
            raise InputError(f"The explorer ended with status {status}. `handfit --resume` reopens its work.")
        opened = open_workspace(left, ReadOptions())
        if given.stream and opened.workspace.source.kind == "piped":
            opened = _named_as_data(opened)
        return _result(opened, Cache(), Outputs(seven_bit=False))


@dataclass(frozen=True)
class _GivenData:
    """The caller's data and options, as a command line would have them."""

    name: str
    values: dict[str, Value]
    stream: IO[bytes] | None = None  # holds data that came from memory

    def opened(self, cache: Cache) -> Opened:
        request = Request.of(self.values | {"follow": False})
        if self.stream is None:
            return request.applied(request.open(self.name), cache)
        piped = open_source(Source("piped", options=request.reading), pipe=Spool(self.stream.fileno()))
        return request.applied(_named_as_data(piped), cache)


@contextmanager
def _given(data: Data, values: dict[str, Value]) -> Iterator[_GivenData]:
    if isinstance(data, str | os.PathLike):
        yield _GivenData(os.fspath(data), values)
        return
    text, reading = as_csv(data)
    for name, separator in (("as_text", ","), ("levels", ";")):  # the caller's add to those of the categories
        if name in reading and name in values:
            values = values | {name: f"{reading[name]}{separator}{values[name]}"}
    with TemporaryFile() as stream:
        stream.write(text)
        stream.seek(0)
        yield _GivenData("-", reading | values, stream)


def _named_as_data(opened: Opened) -> Opened:
    """That it went by way of CSV is nothing to the caller."""
    table = opened.table
    reading = table.reading._replace(summary=f"{counted(len(table), 'row')} from Python")
    return replace(opened, table=replace(table, name="data", reading=reading))


def _result(opened: Opened, cache: Cache, outputs: Outputs) -> FitResult:
    result, analysis = outputs.gathered(opened, cache)
    fitted = [(analysis, opened)]
    text = outputs.main_text(result, fitted)
    outputs.write_files(fitted)
    if outputs.output:
        outputs.write(text)
    if result.exit_status:  # a script that only reads the parameters must hear of it too
        why = [each.text for each in merged_notes(result) if each.severity <= Severity.WARNING]
        warnings.warn(spelled(" ".join(["This fit cannot be trusted.", *why])), stacklevel=3)
    return FitResult(result, analysis, outputs.plot_text(fitted) + text)
