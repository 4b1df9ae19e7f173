"""Where the results of `handfit fit` go: standard output, and the files asked for."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import click

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import settled
from handfit.cli.console import complain, progress_line, show, text_width
from handfit.errors import InputError
from handfit.options import OUTPUT_OPTIONS, Value, given_among
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.figure import check_figure
from handfit.report.gathering import gather
from handfit.report.merged_notes import merged_notes
from handfit.report.printed_equation import equation_text
from handfit.report.result import Result
from handfit.report.writers import WRITERS, Paper, format_of, refuse_binary_ending
from handfit.sevenbit import to_ascii
from handfit.store import workspace_file
from handfit.store.opening import Opened, piped_bytes
from handfit.store.safe_writing import refuse_sources, would_overwrite, write_atomically
from handfit.text import inert

Fitted = Sequence[tuple[Analysis, Opened]]
"""The analyses behind a result. There is more than one only for sources that cannot be one table."""


@dataclass(frozen=True)
class Outputs:
    seven_bit: bool
    json: bool = False
    chosen_format: str | None = None
    output: Path | None = None
    plot: bool = False
    equation: str | None = None
    command: bool = False
    rows: Path | None = None
    figure: Path | None = None
    save: Path | None = None
    force: bool = False
    full: bool = False
    sources: tuple[str, ...] = ()  # as they were typed

    @classmethod
    def of(cls, values: Mapping[str, Value], *, seven_bit: bool) -> Self:
        """Each of OUTPUT_OPTIONS is a field."""
        given = given_among(OUTPUT_OPTIONS, values)
        fields: dict[str, Any] = {}
        for option in OUTPUT_OPTIONS:
            if text := given.get(option.name):
                fields[option.name] = option.is_switch or (Path(text) if option.takes == "file" else text)
        return cls(seven_bit, chosen_format=fields.pop("format", None), **fields)

    def __post_init__(self) -> None:
        if self.plot and self.format != "text" and not self.output:
            raise InputError(f"A plot would spoil the {self.format}. Send the report to a file with -o.")
        for path in filter(None, (self.output, self.rows)):
            refuse_binary_ending(path)
        files = [os.path.realpath(each) for each in self.files]
        if len(set(files)) < len(files):
            raise InputError("Two results would go to the same file. Give each its own name.")

    @property
    def format(self) -> str:
        by_name = format_of(self.output) if self.output else "text"
        return self.chosen_format or ("json" if self.json else by_name)

    @property
    def files(self) -> list[Path]:
        return [each for each in (self.output, self.rows, self.figure, self.save) if each]

    @property
    def needs_one_analysis(self) -> bool:
        return bool(self.rows or self.figure or self.save or self.equation or self.command)

    @property
    def spell(self) -> Callable[[str], str]:
        return to_ascii if self.seven_bit else str

    def for_stream(self) -> Self:
        return replace(self, chosen_format="jsonl") if self.format == "json" else self

    def gathered(self, opened: Opened, cache: Cache) -> tuple[Result, Analysis]:
        """The result, and the analysis that every other output is of."""
        analysis = Analysis(opened.table, opened.workspace, cache)
        if self.figure:
            check_figure(analysis, self.figure.suffix.lower().removeprefix("."))
        return gather(analysis, opened.notes, full=self.full), settled(analysis)[0]

    def deliver(self, result: Result, fitted: Fitted) -> None:
        text = self.main_text(result, fitted)
        drawn: dict[Path, str] = {}
        self.write_files(fitted, drawn.__setitem__)
        show(self.plot_text(fitted))
        self.write(text)
        is_on_screen = self.format == "text" and sys.stdout.isatty()
        if self.output or self.equation or self.command or not is_on_screen:
            for note in merged_notes(result):
                complain(note.text)
        for path, about in drawn.items() if sys.stderr.isatty() else ():  # over SSH nobody can open it to see
            complain(f"Wrote {path}: {about}.")

    def write_files(self, fitted: Fitted, tell: Callable[[Path, str], None] = lambda *_: None) -> None:
        """All but the report's. Each is cleared for writing before any is written, that one included."""
        if not self.files:
            return
        from handfit.report import exported_rows, exports  # late: a plain report does not wait for them

        contents, targets, data = {}, self.files, [each for each in map(Path, self.sources) if each.is_file()]
        for analysis, opened in fitted:
            data += workspace_file.data_files(opened.workspace)
            if self.rows:
                contents[self.rows] = exported_rows.rows_contents(analysis, opened.pipe)
            if self.figure:
                contents[self.figure] = exports.figure_contents(
                    analysis, self.figure, partial(tell, self.figure)
                )
            if self.save and opened.workspace.source.kind == "piped":
                targets.append(workspace_file.piped_data_beside(self.save))
        self.clear_to_write(targets, data)
        for path, each in contents.items():
            with progress_line(f"writing {path}") as progress:
                write_atomically(path, each(progress))
        if self.save and fitted:
            ((analysis, opened),) = fitted
            stored = workspace_file.Stored(analysis.workspace, opened.table.fingerprint)
            workspace_file.save(self.save, stored, piped_bytes(opened.workspace.source, opened.pipe))

    def plot_text(self, fitted: Fitted) -> str:
        if not self.plot:
            return ""
        from handfit.report.printed_plot import plot_text

        plots = []
        for analysis, _ in fitted:
            plots += [self.spell(inert(analysis.table.name))] if len(fitted) > 1 else []
            plots.append(plot_text(analysis, text_width(), seven_bit=self.seven_bit))
        return "".join(f"{each}\n" for each in plots)

    def write(self, text: str) -> None:
        if self.output:
            write_atomically(self.output, [text])
        else:
            show(text)

    def clear_to_write(self, paths: list[Path], sources: list[Path]) -> None:
        """Ask about every file before writing any."""
        for path in paths:
            refuse_sources(path, sources)
            if would_overwrite(path) and not self.force:
                can_ask = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
                if not (can_ask and click.confirm(f"Overwrite {str(path)!r}?", err=True)):
                    raise InputError(f"{path} exists. Choose another name, or overwrite it with --force.")

    def main_text(self, result: Result, fitted: Fitted) -> str:
        if self.equation:
            return "".join(equation_text(analysis, self.equation) for analysis, _ in fitted)
        if self.command:
            return "".join(self._command(*each) for each in fitted)
        return WRITERS[self.format](result, Paper(80 if self.output else text_width(), self.spell))

    def _command(self, analysis: Analysis, opened: Opened) -> str:
        workspace = self.save or (opened.saved_as if opened.is_as_saved else None)
        arguments = fit_arguments(analysis) or (workspace and [short_path(workspace)])
        if not arguments:
            raise InputError("Options alone cannot repeat this fit. Add --save FILE.")
        return fit_command(arguments, self.seven_bit) + "\n"
