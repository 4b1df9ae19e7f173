"""Where the results of `handfit fit` go: standard output, and the files asked for."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import click

from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import Findings
from handfit.analysis.results.group_findings import GroupFindings
from handfit.cli.console import complain, progress_line, show, text_width
from handfit.errors import InputError
from handfit.options import OUTPUT_OPTIONS, Value, given_among
from handfit.report import exports
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.printed_equation import equation_text
from handfit.report.printed_plot import plot_text
from handfit.sevenbit import to_ascii
from handfit.store import workspace_file
from handfit.store.opening import Opened, piped_bytes
from handfit.store.safe_writing import refuse_sources, would_overwrite, write_atomically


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
    title: str | None = None
    x_title: str | None = None
    y_title: str | None = None
    save: Path | None = None
    force: bool = False
    panels: bool = False
    source: str = ""  # as it was typed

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
        files = [os.path.realpath(each) for each in self.files]
        if len(set(files)) < len(files):
            raise InputError("Two results would go to the same file. Give each its own name.")

    @property
    def format(self) -> str:
        by_name = exports.format_of(self.output) if self.output else "text"
        return self.chosen_format or ("json" if self.json else by_name)

    @property
    def files(self) -> list[Path]:
        return [each for each in (self.output, self.rows, self.figure, self.save) if each]

    @property
    def width(self) -> int:
        return 80 if self.output else text_width()

    @property
    def spell(self) -> Callable[[str], str]:
        return to_ascii if self.seven_bit else str

    def for_stream(self) -> Self:
        return replace(self, chosen_format="jsonl") if self.format == "json" else self

    def deliver(self, findings: Findings | GroupFindings, opened: Opened) -> None:
        text = self.main_text(findings, opened)
        self.write_files(findings, opened)
        show(self.plot_text(findings))
        self.write(text)
        self.warn(findings.cautions)

    def warn(self, cautions: list[str]) -> None:
        """On standard error, unless the report that holds them is on the screen."""
        is_report_on_screen = (
            self.format == "text"
            and sys.stdout.isatty()
            and not (self.output or self.equation or self.command)
        )
        if not is_report_on_screen:
            for warning in cautions:
                complain(warning)

    def write_files(self, findings: Findings | GroupFindings, opened: Opened) -> None:
        """All but the report's. Each is cleared for writing before any is written, that one included."""
        analysis = self._dressed(findings.analysis)
        contents = {self.rows: exports.rows_contents(analysis, opened.pipe)} if self.rows else {}
        if self.figure:
            contents[self.figure] = exports.figure_contents(analysis, self.figure)
        targets = self.files
        if self.save and opened.workspace.source.kind == "piped":
            targets.append(workspace_file.piped_data_beside(self.save))
        self.clear_to_write(targets, workspace_file.data_files(opened.workspace))
        for path, each in contents.items():
            with progress_line(f"writing {path}") as progress:
                write_atomically(path, each(progress))
        if self.save:
            stored = workspace_file.Stored(analysis.workspace, opened.table.fingerprint)
            workspace_file.save(self.save, stored, piped_bytes(opened.workspace.source, opened.pipe))

    def plot_text(self, findings: Findings | GroupFindings) -> str:
        if not self.plot:
            return ""
        return plot_text(self._dressed(findings.analysis), text_width(), seven_bit=self.seven_bit) + "\n"

    def _dressed(self, analysis: Analysis) -> Analysis:
        given = {
            name: each for name in ("title", "x_title", "y_title", "panels") if (each := getattr(self, name))
        }
        return analysis.of(analysis.workspace.with_extras(**given))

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

    def main_text(self, findings: Findings | GroupFindings, opened: Opened) -> str:
        if self.equation:
            return equation_text(findings.analysis, self.equation)
        if self.command:
            workspace = self.save or (opened.saved_as if opened.is_as_saved else None)
            arguments = fit_arguments(findings.analysis) or (workspace and [short_path(workspace)])
            if not arguments:
                raise InputError("Options alone cannot repeat this fit. Add --save FILE.")
            return fit_command(arguments, self.seven_bit) + "\n"
        return exports.report_text(findings, self.format, self.width, self.spell, self.source)
