"""Values that the user gives parameters: `vmax=200` for every group, and `vmax[treated]=200` for one."""

from collections.abc import Collection, Iterable

from handfit.errors import InputError
from handfit.model import Model, Values
from handfit.model.tree import label_of, split_label
from handfit.remedies import remedy
from handfit.text import closest, listing


def values_in(given: Values, model: Model, group: str) -> dict[str, float]:
    """Those that hold in one group. The more particular goes first."""
    found = {}
    for name in model.parameters if given else ():
        labels = (label_of(name, group), name, *([split_label(name)[0]] if model.system else []))
        if (label := next((each for each in labels if each in given), None)) is not None:
            found[name] = given[label]
    return found


def name_and_group(label: str, model: Model) -> tuple[str, str | None]:
    """A parameter that is named after a column may have square brackets of its own."""
    return (label, None) if label in model.written_parameters else split_label(label)


def refuse_unknown_groups(named: Iterable[str], groups: Collection[str]) -> None:
    for group in named:
        if not any(groups):
            raise InputError(f"[{group}] names a group, and there are none. Choose them with {remedy('by')}.")
        if group not in groups:
            meant = closest(group, groups)
            mend = f"Did you mean {meant}?" if meant else f"The groups are {listing(list(groups))}."
            raise InputError(f"There is no group named {group}. {mend}")
