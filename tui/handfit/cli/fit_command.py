"""`handfit fit`: the explorer's analysis, printed."""

import re
import sys
import time
from dataclasses import replace
from typing import Any

import click

from handfit.analysis.cache import Cache, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.results.group_findings import findings_of
from handfit.cli.arguments import ExamplesFirst, with_options
from handfit.cli.completion import complete_source
from handfit.cli.console import chosen_seven_bit, complain, needs_ascii, progress_line
from handfit.cli.many_sources import fit_in_turn
from handfit.cli.outputs import Outputs
from handfit.errors import HandfitError
from handfit.model import has_summary
from handfit.options import ANALYSIS_OPTIONS, OUTPUT_OPTIONS, READING_OPTIONS, Request, refuse_toss_up
from handfit.options.applying import given_candidates
from handfit.store.opening import Opened

_HELP = """\
Fit a model to a table and print the result.

  handfit fit penguins
  handfit fit run7.csv -x time -y counts -m 'a*exp(-x/tau) + c' --plot
  handfit fit standards.csv --invert 0.42 --figure calibration.pdf
  handfit fit co2 -m trend-sine --split last:0.2 --json
  handfit fit run*.csv -m decay --format csv
  handfit fit puromycin -m michaelis-menten --by state --share km

Usage: handfit fit SOURCE... [OPTIONS]

SOURCE is a file, a saved workspace, a bundled data set, or - for standard input.
Exit status: 0; 1 if no trustworthy fit exists; 2 for bad usage or input."""

_POLL_SECONDS = 0.5
_REPLACED = "The file was truncated or replaced, and has been read afresh."


@click.command(cls=ExamplesFirst, help=_HELP, short_help="Print the fit.")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...", shell_complete=complete_source)
@with_options(*ANALYSIS_OPTIONS, *OUTPUT_OPTIONS, *READING_OPTIONS)
def fit(sources: tuple[str, ...], **options: Any) -> int:
    request = Request.of(options)
    seven_bit = chosen_seven_bit(options)
    if seven_bit is None:
        seven_bit = sys.stdout.isatty() and needs_ascii()
    outputs = Outputs.of(options, seven_bit=seven_bit)
    if len(sources) > 1 and not _needs_all_at_once(request, outputs):
        return fit_in_turn(sources, request, outputs)
    if len(sources) == 1:
        outputs = replace(outputs, source=sources[0])
    with progress_line(f"reading {sources[0]}") as progress:
        opened = request.open_all(sources, progress)
    if opened.follower:
        return _follow(opened, request, outputs)
    return fit_one(opened, request, outputs)


def _needs_all_at_once(request: Request, outputs: Outputs) -> bool:
    compares_groups = re.search(r";.*\w\[", request.given.get("model"))
    is_one_result = (
        outputs.rows
        or outputs.figure
        or outputs.save
        or outputs.equation
        or outputs.command
        or outputs.panels
        or outputs.format in ("methods", "latex")
    )
    is_one_model = "share" in request.given or compares_groups or given_candidates(request.given)
    # A summary is of all the files, and it or a map may name the column of their names.
    given = request.given
    is_one_table = any(name in given for name in ("join", "let", "bins")) or any(
        has_summary(text) for name in given.texts for text in given.each(name)
    )
    return bool(is_one_model or is_one_result or is_one_table or request.follow)


def fit_one(opened: Opened, request: Request | None, outputs: Outputs) -> int:
    """A fit that cannot be trusted is printed all the same, with its warnings and a status of 1."""
    with progress_line("fitting") as progress:
        cache = Cache(progress)
        if request:
            opened = request.applied(opened, cache)
            refuse_toss_up(opened, cache)
        findings = findings_of(Analysis(opened.table, opened.workspace, cache), opened.notes)
    outputs.deliver(findings, opened)
    return findings.exit_status


def _follow(opened: Opened, request: Request, outputs: Outputs) -> int:
    """One more report each time the source grows, until a pipe ends or the user interrupts."""
    opened = request.applied(opened, cache := Cache())
    if mistake := refusal(lambda: Analysis(opened.table, opened.workspace, cache).fixed):
        raise mistake
    follower, outputs = opened.follower, outputs.for_stream()
    grown, has_reported, status = True, False, 0
    assert follower is not None
    while True:
        if grown:
            if not has_reported:  # later rows must not end a run that has begun
                refuse_toss_up(opened, cache)
            try:
                status = fit_one(opened, None, outputs)
                outputs = replace(outputs, force=True)  # the files are now this run's own
                has_reported = True
            except HandfitError as error:  # there may be too few rows as yet
                complain(str(error))
                status = error.exit_code
        ended = opened.pipe is not None and opened.pipe.finished
        time.sleep(0 if ended else _POLL_SECONDS)
        growth = follower.poll()
        if growth:
            opened = replace(opened, table=growth.table, notes=(_REPLACED,) if growth.replaced else ())
        elif ended:
            return status
        grown = growth is not None
