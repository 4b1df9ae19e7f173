"""Python's values as the texts that options take, and refusals as its exceptions."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from handfit.errors import FitError, HandfitError, InputError
from handfit.model import quote
from handfit.options import Option, Value, given_among
from handfit.remedies import spelled
from handfit.text import closest


def option_values(
    function: str, options: Sequence[Option], keywords: Mapping[str, object]
) -> dict[str, Value]:
    by_keyword = {name: option for option in options for name in (option.name, *option.aliases)}
    values = {}
    for keyword, value in keywords.items():
        if keyword not in by_keyword:
            guess = closest(keyword, by_keyword)
            hint = f" Did you mean '{guess}'?" if guess else ""
            raise TypeError(f"{function}() got an unexpected keyword argument '{keyword}'.{hint}")
        if value is not None:
            values[by_keyword[keyword].name] = _value(by_keyword[keyword], value)
    return values


def as_arguments(options: Sequence[Option], values: Mapping[str, Value]) -> list[str]:
    """The same values as the words of a command line."""
    given = given_among(options, values)
    return [word for option in options for word in option.words(given.each(option.name))]


def _value(option: Option, value: object) -> Value:
    if option.is_switch:
        return bool(value)
    if option.takes == "column" and hasattr(value, "shape") and value.shape:
        raise TypeError(f"{option.name} takes the name of a column. Put the values themselves in the data.")
    if option.takes == "file" and hasattr(value, "items"):
        raise TypeError(f"{option.name} takes the path of a file. Save the table first, as with to_csv.")
    if isinstance(value, Mapping):
        texts = [f"{quote(str(name))}={number}" for name, number in value.items()]
    elif isinstance(value, Iterable) and not isinstance(value, str):
        texts = ["" if each is None else _text(each) for each in value]
    else:
        return _text(value)
    return texts if option.repeats else ",".join(texts)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return os.path.expanduser(value) if isinstance(value, os.PathLike) else str(value)  # noqa: PTH111


@contextmanager
def plain_messages() -> Iterator[None]:
    """A refusal leaves as one of the public exceptions, worded as on the command line."""
    try:
        yield
    except HandfitError as error:
        kind = FitError if isinstance(error, FitError) else InputError
        raise kind(spelled(str(error))) from None
