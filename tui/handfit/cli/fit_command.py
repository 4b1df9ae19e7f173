"""`handfit fit`: the explorer's analysis, printed."""

import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

import click

from handfit.analysis.cache import Cache, refusal, unless_refused
from handfit.analysis.core import Analysis
from handfit.analysis.results.experiment import seconds_for_all_draws
from handfit.analysis.results.findings import settled
from handfit.cli.arguments import ExamplesFirst, with_options
from handfit.cli.completion import complete_source
from handfit.cli.console import chosen_seven_bit, complain, interject, needs_ascii, progress_line
from handfit.cli.following import applied_once_possible, as_it_grows
from handfit.cli.outputs import Outputs
from handfit.cli.sources import Batches, open_sources
from handfit.errors import HandfitError, InputError
from handfit.options import ANALYSIS_OPTIONS, OUTPUT_OPTIONS, READING_OPTIONS, Request, refuse_toss_up
from handfit.progress import stage
from handfit.report.joining import joined
from handfit.report.result import Result
from handfit.store.opening import Opened
from handfit.text import counted, listing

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

_LONG_SECONDS = 60


@click.command(cls=ExamplesFirst, help=_HELP, short_help="Print the fit.")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...", shell_complete=complete_source)
@with_options(*ANALYSIS_OPTIONS, *OUTPUT_OPTIONS, *READING_OPTIONS)
def fit(sources: tuple[str, ...], **options: Any) -> int:
    request = Request.of(options)
    seven_bit = chosen_seven_bit(options)
    if seven_bit is None:
        seven_bit = sys.stdout.isatty() and needs_ascii()
    outputs = Outputs.of(options, seven_bit=seven_bit)
    with progress_line(f"reading {sources[0]}") as progress:
        batches = open_sources(sources, request, progress)
    first = next(iter(batches.values()))
    if isinstance(first, Opened) and first.follower:
        return _follow(first, request, outputs)
    return fit_sources(batches, request, replace(outputs, sources=sources))


def fit_sources(batches: Batches, request: Request | None, outputs: Outputs) -> int:
    """A fit that cannot be trusted is printed all the same, and a source that fails stops no other."""
    readable = [name for name, each in batches.items() if isinstance(each, Opened)]
    if len(readable) > 1 and (outputs.needs_one_analysis or (request and "share" in request.given)):
        raise InputError(
            f"Only files of data with the same columns make one analysis, and {listing(readable, 2)} do not. "
            "Fit each by itself."
        )
    found: dict[str, Result | HandfitError] = {}
    fitted: list[tuple[Analysis, Opened]] = []
    with progress_line("fitting") as progress:
        for name, opened in batches.items():
            try:
                cache = Cache(stage(progress, len(found) / len(batches), (len(found) + 1) / len(batches)))
                opened = unless_refused(opened)
                if request:
                    opened = request.applied(opened, cache)
                    refuse_toss_up(opened, cache)
                    _announce_long_draws(Analysis(opened.table, opened.workspace, cache))
                found[name], analysis = outputs.gathered(opened, cache)
                fitted.append((analysis, opened))
            except HandfitError as error:
                if len(batches) == 1:
                    raise
                found[name] = error
    result = joined(found, outputs.sources)
    outputs.deliver(result, fitted)
    return result.exit_status


def _announce_long_draws(analysis: Analysis) -> None:
    if not (count := analysis.workspace.extras.chance.count):
        return
    with suppress(HandfitError):  # the report says why there are no draws
        analysis = settled(analysis)[0]
        fitted = list(analysis.fit.groups)
        seconds = sum(seconds_for_all_draws(analysis.of_group(name)) for name in fitted[:1]) * len(fitted)
        if seconds > _LONG_SECONDS:
            wait = (
                counted(round(seconds / 60), "minute") if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
            )
            each = f" for each of {len(fitted):,} groups" if len(fitted) > 1 else ""
            interject(
                f"{counted(count, 'draw')}{each} will take about {wait}. "
                "To ask for fewer with --chance, stop with ctrl+c."
            )


def _follow(opened: Opened, request: Request, outputs: Outputs) -> int:
    """One more report each time the source grows, until a pipe ends or the user interrupts."""
    opened = applied_once_possible(request, opened, cache := Cache())
    if mistake := refusal(lambda: Analysis(opened.table, opened.workspace, cache).fixed):
        raise mistake
    outputs, has_reported, status = outputs.for_stream(), False, 0
    for so_far in as_it_grows(opened):
        if not has_reported:  # later rows must not end a run that has begun
            refuse_toss_up(so_far, cache)
        try:
            status = fit_sources({"": so_far}, None, outputs)
            outputs, has_reported = replace(outputs, force=True), True  # the files are now this run's own
        except HandfitError as error:  # there may be too few rows as yet
            complain(str(error))
            status = error.exit_code
    return status
