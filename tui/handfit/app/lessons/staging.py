"""What a step says of its screen: the parts and views in sight, the commands, and the axes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from handfit.app.lessons.section import TomlSection
from handfit.app.state.stage import PARTS, Stage
from handfit.errors import InputError
from handfit.model import Expression, parse_expression
from handfit.text import did_you_mean
from handfit.workspace import Range, ViewName

_VIEWS = tuple(f"view_{name}" for name in get_args(ViewName))
_ARROWS = frozenset({"left", "right", "up", "down", "h", "j", "k", "l", "H", "J", "K", "L"})


@dataclass(frozen=True)
class Staging:
    shown: frozenset[str] | None = None  # parts and views; None for all
    revealed: frozenset[str] = frozenset()  # once the step is done
    allowed: frozenset[str] = frozenset()  # keys and commands, besides those of the solution
    is_still: bool = False  # whether the axes stay as the step found them
    x: Range | None = None
    y: Range | None = None
    pile: Range | None = None
    curves: tuple[tuple[str, Expression], ...] = ()

    @property
    def at_the_end(self) -> frozenset[str] | None:
        return None if self.shown is None else self.shown | self.revealed

    def stage(self, moves: Iterable[str], *, is_done: bool) -> Stage:
        """Whoever may press one arrow may press them all, and change the size of their step."""
        parts = self.at_the_end if is_done else self.shown
        called = {*moves, *self.allowed, *(parts or frozenset()).intersection(_VIEWS)} - {""}
        if called & _ARROWS:
            called |= {*_ARROWS, "larger_step", "smaller_step"}
        return Stage(parts, frozenset(called), self.pile, self.curves)


def staging_of(section: TomlSection, before: Staging, *, goes_on: bool) -> Staging:
    """What is shown stays from one step to the next, and so does the pile's axis while the table does."""
    shown = before.at_the_end
    if "show" in section.entries:
        shown = None if section.entries["show"] == "all" else section.field("show", _parts, "")
    is_still = section.entries.get("axes") == "still"
    ranges = {} if is_still else _ranges(section)
    return Staging(
        shown,
        revealed=section.field("reveal", _parts, ""),
        allowed=frozenset(section.field("allow", str.split, "")),
        is_still=is_still,
        x=ranges.get("x"),
        y=ranges.get("y"),
        pile=ranges.get("pile", before.pile if goes_on else None),
        curves=_curves(section),
    )


def _parts(text: str) -> frozenset[str]:
    for name in text.split():
        if name not in (known := (*PARTS, *_VIEWS)):
            way_out = did_you_mean(name, known, "`handfit learn --figures` lists them.")
            raise InputError(f"the screen has no part named {name}. {way_out}")
    return frozenset(text.split())


def _ranges(section: TomlSection) -> dict[str, Range]:
    def is_range(ends: object) -> bool:
        if not (isinstance(ends, list) and len(ends) == 2 and all(type(end) in (int, float) for end in ends)):
            return False
        return bool(-1e100 < ends[0] < ends[1] < 1e100)

    axes = section.entries.get("axes", {})
    if not (
        isinstance(axes, dict) and axes.keys() <= {"x", "y", "pile"} and all(map(is_range, axes.values()))
    ):
        raise section.fault("axes", 'give "still", or ranges for x, y or pile, as in { x = [0, 10] }')
    return {name: (float(low), float(high)) for name, (low, high) in axes.items()}


def _curves(section: TomlSection) -> tuple[tuple[str, Expression], ...]:
    curves = section.entries.get("curves", {})
    if not isinstance(curves, dict) or len(curves) > 4:
        raise section.fault("curves", 'give up to four, as in { Ana = "10 - x" }')
    formulas = TomlSection(curves, tuple(curves), f"{section.place}curves, ")
    return tuple(
        (name, formulas.field(name, lambda text: parse_expression(text, {"x": None}))) for name in curves
    )
