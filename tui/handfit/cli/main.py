"""The command tree, and the one place where a failure becomes a message and an exit code."""

import sys
from pkgutil import resolve_name
from typing import cast

import click
from click.shell_completion import CompletionItem

from handfit.cli.completion import complete_source
from handfit.cli.console import complain
from handfit.errors import HandfitError

_COMMANDS = {  # each is imported when it is asked for, so that none waits for the others
    "explore": "explore:explore",
    "fit": "fit_command:fit",
    "learn": "learn:learn",
    "datasets": "small_commands:list_datasets",
    "simulate": "small_commands:simulate",
    "recovered": "small_commands:list_recovered",
}


def _command(name: str) -> click.Command:
    return cast(click.Command, resolve_name(f"handfit.cli.{_COMMANDS[name]}"))


class _ExplorerByDefault(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = bool(args) and args[0] in _COMMANDS
        completing_first_word = ctx.resilient_parsing and not args
        return super().parse_args(ctx, args if named or completing_first_word else ["explore", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        if incomplete.startswith("-"):
            return _command("explore").shell_complete(ctx, incomplete)
        return [*super().shell_complete(ctx, incomplete), *complete_source(ctx, None, incomplete)]


handfit = _ExplorerByDefault(
    "handfit",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def run(arguments: list[str] | None = None) -> int:
    try:
        status = handfit.main(arguments, prog_name="handfit", standalone_mode=False)
        sys.stdout.flush()
    except click.Abort:
        return 130
    except click.ClickException as error:
        complain(f"{error.format_message()} See handfit --help.")
        return 2
    except HandfitError as error:
        complain(str(error))
        return error.exit_code
    except MemoryError:
        complain("There is not enough memory for this table. Try part of it with --lines.")
        return 2
    except Exception as error:  # a bug: the user gets one line, and the log gets the traceback
        from handfit.store.state_folder import report_crash

        print(report_crash(error), file=sys.stderr)
        return 70
    return status if isinstance(status, int) else 0
