"""The table of options as click's parameters, with their help."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from handfit.cli.completion import complete_value
from handfit.model import PRESETS
from handfit.options import READING_OPTIONS, Option

F = TypeVar("F", bound=Callable[..., Any])


class ExamplesFirst(click.Command):
    """Help that opens with the command's docstring, and lists the reading options apart."""

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"{self.help}\n")
        reading = {option.name for option in READING_OPTIONS}
        for title, about_reading in (("Options", False), ("Overruling how a file is read", True)):
            params = [each for each in self.get_params(ctx) if (each.name in reading) == about_reading]
            options = [each for each in params if isinstance(each, click.Option)]
            if records := [record for each in options if (record := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)
        if any(each.name == "model" for each in self.params):
            with formatter.section("Presets"):
                formatter.write_text(", ".join(PRESETS))


def with_options(*options: Option) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = click.option(
                *option.flags,
                option.name,
                metavar=option.metavar or None,
                help=option.help,
                is_flag=option.is_switch or None,  # with False, click takes a value such as -2 for an option
                multiple=not option.is_switch,  # so that a repeat can be refused
                shell_complete=partial(complete_value, option),
            )(command)
        return command

    return decorate
