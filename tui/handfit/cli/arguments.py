"""The table of options as click's parameters, with their help and shell completion."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from handfit.analysis.inputs.sources import datasets, load_table
from handfit.data import column_names
from handfit.model import PRESETS
from handfit.options import READING_OPTIONS, Option
from handfit.workspace import Source

F = TypeVar("F", bound=Callable[..., Any])


class ExamplesFirst(click.Command):
    """Help that opens with the command's docstring, and lists the reading options apart."""

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"{self.help}\n")
        reading = {option.name for option in READING_OPTIONS}
        for title, about_reading in (("Options", False), ("Overruling how a file is read", True)):
            params = [each for each in self.get_params(ctx) if (each.name in reading) == about_reading]
            if records := [record for each in params if (record := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)
        if any(each.name == "model" for each in self.params):
            with formatter.section("Presets"):
                formatter.write_text(", ".join(PRESETS))


def complete_source(ctx: click.Context, param: object, incomplete: str) -> list[CompletionItem]:
    folder, slash, stem = incomplete.rpartition("/")
    paths = Path(folder + slash or ".").expanduser().glob("*")
    names = [
        f"{folder}{slash}{each.name}{'/' * each.is_dir()}"
        for each in paths
        if each.name.startswith(stem or "")
    ]
    names = [name for name in names if stem or not name.removeprefix(folder + slash).startswith(".")]
    return [
        CompletionItem(name)
        for name in (*datasets(), *sorted(names))
        if name.startswith(incomplete) and name.isprintable()
    ]


def complete_column(ctx: click.Context, param: object, incomplete: str) -> list[str]:
    given = ctx.params.get("source") or next(iter(ctx.params.get("sources") or ctx.args), "")
    if given in datasets() and not Path(given).is_file():
        names = [column.name for column in load_table(Source("bundled", given)).columns]
    else:
        names = column_names(Path(given).expanduser()) if given else []
    return [name for name in names if name.startswith(incomplete)]


def with_options(*options: Option) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = click.option(
                *option.flags,
                option.name,
                metavar=option.metavar or None,
                help=option.help,
                is_flag=option.is_switch or None,  # with False, click takes a value such as -2 for an option
                multiple=option.repeats,
                shell_complete=partial(_complete_value, option),
            )(command)
        return command

    return decorate


def _complete_value(
    option: Option, ctx: click.Context, param: object, incomplete: str
) -> list[CompletionItem]:
    if option.takes == "file":
        return [CompletionItem(incomplete, type="file")]
    if option.takes == "column":
        return list(map(CompletionItem, complete_column(ctx, param, incomplete)))
    words = option.choices or option.examples()
    return [CompletionItem(word) for word in words if word.startswith(incomplete)]
