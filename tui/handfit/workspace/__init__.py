"""Everything the user chose, as one frozen value.

These classes are also the stored format (see store/): a new field needs a default, and any other change
needs a new format version with a migration.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from handfit.fitting.splits import Split
from handfit.model import Definitions
from handfit.workspace.looks import MOST_DRAWS, Chance, ChanceKind, Extras, Look, PicturePart, Range, ViewName
from handfit.workspace.models import AUTO, Grouping, Hand, Kept, Limits, OwnFormula, Setup, Values
from handfit.workspace.source import (
    BinsStep,
    Cells,
    Correction,
    Edits,
    RowMark,
    Simulation,
    Source,
    StackStep,
    Steps,
    TrueLine,
)

__all__ = [
    "AUTO",
    "MOST_DRAWS",
    "BinsStep",
    "Cells",
    "Chance",
    "ChanceKind",
    "Correction",
    "Edits",
    "Extras",
    "Grouping",
    "Hand",
    "Kept",
    "Limits",
    "Look",
    "OwnFormula",
    "PicturePart",
    "Range",
    "RowMark",
    "Setup",
    "Simulation",
    "Source",
    "StackStep",
    "Steps",
    "TrueLine",
    "Values",
    "ViewName",
    "Workspace",
]


@dataclass(frozen=True)
class Workspace:
    source: Source = field(default_factory=Source)
    edits: Edits = field(default_factory=Edits)
    setup: Setup = field(default_factory=Setup)
    hand: Hand = field(default_factory=Hand)
    kept: tuple[Kept, ...] = ()
    extras: Extras = field(default_factory=Extras)
    look: Look = field(default_factory=Look)
    candidates: tuple[str, ...] = ()  # the models to rank
    is_choosing: bool = False  # the model only stands in for the first of those, which is yet to be found
    steps: Steps = field(default_factory=Steps)

    def with_field(self, path: str, value: object) -> Self:
        """`path` is such as `extras.title`."""
        part, _, name = path.partition(".")
        return replace(self, **{part: replace(getattr(self, part), **{name: value})})

    def with_steps(self, **changes: Any) -> Self:
        return replace(self, steps=replace(self.steps, **changes))

    def with_setup(self, **changes: Any) -> Self:
        is_choosing = self.is_choosing and "model" not in changes
        return replace(self, setup=replace(self.setup, **changes), is_choosing=is_choosing)

    def with_presets(self, presets: Definitions) -> Self:
        """Each takes the place of one that has its name."""
        return self.with_setup(presets=tuple(sorted(dict((*self.setup.presets, *presets)).items())))

    def with_grouping(self, **changes: Any) -> Self:
        return self.with_setup(grouping=replace(self.setup.grouping, **changes))

    def unsteered(self) -> Self:
        return replace(self, setup=self.setup.unsteered())

    def with_hand(self, **changes: Any) -> Self:
        return replace(self, hand=replace(self.hand, **changes))

    def restarted(self) -> Self:
        return replace(self, hand=self.hand.restarted())

    def with_extras(self, **changes: Any) -> Self:
        return replace(self, extras=replace(self.extras, **changes))

    def with_parts(self, *parts: PicturePart, shown: bool) -> Self:
        show, hide = set(self.extras.show).difference(parts), set(self.extras.hide).difference(parts)
        (show if shown else hide).update(parts)
        return self.with_extras(show=tuple(sorted(show)), hide=tuple(sorted(hide)))

    def with_look(self, **changes: Any) -> Self:
        return replace(self, look=replace(self.look, **changes))

    def with_fixed(self, fixed: Mapping[str, float], *afresh: str) -> Self:
        return replace(self, setup=self.setup.fixing(tuple(fixed.items()), *afresh))

    def dealt_again(self) -> Self:
        """The test rows have changed, so whatever was tuned so far has seen some of them."""
        return (
            self if self.setup.test_file else self._with_each(Setup.before_new_split, Hand.before_new_split)
        )

    def _with_each(self, setup: Callable[[Setup], Setup], hand: Callable[[Hand], Hand]) -> Self:
        """Changes your model, and every kept one likewise."""
        kept = tuple(Kept(each.name, setup(each.setup), each.hand and hand(each.hand)) for each in self.kept)
        return replace(self, setup=setup(self.setup), hand=hand(self.hand), kept=kept)

    def with_split(self, split: Split | None) -> Self:
        if split == self.setup.split:
            return self
        other = self.with_setup(split=split)
        if not other.setup.test_file:
            return other.dealt_again()
        # Nothing was tuned on the rows of another file.
        return other._with_each(partial(replace, fixed_before_split=()), partial(replace, seen_test=False))

    def with_filter(self, where: str) -> Self:
        """A share is taken of the rows that match, so a new filter deals the split again."""
        if where == self.setup.where:
            return self
        filtered = (self.dealt_again() if self.setup.split else self).with_setup(where=where)
        return filtered.with_look(zoom_x=None, zoom_y=None)

    def with_subject(self, column: str) -> Self:
        """A split takes whole subjects, so it is dealt again."""
        if column == self.setup.subject:
            return self
        return (self.dealt_again() if self.setup.split else self).with_setup(subject=column)

    def without_draws(self) -> Self:
        """For a change of subject. The report must not wait for a thousand refits that nobody asked for."""
        return self.with_extras(chance=replace(self.extras.chance, count=0))

    def in_other_units(self) -> Self:
        """Drops every number that was meant for the old axes. Zero is zero in any units."""
        zeros = {name: value for name, value in self.setup.fixed if not value}
        fresh = self.restarted().with_fixed(zeros).unsteered().without_draws().with_grouping(formulas=())
        return fresh.with_extras(predict=(), invert=()).with_look(steps=(), zoom_x=None, zoom_y=None)

    def taking_up(self, kept: Kept) -> Self:
        presets = self.with_presets(kept.setup.presets).setup.presets  # the candidates may need the others
        setup = replace(kept.setup, split=self.setup.split, presets=presets)
        return replace(self, setup=setup, hand=kept.hand or Hand(), is_choosing=False)

    @property
    def holds_only_copy(self) -> bool:
        """Whether some of the data exists nowhere else."""
        return self.source.kind == "piped" or bool(self.edits.added)
