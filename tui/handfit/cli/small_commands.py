"""The small commands: `datasets`, `simulate` and `recovered`."""

import sys
import time
from dataclasses import replace
from pathlib import Path

import click

from handfit.analysis.cache import Cache
from handfit.analysis.inputs.simulation import fresh_seed
from handfit.analysis.inputs.sources import datasets, title_of
from handfit.cli.console import complain, show, show_entry
from handfit.cli.explore import start_explorer
from handfit.cli.outputs import Outputs
from handfit.digits import number
from handfit.errors import InputError
from handfit.fitting import correlation
from handfit.report.safe_csv import csv_text
from handfit.store import recovery
from handfit.store.opening import open_source
from handfit.text import inert
from handfit.workspace import Simulation, Source, TrueLine


@click.command("datasets")
def list_datasets() -> None:
    """List the bundled data sets, with their sources and terms."""
    for each in datasets().values():
        question = f"x {each.x}, y {each.y}. {each.question}"
        show_entry(each.name, each.about, question, f"Source: {each.source}. {each.terms}.")
        show("\n")
    show("Open one with: handfit penguins\n")


@click.command()
@click.option("-r", "--correlation", "r", type=float, help="The population's correlation.  [default: 0.7]")
@click.option("--slope", type=float, help="Draw from a line instead, with x from 0 to 10.  [default: 1]")
@click.option("--intercept", type=float, help="That line's height at x = 0.  [default: 0]")
@click.option("--noise", type=float, help="The standard deviation of y about it.  [default: 1]")
@click.option("-n", "--rows", "n", type=int, default=100, show_default=True, help="How many points.")
@click.option(
    "--seed", type=int, help="The same seed draws the same points.  [default: 0, or a new one to guess]"
)
@click.option(
    "--hide-r",
    "--guess",
    "hide_r",
    is_flag=True,
    help="Hide r, to guess it. Without -r, it is drawn at random.",
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write CSV instead of exploring."
)
@click.option("--force", is_flag=True, help="Overwrite that file without asking.")
@click.option("--ascii/--unicode", "seven_bit", default=None, help="7-bit output, or not.")
def simulate(
    r: float | None,
    n: int,
    seed: int | None,
    hide_r: bool,
    output: Path | None,
    force: bool,
    seven_bit: bool | None,
    **of_line: float | None,
) -> int:
    """Explore an invented scatter with a chosen correlation or true line. Piped, it prints CSV."""
    line = {name: value for name, value in of_line.items() if value is not None}
    if line and r is not None:
        raise InputError("A line and its noise settle the correlation. Give -r, or --slope and --noise.")
    if r is None and (line or not hide_r):
        r = Simulation().r
    explores = output is None and sys.stdout.isatty()
    if seed is None:
        seed = fresh_seed() if hide_r and explores else 0
    simulation = Simulation(r=r, n=n, seed=seed, line=TrueLine(**line) if line else None)
    opened = open_source(Source("simulated", simulation=simulation))
    if explores:
        return start_explorer(
            replace(opened, workspace=opened.workspace.with_look(hide_r=hide_r)), Cache(), seven_bit=seven_bit
        )
    outputs = Outputs(seven_bit=False, output=output, force=force)
    outputs.clear_to_write(outputs.files, [])
    x, y = (column.values for column in opened.table.columns)
    outputs.write(csv_text([("x", "y"), *zip(x.tolist(), y.tolist(), strict=True)]))
    if not hide_r:
        complain(f"{n:,} invented rows; their r is {number(correlation(x, y))}.")
    return 0


@click.command("recovered")
@click.option("--delete", metavar="NAME", multiple=True, help="Delete this one for good.")
def list_recovered(delete: tuple[str, ...]) -> None:
    """List the work that was kept automatically. `handfit --resume NAME` reopens one."""
    for name in delete:
        if not recovery.delete(recovery.find_recovered(name)):
            raise InputError(f"{name} is open in an explorer. Quit that first.")
    for work in (kept := recovery.recovered()):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(work.saved))
        about = "damaged, or from a newer handfit"
        if workspace := work.stored and work.stored.workspace:
            about = f"{title_of(workspace.source)}, {workspace.setup.model}"
            if workspace.holds_only_copy:
                about += "  (the only copy of its data)"
        show(f"{work.name}  {when}  {inert(about)}\n")
    complain(
        "Reopen one with `handfit --resume NAME`; --delete NAME removes it." if kept else "No work is kept."
    )
