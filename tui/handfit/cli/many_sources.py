"""Several sources, each fitted apart. They are read one after another, so that a thousand can be."""

from dataclasses import replace
from pathlib import Path

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.stacking import labels_for
from handfit.analysis.results.findings import Findings
from handfit.analysis.results.group_findings import findings_of
from handfit.cli.console import progress_line, show, text_width
from handfit.cli.outputs import Outputs
from handfit.data import Table, in_units_of
from handfit.errors import HandfitError
from handfit.options import Request, refuse_toss_up
from handfit.progress import Progress, stage
from handfit.report import exports
from handfit.report.group_record import Entry, entries_of, entry_of
from handfit.report.group_summary import cautions_by_text
from handfit.report.printed_plot import plot_text
from handfit.store.opening import Opened
from handfit.store.safe_writing import refuse_sources
from handfit.store.workspace_file import data_files
from handfit.text import inert

_LONGEST_TITLE = 20  # a longer path would crowd the figures out of the table


def fit_in_turn(sources: tuple[str, ...], request: Request, outputs: Outputs) -> int:
    """One failure is reported and the rest go on. Returns the worst exit status."""
    data = [Path(name) for name in (*sources, *filter(None, [request.given.get("test")]))]
    outputs.clear_to_write(outputs.files, data)
    entries: list[Entry] = []
    fitter = _Fitter(request, outputs)
    with progress_line("fitting") as progress:
        for index, (name, label) in enumerate(zip(sources, labels_for(sources), strict=True)):
            entries += fitter.entries(
                name, label, stage(progress, index / len(sources), (index + 1) / len(sources))
            )
    show("".join(fitter.plots))
    outputs.write(exports.entries_text(entries, outputs.format, outputs.width, outputs.spell))
    outputs.warn(cautions_by_text(entries))
    return max(entry.status for entry in entries)


class _Fitter:
    def __init__(self, request: Request, outputs: Outputs) -> None:
        self._request, self._outputs = request, outputs
        self._first: Table | None = None
        self.plots: list[str] = []

    def entries(self, name: str, label: str, progress: Progress) -> list[Entry]:
        outputs, cache = self._outputs, Cache(progress)
        title = name if len(name) <= _LONGEST_TITLE else label
        progress(0)
        try:
            opened = self._in_common_units(self._request.open(name))
            for path in outputs.files:
                refuse_sources(path, data_files(opened.workspace))
            opened = self._request.applied(opened, cache)
            refuse_toss_up(opened, cache)
            findings = findings_of(Analysis(opened.table, opened.workspace, cache), opened.notes)
            if outputs.plot:
                plot = plot_text(findings.analysis, text_width(), 16, outputs.seven_bit)
                self.plots.append(f"{outputs.spell(inert(name))}\n{plot}\n")
        except HandfitError as error:
            entry = entry_of(error, title, {"source": name})
            return [
                replace(entry, record={"group": "" if "by" in self._request.given else label, **entry.record})
            ]
        if isinstance(findings, Findings):
            entry = entry_of(findings, title, {"source": name})
            return [replace(entry, record={"group": label, **entry.record})]
        return [replace(each, title=f"{title}, {each.title}") for each in entries_of(findings, name)]

    def _in_common_units(self, opened: Opened) -> Opened:
        """Each file chooses its own unit of time and its own SI prefix. Those of the first serve for all."""
        if opened.saved_as or opened.workspace.source.kind == "bundled":
            return opened  # a workspace holds numbers that are meant for its own units
        if self._first is None:
            self._first = opened.table
            return opened
        table = in_units_of(opened.table, self._first, same_origin=False)
        notes = [
            f"{now.name} is in {now.clock.unit if now.clock else now.unit}, as in {self._first.name}."
            for was, now in zip(opened.table.columns, table.columns, strict=True)
            if was.unit != now.unit
        ]
        return replace(opened, table=table, notes=(*opened.notes, *notes))
