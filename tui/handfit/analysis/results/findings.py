"""The analysis that a report is of, and the notes that come from its data and its setup."""

import re
from itertools import chain

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.changes import RECENTRED, recentred
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.quantities import Quantity, columns_in_condition, numeric_quantity
from handfit.analysis.inputs.temperatures import kelvin_notes
from handfit.analysis.results.candidates import with_choice
from handfit.analysis.results.uncertainty import checks_in_part, pooling_checks
from handfit.analysis.steps.prepared import Prepared
from handfit.analysis.steps.summaries import Summarised
from handfit.analysis.steps.summary_notes import leaks, summaries_behind, summary_notes
from handfit.notes import Note, Severity
from handfit.remedies import remedies_in

_OF_THE_ERRORS = ("spread", "serial", "subjects", "clipped")  # kinds of check

SEEN_TEST = Note("leak", Severity.WARNING, "Your values predate this split, so they have seen the test rows.")


def settled(analysis: Analysis) -> tuple[Analysis, list[Note]]:
    """With the model chosen, and x shifted in its formula if it must be. Every output is of this analysis."""
    if analysis.workspace.is_choosing:
        analysis = analysis.of(with_choice(analysis.of(analysis.workspace.with_look(group=""))))
    asked = analysis.setup.model
    if shifted := recentred(analysis):
        analysis = analysis.of(shifted)
    return analysis, [Note("recentred", Severity.WARNING, RECENTRED)] if analysis.setup.model != asked else []


def has_hand(analysis: Analysis) -> bool:
    return bool(analysis.workspace.hand.values or analysis.model.initial)


def own_curve(analysis: Analysis) -> HandModel | None:
    """Your model, once you have set one that is not the best fit itself."""
    hand_model = HandModel(analysis)
    return hand_model if has_hand(analysis) and not hand_model.is_best else None


def are_errors_off(analysis: Analysis) -> bool:
    """If a check says so, no sentence may draw a conclusion from an error, an interval or a p."""
    notes = chain(*checks_in_part(analysis).values(), pooling_checks(analysis))
    return any(each.kind in _OF_THE_ERRORS for each in notes)


def quoted(kind: str, message: str, severity: Severity = Severity.WARNING, **figures: object) -> Note:
    """A message that the reader or a refusal has worded. Its last sentences may name ways out."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", message)
    advice = next((place for place, each in enumerate(rest) if remedies_in(each)), len(rest))
    finding = " ".join([first, *rest[:advice]])
    return Note(kind, severity, "{message}", {"message": finding, **figures}, " ".join(rest[advice:]))


def leak_notes(analysis: Analysis) -> list[Note]:
    """Why the best fit may owe something to the test rows."""
    setup, rows, notes = analysis.setup, analysis.rows, []
    if setup.split and (names := setup.fixed_before_split):
        finding = "The value of {names} was fixed before this split, and may have seen the test rows."
        notes.append(Note("leak", Severity.WARNING, finding, {"names": names}))
    if rows.test_file and rows.test_file.fingerprint == rows.train.table.fingerprint:
        finding = "The test file is the same as the data, so it tests nothing."
        notes.append(Note("leak", Severity.WARNING, finding))
    if setup.split and not analysis.workspace.steps.bins:
        fitted, filtering = _summaries(analysis)
        notes += leaks(fitted | filtering, rows)
    return notes


def step_notes(analysis: Analysis) -> list[Note]:
    """They are about all groups alike."""
    return [*analysis.table.notes, *summary_notes(*_summaries(analysis))]


def _summaries(analysis: Analysis) -> tuple[dict[str, Summarised], dict[str, Summarised]]:
    """Those behind the numbers that are fitted, and those behind the filter."""
    bins, table = analysis.workspace.steps.bins, analysis.unbinned
    columns = numeric_quantity(table, bins.of).columns if bins else analysis.binding.columns
    return summaries_behind(table, columns), _filtering(analysis, analysis.binding.chosen.get("y"))


@cached("choosing rows", "all_rows_key", keep=4)
def _filtering(analysis: Analysis, y: Quantity | None) -> Work[dict[str, Summarised]]:
    bins, table, where = analysis.workspace.steps.bins, analysis.unbinned, analysis.setup.where
    chosen = {"x": numeric_quantity(table, bins.of)} if bins else analysis.binding.chosen
    return done(summaries_behind(table, columns_in_condition(table, where, chosen) if where else ()))


def data_notes(analysis: Analysis, messages: tuple[str, ...] | None = None) -> list[Note]:
    """`messages` are the reader's, if only some of them are about this group."""
    rows = analysis.rows
    notes = [
        quoted("reading", each)
        for each in (analysis.table.reading.warnings if messages is None else messages)
    ]
    if test_file := rows.test_file:
        notes += [quoted("reading", f"{test_file.name}: {each}") for each in test_file.reading.warnings]
        own = test_file.notes if isinstance(test_file, Prepared) else ()
        notes += [quoted(each.kind, f"{test_file.name}: {each.text}", each.severity) for each in own]
    if (x := analysis.binding.inputs.get("x")) and "x" in rows.train.sample.variables:
        notes += kelvin_notes(analysis.model, x, rows.train.ranges["x"][1])
    if lost := analysis.edited.lost + rows.lost_exclusions:
        finding = "Not applied: {count:#edit} made for rows that have changed or gone."
        notes.append(Note("edits", Severity.WARNING, finding, {"count": lost}))
    return notes
