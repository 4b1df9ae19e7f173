"""Notes as a reader wants them: each said once, with the groups that it is about."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from handfit.notes import Note, Severity
from handfit.report.result import Result
from handfit.text import listing

_MOST_NAMED = 12
_MOST_QUOTED = 3  # groups with their own figures; the rest are only named


class MergedNote(NamedTuple):
    severity: Severity
    text: str


def merged_notes(result: Result, *, with_remedy: bool = True) -> list[MergedNote]:
    """The most serious first. Notes that differ only in their numbers or rows count as one."""
    alike: dict[Hashable, list[Note]] = {}
    for note in result.notes:
        words = tuple(_words(each) for each in note.figures.values())
        alike.setdefault((note.kind, note.severity, note.finding, note.remedy, words), []).append(note)
    return [
        MergedNote(notes[0].severity, text)
        for notes in sorted(alike.values(), key=lambda notes: notes[0].severity)
        for text in _texts(notes, result, with_remedy)
    ]


def _words(figure: object) -> Hashable:
    return tuple(figure) if isinstance(figure, str | tuple | Mapping) else None


def _texts(notes: Sequence[Note], result: Result, with_remedy: bool) -> list[str]:
    first = notes[0]
    groups: dict[str, list[str]] = {}
    for note in notes:
        names = (
            [_file_or_group(result, each) for each in note.groups]
            if note.severity == Severity.FAILURE
            else note.groups
        )
        groups.setdefault(note.statement, []).extend(names)
    if len(groups) > _MOST_QUOTED and first.groups:
        rest = [name for note in notes[1:] for name in note.groups]
        others = _named(rest, len(rest) if result.is_full else _MOST_NAMED)
        quoted = with_groups(first.groups, first, first.statement)
        texts = [f"{quoted} Likewise {others}." if quoted.endswith(".") else f"{quoted} (likewise {others})"]
    else:
        count = len(result.names)
        texts = [
            with_groups(["All"] if len(names) == count > 1 else names, first, statement)
            for statement, names in groups.items()
        ]
    if with_remedy and first.remedy:
        texts[-1] += f"{' ' if texts[-1].endswith('.') else '; '}{first.remedy}"
    return texts


def _file_or_group(result: Result, group: str) -> str:
    source: str = result.names[group]["source"]
    return source if Path(source).stem == group else group


def with_groups(groups: Sequence[str], note: Note, text: str) -> str:
    if not groups:
        return text
    if note.severity == Severity.FAILURE:
        return f"{_named(groups, len(groups))} failed: {text}"
    return f"{_named(groups)}: {text}"


def _named(groups: Iterable[str], most: int = _MOST_NAMED) -> str:
    """A group of two columns has a comma in its name, so it is put in brackets."""
    names = list(dict.fromkeys(groups))
    return listing([f"({name})" if "," in name and len(names) > 1 else name for name in names], most)
