"""Opens the sources of `handfit fit`. Files are one table, as in the explorer, wherever they can be."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

from handfit.analysis.cache import Cache, if_ready, refusal
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import source_named
from handfit.analysis.inputs.stacking import StackedTable
from handfit.data import Table
from handfit.errors import HandfitError
from handfit.model import has_summary
from handfit.options import Request
from handfit.options.option import Given
from handfit.progress import Progress
from handfit.store.opening import Opened, is_data_file
from handfit.workspace import Workspace

Batches = dict[str, Opened | HandfitError]
"""Each is one analysis, or a source that cannot be read. It goes by the name of its first source."""


def open_sources(names: Sequence[str], request: Request, progress: Progress) -> Batches:
    if len(names) == 1 or request.follow:
        return {names[0]: request.open_all(names, progress)}
    files = [name for name in names if is_data_file(name)]
    batches = _of_files(files, request, progress) if files else {}
    for name in (each for each in names if each not in files):
        batches[name] = _attempt([name], request, progress)
    return {name: batches[name] for name in names if name in batches}


def _of_files(names: Sequence[str], request: Request, progress: Progress) -> Batches:
    opened = _attempt(names, request, progress)
    if isinstance(opened, Opened):
        alike = _by_columns(names, opened, request)
        if len(alike) == 1:
            return {names[0]: opened}
        return {each[0]: _attempt(each, request, progress) for each in alike}
    unread: Batches = {
        name: error for name in names if (error := refusal(partial(request.open, name, progress)))
    }
    if not unread:
        raise opened
    rest = [name for name in names if name not in unread]
    return unread | (_of_files(rest, request, progress) if rest else {})


def _attempt(names: Sequence[str], request: Request, progress: Progress) -> Opened | HandfitError:
    try:
        return request.open_all(names, progress)
    except HandfitError as error:
        return error


def _by_columns(names: Sequence[str], opened: Opened, request: Request) -> list[Sequence[str]]:
    """The files, in sets that would each use the same columns. Those of one set can be matched by name."""
    stack, source = opened.table, opened.workspace.source
    if not (source.others and isinstance(stack, StackedTable)) or _spans_files(request.given):
        return [names]
    paths = stack.paths
    headers = {paths[label]: tuple(each.name for each in part.columns) for label, part in stack.parts.items()}
    tables = {headers[paths[label]]: part for label, part in stack.parts.items()}
    if len(tables) == 1:
        return [names]
    used = {header: _columns_used(table, opened, request) for header, table in tables.items()}
    sets: dict[Hashable, list[str]] = {}
    for name in names:
        sets.setdefault(used[headers[source_named(name, source.options).name]] or name, []).append(name)
    return list(sets.values())


def _spans_files(given: Given) -> bool:
    """A summary is of all the files, and it or a map may name the column of their names."""
    texts = (text for each in given.texts.values() for text in each)
    return any(name in given for name in ("merge", "share", "join", "let", "bins")) or any(
        map(has_summary, texts)
    )


def _columns_used(table: Table, opened: Opened, request: Request) -> frozenset[str] | None:
    texts = {name: each for name, each in request.given.texts.items() if name != "exclude"}
    alone, cache = Opened(Workspace(replace(opened.workspace.source, others=())), table), Cache()

    def columns() -> frozenset[str]:
        workspace = replace(request, given=Given(texts)).applied(alone, cache).workspace
        return frozenset(Analysis(table, workspace, cache).first_binding.columns)

    return if_ready(columns)
