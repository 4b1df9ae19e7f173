"""The rows that a setup fits and tests, and an account of every row left out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from handfit.analysis.inputs.binding import Binding
from handfit.analysis.inputs.quantities import matching_rows, schema_of
from handfit.analysis.rows.excerpt import own_rows, whole_of
from handfit.analysis.rows.holdout import fold_of_rows, held_back
from handfit.analysis.rows.responses import refuse_changing_conditions
from handfit.analysis.rows.subjects import Subjects
from handfit.analysis.rows.subset import Subset
from handfit.analysis.rows.usable import Dropped, Evaluated, Levels, account
from handfit.analysis.steps.labels import with_words_as_levels
from handfit.analysis.steps.prepared import Prepared
from handfit.arrays import Ints, Mask
from handfit.data import Table
from handfit.errors import InputError
from handfit.fitting import Objective
from handfit.fitting.objectives.censored import SIDE, is_beyond, with_limits
from handfit.model import Model, parse_model
from handfit.remedies import remedy
from handfit.workspace import Setup

Side = Literal["train", "test", "excluded"]


class Rows(NamedTuple):
    model: Model  # with indicators for the text levels that these rows have
    objective: Objective
    levels: Levels
    train: Subset
    test: Subset | None
    folds: Ints | None  # of the training rows
    excluded: Subset  # usable, but left out by the user
    unknowns: Subset  # with no x; empty unless the setup asks for them
    dropped: tuple[Dropped, ...]
    lost_exclusions: int

    def side_of(self, subset: Subset) -> Side:
        """A name for one of its subsets, which a cache can keep where it must not keep rows."""
        return "train" if subset is self.train else "test" if subset is self.test else "excluded"

    def on(self, side: Side) -> Subset:
        subset: Subset = getattr(self, side)
        return subset

    @property
    def used(self) -> int:
        return len(self.train) + (len(self.test) if self.test and self.test_file is None else 0)

    @property
    def censored(self) -> int:
        """How many of the rows used lie beyond a limit."""
        subsets = [self.train, *([self.test] if self.test and self.test_file is None else [])]
        return sum(int(is_beyond(each.sample).sum()) for each in subsets)

    def among_censored(self, objective: Objective) -> "Rows":
        """All groups have one objective, so if any has rows beyond a limit, every row must have a side."""

        def sided(subset: Subset) -> Subset:
            sides = subset.sample.given.get(SIDE, np.zeros(len(subset)))
            return replace(subset, sample=subset.sample.giving(SIDE, sides))

        test = self.test and sided(self.test)
        return self._replace(
            objective=objective, train=sided(self.train), test=test, excluded=sided(self.excluded)
        )

    @property
    def test_file(self) -> Table | None:
        """The table of the test rows, if it is not that of the training rows."""
        return self.test.table if self.test and self.test.table is not self.train.table else None


def select_rows(
    whole: Prepared,
    table: Table,
    binding: Binding,
    setup: Setup,
    excluded_rows: Sequence[int | None],
    test_table: Table | None,
    fold: int | None,
    of_groups: Levels | None = None,
    subjects: Subjects | None = None,
) -> Rows:
    """`table` is a group's excerpt of the whole, or all of it.

    With `fold`, that fold is the test rows. `of_groups` are the levels of the columns that make the groups,
    which a formula may use though each group has only one.
    """
    if not len(table):
        raise InputError(
            f"There are no rows yet. Type in measurements with {remedy('add_rows')}, "
            f"or open a table with {remedy('open')}."
        )
    if setup.limits.flags and (setup.grouping.columns or binding.model.has_responses or whole.stacked):
        raise InputError(
            f"{setup.limits.flags} can flag only one column of readings. Fit each by itself, "
            f"or write the limits in the cells, as <0.05, and leave out {remedy('limits')}."
        )
    matching = _matching(table, setup.where, binding)
    excluded = np.zeros(len(whole), dtype=bool)
    excluded[[row for row in excluded_rows if row is not None]] = True
    excluded = excluded[own_rows(table)]

    def evaluated(model: Model, levels: Levels, readings: Mask = matching & ~excluded) -> Evaluated:
        return Evaluated(table, binding, model, levels, setup.limits, readings, subjects)

    columns = evaluated(binding.model, {})
    unknown = columns.unknowns(matching & ~excluded) if setup.unknowns else np.zeros(len(table), dtype=bool)
    usable, dropped = columns.usable(matching & ~excluded & ~unknown)
    dropped += account(table, unknown, "unknowns", by_choice=True)
    dropped += account(table, ~matching, f"not {setup.where}", by_choice=True)
    dropped += account(table, matching & excluded, "excluded", by_choice=True)
    if not usable.any():
        raise InputError("No row is left to fit. " + " ".join(map(str, dropped)))
    objective = with_limits(setup.objective) if columns.has_limits(usable) else setup.objective
    columns.refuse_faults(usable)

    own_levels = {key: columns.levels_in(key, usable) for key in binding.model.text_variables}
    between = {key: each for key in own_levels if (each := (of_groups or {}).get(binding.inputs[key].name))}
    levels = own_levels | between
    model = binding.model
    if levels:
        present = {binding.inputs[key].name: names for key, names in levels.items()}
        model = parse_model(setup.model, {**schema_of(table), **present}, setup.presets)
        model = model.of_response(binding.model.response_name) if model.system else model
        columns = evaluated(model, levels)
    set_aside = columns.subset(columns.usable(matching & excluded)[0])

    split, folds, test = setup.split, None, None
    if split and split.has_folds:
        folds = fold_of_rows(split, whole, table, matching, usable, subjects)
        if fold is not None:
            in_fold = np.zeros(len(table), dtype=bool)
            in_fold[usable] = folds == fold % (int(folds.max()) + 1)
            test, usable, folds = columns.subset(in_fold), usable & ~in_fold, None
    elif split and test_table is not None:
        test, left_out = _test_file_subset(test_table, binding, model, levels, setup)
        dropped += left_out
        objective = with_limits(setup.objective) if SIDE in test.sample.given else objective
    elif split:
        in_test = held_back(split, whole, columns.table, binding, matching, subjects) & usable
        if not in_test.any() or not (usable & ~in_test).any():
            side = "training" if in_test.any() else "test"
            raise InputError(f"The split {split.spec} leaves no {side} rows. Choose another.")
        if columns.has_limits(usable):  # no test row may set the limit of a training row
            columns = evaluated(model, levels, matching & ~excluded & ~in_test)
            usable = columns.usable(usable)[0]
        test, usable = columns.subset(in_test & usable), usable & ~in_test
    train = columns.subset(usable)
    _require_every_level(train, {key: each for key, each in levels.items() if key not in between})
    refuse_changing_conditions(binding, train)
    return Rows(
        model=model,
        objective=objective,
        levels=levels,
        train=train,
        test=test,
        folds=folds,
        excluded=set_aside,
        unknowns=columns.subset(unknown),
        dropped=tuple(dropped),
        lost_exclusions=excluded_rows.count(None),
    )


def tests_a_training_row(before: Rows, now: Rows) -> bool:
    """Whether a row has crossed from training to test, given that rows only come and go at the end."""
    if before.train.picked is None or now.test is None or now.test_file is not None:
        return False
    return bool(np.isin(before.train.rows, now.test.rows).any())


def _matching(table: Table, where: str, binding: Binding) -> Mask:
    if not where:
        return np.ones(len(table), dtype=bool)
    matching = matching_rows(table, where, binding.chosen)
    if not matching.any():
        raise InputError(f"No row of {table.name} has {where}. Change the filter.")
    return matching


def _test_file_subset(
    table: Table, binding: Binding, model: Model, levels: Levels, setup: Setup
) -> tuple[Subset, list[Dropped]]:
    try:
        matching = _matching(table, setup.where, binding)
        names = whole_of(table).find(setup.subject) if setup.subject else None
        subjects = Subjects.named_by(with_words_as_levels(names)) if names else None
        columns = Evaluated(table, binding, model, levels, setup.limits, matching, subjects)
        usable, dropped = columns.usable(matching)
        columns.refuse_faults(usable)
    except InputError as error:
        raise InputError(f"The test file {table.name} does not suit this fit. {error}") from None
    if not usable.any():
        raise InputError(f"No row of the test file {table.name} can be used. " + " ".join(map(str, dropped)))
    return columns.subset(usable), [
        replace(each, reason=f"{each.reason} in {table.name}") for each in dropped
    ]


def _require_every_level(train: Subset, levels: Levels) -> None:
    for key, names in levels.items():
        counts = np.bincount(train.sample.variables[key].astype(np.intp), minlength=len(names))
        if not counts.all():
            raise InputError(
                f"No training row has {key} {names[int(counts.argmin())]}. Choose another split."
            )
