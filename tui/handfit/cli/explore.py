"""`handfit SOURCE`: open the table, check the options against it, and start the explorer."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from handfit import __version__
from handfit.analysis.cache import Cache, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused
from handfit.analysis.results.candidates import refuse_unlike
from handfit.cli.arguments import ExamplesFirst, with_options
from handfit.cli.completion import complete_source
from handfit.cli.console import chosen_seven_bit, complain, is_dumb, needs_ascii, progress_line
from handfit.cli.fit_command import fit_sources
from handfit.cli.following import applied_once_possible
from handfit.cli.outputs import Outputs
from handfit.errors import InputError
from handfit.options import ANALYSIS_OPTIONS, READING_OPTIONS, Request, refuse_toss_up
from handfit.store.opening import Opened, open_source, open_workspace
from handfit.store.recovery import Recovered, find_recovered
from handfit.workspace import Source

if TYPE_CHECKING:
    from handfit.app.declarations import Action

_HELP = """\
Fit models to data in the terminal: by hand, by least squares, and on rows they have not seen.

  handfit penguins                     turn a line with the arrow keys; ? lists the keys
  handfit learn                        short lessons, from a line by eye to p
  handfit run7.csv -m decay            your own file, with a model
  handfit                              choose a lesson, a data set or a table here
  handfit --resume                     go on where you left off
  handfit fit run7.csv --json          the same analysis, printed (handfit fit --help)
  handfit simulate -r 0.6              see what a correlation looks like
  handfit datasets                     the bundled data sets
  handfit recovered                    list or delete the work that was kept for you

Usage: handfit [SOURCE] [OPTIONS]

SOURCE is a file, a saved workspace, a bundled data set, or - for standard input.
Several files are groups.
Completion in bash: eval "$(_HANDFIT_COMPLETE=bash_source handfit)"; likewise for zsh and fish."""


@click.command(cls=ExamplesFirst, help=_HELP, hidden=True)
@click.argument("sources", nargs=-1, metavar="[SOURCE]", shell_complete=complete_source)
@with_options(*ANALYSIS_OPTIONS, *READING_OPTIONS)
@click.option(
    "--resume",
    is_flag=True,
    help="Reopen the latest work, or the one that SOURCE names in `handfit recovered`.",
)
@click.option("--hand-back", type=click.Path(path_type=Path), hidden=True)  # for handfit.explore
@click.version_option(__version__, "--version", message="handfit %(version)s")
def explore(sources: tuple[str, ...], resume: bool, hand_back: Path | None, **options: Any) -> int:
    request, source = Request.of(options), sources[0] if sources else None
    if resume and len(sources) > 1:
        raise InputError("--resume reopens one piece of work. `handfit recovered` lists them.")
    resumed = find_recovered(source) if resume else None
    if source is None and not resume and _is_piped_in():
        source = "-"
    activity = "waiting for rows of" if request.follow else "reading"
    with progress_line(f"{activity} {source or 'the data'}") as progress:
        if resumed:
            follow = request.follow or bool(resumed.stored and resumed.stored.workspace.source.follow)
            opened = open_workspace(resumed.path, request.reading, follow, progress)
        else:
            opened = request.open_all(sources or [source], progress) if source else open_source(Source())
    cache = Cache()
    if source or resumed:
        opened = applied_once_possible(request, opened, cache)
    if source:
        refuse_mistakes(opened, cache)
    return start_explorer(
        opened, cache, seven_bit=chosen_seven_bit(options), resumed=resumed, hand_back=hand_back
    )


def refuse_mistakes(opened: Opened, cache: Cache) -> None:
    """The explorer asks about columns. Any other mistake in the options is best mended where it was typed."""
    if opened.saved_as or opened.follower:
        return
    analysis = Analysis(opened.table, opened.workspace, cache)
    reason = refusal(lambda: (analysis.rows, analysis.fixed))
    if reason is None and opened.workspace.is_choosing:
        reason = refusal(lambda: refuse_unlike(analysis))
    if reason and not isinstance(reason, ColumnNeeded | ColumnRefused):
        raise reason


def start_explorer(
    opened: Opened,
    cache: Cache,
    *,
    seven_bit: bool | None,
    resumed: Recovered | None = None,
    hand_back: Path | None = None,
    first: "Action | None" = None,
) -> int:
    seven_bit = needs_ascii() if seven_bit is None else seven_bit
    if not has_terminal():
        complain("The explorer needs a terminal that can move its cursor. `handfit fit` works anywhere.")
        if not opened.table.columns:
            raise InputError("Give a file or a data set, as in: handfit fit penguins")
        refuse_toss_up(opened, cache)
        fit_sources({"": opened}, None, Outputs(seven_bit, plot=True))
        return 0
    from handfit.app.launch import launch

    return launch(opened, cache, seven_bit=seven_bit, resumed=resumed, hand_back=hand_back, first=first)


def has_terminal() -> bool:
    return not is_dumb() and _keyboard_on_standard_input()


def _is_piped_in() -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(0).st_mode) or stat.S_ISREG(os.fstat(0).st_mode)
    except OSError:
        return False


def _keyboard_on_standard_input() -> bool:
    """After piped data, keys come from the terminal itself. The pipe's reader has its own descriptor."""
    if os.isatty(0):
        return True
    for path in ("/dev/tty", os.ttyname(sys.stderr.fileno())):
        with suppress(OSError):
            os.dup2(os.open(path, os.O_RDONLY | os.O_NOCTTY), 0)
            return True
    return False
