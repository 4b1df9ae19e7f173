"""The options that make groups, and say what they share."""

from handfit.analysis.changes import with_files_merged, with_groups_by
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.given_values import check_parameters
from handfit.analysis.inputs.quantities import columns_named, split_list
from handfit.errors import InputError
from handfit.model import quote
from handfit.options.option import Given, Option
from handfit.remedies import remedy
from handfit.workspace import Workspace


def _apply_by(analysis: Analysis, given: Given) -> Workspace:
    names = [name for spec in given.each("by") if spec for name in columns_named(analysis.unbinned, spec)]
    if analysis.setup.x or analysis.setup.y:
        return with_groups_by(analysis, list(dict.fromkeys(names)))
    return analysis.workspace.with_grouping(by=tuple(dict.fromkeys(names))).with_look(show_best=True)


def _apply_share(analysis: Analysis, given: Given) -> Workspace:
    model = analysis.typed_model
    if not (analysis.is_grouped or model.has_responses):
        ways = f"{remedy('by')}, several {remedy('y')} or several files"
        raise InputError(f"{remedy('share')} needs groups to share between. Make them with {ways}.")
    names = [item.strip("`") for item in split_list(given.get("share"))]
    if names in (["all"], ["none"]) and names[0] not in model.parameters:
        names = list(model.parameters) if names == ["all"] else []
    if names and analysis.workspace.is_choosing:
        raise InputError(f"{remedy('share')} names the parameters of one model, not of several. Choose one.")
    check_parameters(model, names)
    return analysis.workspace.with_grouping(shared=tuple(name for name in model.parameters if name in names))


def _read_share(analysis: Analysis) -> str:
    shared = analysis.setup.grouping.shared
    return "" if shared is None or not analysis.is_grouped else ",".join(map(quote, shared)) or "none"


def _apply_scatter(analysis: Analysis, given: Given) -> Workspace:
    if not (analysis.is_grouped or analysis.typed_model.system):
        raise InputError(f"{remedy('scatter')} needs groups, or a formula for each of several responses.")
    return analysis.workspace.with_grouping(scatter=given.get("scatter"))


GROUP_OPTIONS = (
    Option(
        "by",
        "COL",
        "Make groups of the rows, by one column or several, and fit each.",
        "setup.grouping.by",
        details="See [groups](groups.md).",
        takes="column",
        repeats=True,
        apply=_apply_by,
        applies_first=True,
    ),
    Option(
        "merge",
        "",
        "Fit the rows of several files or sheets together, as replicates.",
        "setup.grouping.merges_files",
        apply=lambda analysis, _: with_files_merged(analysis, True),
        applies_first=True,
    ),
    Option(
        "share",
        "a,b",
        "Fit the groups together, sharing these parameters (or all, or none), and test which differ.",
        repeats=True,
        examples=lambda: ("all", "none"),
        apply=_apply_share,
        read=_read_share,
    ),
    Option(
        "scatter",
        "each|pooled",
        "Let groups fitted together differ in noise, or not.",
        choices=("each", "pooled"),
        apply=_apply_scatter,
        read=lambda analysis: analysis.setup.grouping.scatter if analysis.is_grouped else "",
    ),
)
