"""Where the results of `handfit fit` go: standard output, and the files asked for."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import click

from handfit.analysis.results.findings import Findings
from handfit.cli.console import complain, progress_line, show, text_width
from handfit.errors import InputError
from handfit.model import LANGUAGES
from handfit.report import exports
from handfit.report.command_line import fit_arguments, fit_command, short_path
from handfit.report.record import as_row
from handfit.report.sheets import csv_text
from handfit.sevenbit import to_ascii
from handfit.store import workspace_file
from handfit.store.opening import Opened, piped_bytes
from handfit.store.safe_writing import refuse_sources, write_atomically

F = TypeVar("F", bound=Callable[..., Any])

_FILE = click.Path(path_type=Path, readable=False)


def output_options(command: F) -> F:
    options = [
        click.option(
            "--json",
            "as_json",
            is_flag=True,
            help="Strict JSON at full precision; a line each for many fits.",
        ),
        click.option(
            "--format",
            "chosen_format",
            type=click.Choice(["text", "markdown", "json", "jsonl", "csv"]),
            help="The default is text, or what --output's name ends in.",
        ),
        click.option("-o", "--output", type=_FILE, metavar="FILE", help="Write the report here instead."),
        click.option("--plot", is_flag=True, help="Print the plot too."),
        click.option(
            "--equation", type=click.Choice(list(LANGUAGES)), help="Print only the best fit's equation."
        ),
        click.option("--command", is_flag=True, help="Print only the command that repeats this fit."),
        click.option("--rows", type=_FILE, metavar="FILE", help="Write the rows with fitted values as CSV."),
        click.option("--figure", type=_FILE, metavar="FILE", help="Write a figure: .svg, .png or .pdf."),
        click.option("--title", metavar="TEXT", help="The figure's title."),
        click.option("--x-title", metavar="TEXT", help="The figure's name for x."),
        click.option("--y-title", metavar="TEXT", help="The figure's name for y."),
        click.option("--save", type=_FILE, metavar="FILE", help="Save a workspace for the explorer."),
        click.option("--force", is_flag=True, help="Overwrite files without asking. Never the data."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@dataclass(frozen=True)
class Outputs:
    seven_bit: bool
    as_json: bool = False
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

    def __post_init__(self) -> None:
        if self.plot and self.format != "text" and not self.output:
            raise InputError(f"A plot would spoil the {self.format}. Send the report to a file with -o.")
        files = [os.path.realpath(each) for each in self.files]
        if len(set(files)) < len(files):
            raise InputError("Two results would go to the same file. Give each its own name.")

    @property
    def format(self) -> str:
        by_name = exports.format_of(self.output) if self.output else "text"
        return self.chosen_format or ("json" if self.as_json else by_name)

    @property
    def files(self) -> list[Path]:
        return [each for each in (self.output, self.rows, self.figure, self.save) if each]

    @property
    def spell(self) -> Callable[[str], str]:
        return to_ascii if self.seven_bit else str

    def for_stream(self) -> Self:
        return replace(self, chosen_format="jsonl") if self.format == "json" else self

    def deliver(self, findings: Findings, opened: Opened) -> None:
        analysis = findings.analysis
        titles = {name: text for name in ("title", "x_title", "y_title") if (text := getattr(self, name))}
        analysis = analysis.of(analysis.workspace.with_extras(**titles))
        contents = {self.rows: exports.rows_contents(analysis)} if self.rows else {}
        if self.figure:
            contents[self.figure] = exports.figure_contents(analysis, self.figure)
        text = self._main_text(findings, opened)
        piped = (
            [workspace_file.piped_data_beside(self.save)]
            if self.save and opened.workspace.source.kind == "piped"
            else []
        )
        self.clear_to_write([*self.files, *piped], [*workspace_file.data_files(opened.workspace)])
        for path, each in contents.items():
            with progress_line(f"writing {path}") as progress:
                write_atomically(path, each(progress))
        if self.save:
            stored = workspace_file.Stored(analysis.workspace, opened.table.fingerprint)
            workspace_file.save(self.save, stored, piped_bytes(opened.workspace.source, opened.pipe))
        if self.plot:
            show(exports.plot_text(analysis, text_width(), seven_bit=self.seven_bit) + "\n")
        self.write(text)
        if (
            not (self.format == "text" and sys.stdout.isatty())
            or self.output
            or self.equation
            or self.command
        ):
            for warning in warnings_of(findings):
                complain(warning)

    def write(self, text: str) -> None:
        if self.output:
            write_atomically(self.output, [text])
        else:
            show(text)

    def clear_to_write(self, paths: list[Path], sources: list[Path]) -> None:
        """Ask about every file before writing any."""
        for path in paths:
            refuse_sources(path, sources)
            if path.is_file() and not self.force:
                can_ask = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
                if not (can_ask and click.confirm(f"Overwrite {str(path)!r}?", err=True)):
                    raise InputError(f"{path} exists. Choose another name, or overwrite it with --force.")

    def _main_text(self, findings: Findings, opened: Opened) -> str:
        if self.equation:
            return exports.equation_text(findings.analysis, self.equation)
        if self.command:
            workspace = self.save or (opened.saved_as if opened.is_as_saved else None)
            arguments = fit_arguments(findings.analysis) or (workspace and [short_path(workspace)])
            if not arguments:
                raise InputError("Options alone cannot repeat this fit. Add --save FILE.")
            return fit_command(arguments, self.seven_bit) + "\n"
        if self.format == "csv":
            row = {"source": findings.analysis.table.name, **as_row(findings)}
            return csv_text([list(row), list(row.values())], self.spell)
        return exports.report_text(findings, self.format, 80 if self.output else text_width(), self.spell)


def warnings_of(findings: Findings) -> list[str]:
    return [*(str(each) for each in findings.analysis.rows.dropped if not each.by_choice), *findings.warnings]
