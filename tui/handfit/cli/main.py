"""The command tree, and the one place where a failure becomes a message and an exit code."""

import sys

import click
from click.shell_completion import CompletionItem

from handfit.cli.completion import complete_source
from handfit.cli.console import complain
from handfit.cli.explore import explore
from handfit.cli.fit_command import fit
from handfit.cli.learn import learn
from handfit.cli.small_commands import list_datasets, list_recovered, simulate
from handfit.errors import HandfitError


class _ExplorerByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = bool(args) and args[0] in self.commands
        completing_first_word = ctx.resilient_parsing and not args
        return super().parse_args(ctx, args if named or completing_first_word else [str(explore.name), *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        if incomplete.startswith("-"):
            return explore.shell_complete(ctx, incomplete)
        return [*super().shell_complete(ctx, incomplete), *complete_source(ctx, None, incomplete)]


handfit = _ExplorerByDefault(
    "handfit",
    commands=[explore, fit, learn, list_datasets, simulate, list_recovered],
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
