"""The results of sources that cannot be one table, such as several workspaces, as one list of fits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from handfit.analysis.inputs.stacking import labels_for
from handfit.errors import HandfitError
from handfit.fitting.parameters import label_of
from handfit.report.gathering import add_failure
from handfit.report.result import Placement, Result, about


def joined(found: Mapping[str, Result | HandfitError], sources: Sequence[str]) -> Result:
    """`found` goes by the first of its `sources`, which are as they were typed."""
    results = [each for each in found.values() if isinstance(each, Result)]
    labels = dict(zip(sources, labels_for(sources), strict=True))
    # One analysis keeps its own report, unless it is a plain fit that must be told from the others.
    is_lone = len(results) == 1 and (len(found) == 1 or "" not in results[0].names)
    result = Result({}, any(each.is_full for each in results), is_lone and results[0].is_pooled)
    result.methods = results[0].methods if len(results) == 1 else []
    for source, each in found.items():
        if isinstance(each, HandfitError):
            result.names[labels[source]] = {"source": source, "group": labels[source]}
            add_failure(result, labels[source], each)
        elif is_lone:  # if it is of several files, the first must not stand for all
            _take_in(result, each, "", source if len(sources) == len(found) else "")
        else:
            _take_in(result, each, labels[source], source)
    typed = {Path(name).absolute(): place for place, name in enumerate(sources)}
    places = {}
    for group, names in result.names.items():
        if (place := typed.get(Path(names["source"]).absolute())) is not None:
            names["source"], places[group] = sources[place], place
    if not result.is_pooled:
        result.names = dict(sorted(result.names.items(), key=lambda pair: places.get(pair[0], 0)))
        result.records.sort(key=lambda each: places.get(each.groups[0], 0))
    return result


def _take_in(result: Result, other: Result, title: str, source: str) -> None:
    """A title goes before the names of its groups, and then only its rows and answers are kept."""
    has_files = len({names["source"] for names in other.names.values()}) > 1
    keeps_names = has_files and result.names.keys().isdisjoint(other.names)

    def named(group: str) -> str:
        return group if keeps_names else ", ".join(filter(None, (title, group)))

    for group, names in other.names.items():
        own = {} if has_files or not (title or group) or not source else {"source": source}
        result.names[named(group)] = names | own | ({"group": title} if title and not group else {})
    for summary in other.summaries.values():
        result.add(replace(summary, group=named(summary.group)))
    result.answers += [each._replace(group=named(each.group)) for each in other.answers]
    for term in other.terms:
        label = label_of(term.name, named(term.group)) if title else term.label
        result.add(term._replace(group=named(term.group), label=label))
    for section in other.sections:
        if not title or section.place in (Placement.COMPARISONS, Placement.ANSWERS):
            result.add(section._replace(group=named(section.group)))
    for note in other.notes:
        for group in note.groups or (other.names if title else [""]):
            result.add(about(named(group), note))
    result.records += [each._replace(groups=tuple(map(named, each.groups))) for each in other.records]
