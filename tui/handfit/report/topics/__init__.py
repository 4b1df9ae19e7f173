"""What can be said of a fit. To add something, write a function that yields its items, and list it here.

The order is that of the CSV's columns, and within each place that of the report.
"""

from collections.abc import Callable, Iterable, Sequence

from handfit.analysis.core import Analysis
from handfit.report.part import Part
from handfit.report.result import Item
from handfit.report.topics import (
    answers,
    chance,
    choice,
    estimates,
    groups,
    meaning,
    model,
    row_kinds,
    rows,
    scores,
    steps,
)

OF_EACH_FIT: tuple[Callable[[Part], Iterable[Item]], ...] = (
    rows.rows_used,
    row_kinds.limit_and_subject_fields,
    steps.step_fields,
    model.formula,
    choice.ranking_fields,
    estimates.parameters,
    estimates.doubts,
    scores.best_and_hand,
    answers.predictions,
    answers.answer_tables,
    estimates.interval_cells,
    estimates.correlations,
    chance.draws,
    groups.pooled_groups,
    groups.differences,
    meaning.in_plain_words,
)

# These see all the fits at once. Their order is that of the methods paragraph.
OF_THE_WHOLE: tuple[Callable[[Analysis, Sequence[Part]], Iterable[Item]], ...] = (
    model.what_was_fitted,
    steps.preparation,
    groups.grouping,
    rows.rows_left_out,
    steps.step_list,
    row_kinds.limits,
    row_kinds.subjects,
    estimates.uncertainty,
    choice.which_model,
    answers.how_answered,
)
