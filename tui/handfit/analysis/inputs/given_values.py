"""Values that the user gives parameters: `vmax=200` for every group, and `vmax[treated]=200` for one."""

from collections.abc import Collection, Iterable

from handfit.analysis.inputs.quantities import split_list
from handfit.digits import number
from handfit.errors import InputError
from handfit.fitting import constraints_of
from handfit.model import Model, Values, parse_number, quote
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


def check_parameters(model: Model, names: list[str]) -> None:
    known = model.written_parameters
    for name in names:
        if name not in known:
            guess = closest(name, known)
            mend = f"Did you mean {guess}?" if guess else f"It has {listing(known) or 'none'}."
            raise InputError(f"{model.text} has no parameter named {name}. {mend}")


def parse_assignments(text: str, model: Model) -> dict[str, float]:
    """By name, or for one group by a label such as `vmax[treated]`."""

    def unquoted(name: str) -> str:
        is_quoted = name.startswith("`") and name.endswith("`") and name not in model.written_parameters
        return name[1:-1].replace("``", "`") if is_quoted else name

    values = {}
    for item in split_list(text):
        name, equals, value = (piece.strip() for piece in item.rpartition("="))
        if not equals or not name:
            example = quote(model.parameters[-1]) if model.parameters else "a"
            raise InputError(f"'{item}' does not name a parameter and its value. Write it as {example}=1.5.")
        name, group = name_and_group(unquoted(name), model)
        name = unquoted(name)
        check_parameters(model, [name])
        values[label_of(name, (group or "").strip())] = parse_number(value)
    return values


def refuse_broken_limits(model: Model, values: Values) -> None:
    """For values that the user gave. A limit on any other parameter is left to whatever solves that."""
    for each in constraints_of(model):
        if each.weights.keys() <= values.keys() and not each.holds(values):
            given = listing([f"{name} = {number(values[name], 7)}" for name in each.weights])
            raise InputError(f"{given} contradicts the model's {each.text}. Change one of them.")
