"""The options that the explorer and `fit` share, with their shell completion."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from handfit.analysis.inputs.sources import datasets, load_table
from handfit.data import READ_OPTIONS, column_names
from handfit.model import PRESETS
from handfit.workspace import Source

F = TypeVar("F", bound=Callable[..., Any])


class ExamplesFirst(click.Command):
    """Help that opens with the command's docstring, and lists the reading options apart."""

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"{self.help}\n")
        reading = {option.field for option in READ_OPTIONS}
        for title, about_reading in (("Options", False), ("Overruling how a file is read", True)):
            params = [each for each in self.get_params(ctx) if (each.name in reading) == about_reading]
            if records := [record for each in params if (record := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)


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


def _among(*choices: str) -> Callable[[click.Context, object, str], list[str]]:
    return lambda ctx, param, incomplete: [choice for choice in choices if choice.startswith(incomplete)]


def _column(*names: str, about: str) -> Callable[[F], F]:
    return click.option(*names, metavar="COL", help=about, shell_complete=complete_column)


def analysis_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        _column("-x", about="A column's name, its position from 1, or an expression such as log(body)."),
        _column("-y", about="Likewise for y."),
        click.option(
            "-m",
            "--model",
            metavar="MODEL",
            shell_complete=_among(*PRESETS),
            help=f"A formula such as 'a*exp(-x/tau) + c', or one of: {', '.join(PRESETS)}.",
        ),
        click.option(
            "--set",
            metavar="a=1,b=2",
            multiple=True,
            help="Your own model, also tried as a start. Parameters left out are auto.",
        ),
        click.option("--fix", metavar="c=0", multiple=True, help="Hold parameters."),
        click.option(
            "--split", metavar="SPEC", help="Test rows: 0.25, last:0.25, 'x>=1990', kfold:5 or loo."
        ),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**32 - 1),
            metavar="N",
            help="Deals a random split; 0 unless given.",
        ),
        click.option(
            "--test",
            type=click.Path(readable=False),
            metavar="FILE",
            help="Take the test rows from another file.",
        ),
        click.option("--where", metavar="COND", help="Keep the rows that match, as in 'state==\"treated\"'."),
        click.option("--exclude", metavar="3,7", multiple=True, help="Leave out data rows, counted from 1."),
        _column("--sigma", about="Error bars on y, which weight the fit."),
        click.option("--relative-sigma", is_flag=True, help="Rescale the errors to the scatter, as R does."),
        click.option("--predict", metavar="2,3", multiple=True, help="y at these x, with intervals."),
        click.option(
            "--invert", metavar="0.4", multiple=True, help="x from a new reading of y, with its interval."
        ),
        _column("--label", about="Names the points."),
        _column("--colour", "--color", "colour", about="Colours and marks the points by a text column."),
        click.option(
            "--follow", is_flag=True, help="Keep reading a file or pipe that is still being written."
        ),
        click.option(
            "--ascii/--unicode",
            "seven_bit",
            default=None,
            help="7-bit output, or not. The default suits the terminal.",
        ),
        *(
            click.option(
                each.flag,
                metavar=each.metavar,
                help=each.help,
                shell_complete=_among(*each.examples),
            )
            for each in READ_OPTIONS
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
