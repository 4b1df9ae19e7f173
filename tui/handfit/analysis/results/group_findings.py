"""All that a report says of several groups: each one's findings, and those of a fit that they share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from handfit.analysis.cache import Kind, Work, bare, refusal
from handfit.analysis.changes import RECENTRED, recentred
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import equals_level
from handfit.analysis.results.candidates import Ranking, ranking_behind, with_choice
from handfit.analysis.results.findings import Findings, Scored, gather
from handfit.analysis.results.uncertainty import Remark
from handfit.analysis.results.validation import joint_verdict
from handfit.errors import HandfitError
from handfit.fitting import Estimate, FarFromZero, Sample, Scores
from handfit.fitting.groups import SharedFit, contrast_estimates, contrast_trees, difference, scatter_check
from handfit.fitting.groups.grouped_problem import joined
from handfit.fitting.inference.nested_tests import NestedTest
from handfit.model import quote
from handfit.model.tree import parameters_of
from handfit.progress import Progress, stage
from handfit.text import counted
from handfit.workspace import Grouping, Look

_DIFFERENCE = Kind("testing whether the groups differ", keep=32)
_CONTRASTS = Kind("comparing the groups", keep=4)
_FINDINGS = Kind("going through the groups", keep=2, is_handed_on=False)


@dataclass(frozen=True, eq=False)
class Together:
    fit: SharedFit
    parameters: Mapping[str, Estimate]  # by label: km, vmax[treated]
    derived: Mapping[str, Estimate]
    contrasts: Mapping[str, Estimate]
    differs: Mapping[str, NestedTest | None]
    best: Scored
    hand: Scored | None
    checks: list[Remark]  # those that are no single group's


@dataclass(frozen=True, eq=False)
class GroupFindings:
    analysis: Analysis
    outcomes: Mapping[str, Findings | HandfitError]
    together: Together | None
    warnings: list[str]  # those that are no single group's

    @property
    def found(self) -> dict[str, Findings]:
        return {name: each for name, each in self.outcomes.items() if isinstance(each, Findings)}

    @property
    def exit_status(self) -> int:
        return max(
            each.exit_status if isinstance(each, Findings) else each.exit_code
            for each in self.outcomes.values()
        )

    @property
    def common_cautions(self) -> list[str]:
        return [*self.warnings, *(each.text for each in (self.together.checks if self.together else ()))]

    @property
    def own_cautions(self) -> list[str]:
        return merged_cautions(
            (name, False, each.cautions) if isinstance(each, Findings) else (name, True, [str(each)])
            for name, each in self.outcomes.items()
        )

    @property
    def cautions(self) -> list[str]:
        return [*self.common_cautions, *self.own_cautions]


def merged_cautions(fits: Iterable[tuple[str, bool, Sequence[str]]]) -> list[str]:
    """Each caution once, with the fits that it is about. A fit is: name, whether it failed, cautions."""
    titles: dict[tuple[bool, str], list[str]] = {}
    fitted = 0
    for title, has_failed, cautions in fits:
        fitted += not has_failed
        for caution in cautions:
            titles.setdefault((has_failed, caution), []).append(title)
    merged = []
    for (has_failed, text), names in titles.items():
        whose = "All" if len(names) == fitted > 2 and not has_failed else ", ".join(names)
        merged.append(f"{whose} failed: {text}" if has_failed else f"{whose}: {text}")
    return merged


def findings_of(analysis: Analysis, notes: Sequence[str] = ()) -> Findings | GroupFindings:
    return gather_groups(analysis, notes) if analysis.is_grouped else gather(analysis, notes)


def differs(analysis: Analysis, name: str) -> NestedTest | None:
    def plan() -> Work[NestedTest | None]:
        fit = analysis.group_fits.together
        return Work(lambda progress: difference(fit, name, progress) if fit else None, slow=True)

    return analysis.cache.get(_DIFFERENCE, (analysis.all_fits_key, name), plan)


def contrasts(analysis: Analysis) -> dict[str, Estimate]:
    """The derived quantities that name groups, such as `ec50[A]/ec50[B]`."""

    def plan() -> Work[dict[str, Estimate]]:
        if not (fit := analysis.group_fits.together):
            return Work(lambda _: {})
        trees = contrast_trees(fit.first.model, [group.name for group in analysis.groups], fit.problem.own)
        return Work(lambda progress: contrast_estimates(fit, trees, progress), slow=True)

    return analysis.cache.get(_CONTRASTS, (analysis.all_fits_key, analysis.model.clauses), plan)


def gather_groups(analysis: Analysis, notes: Sequence[str] = ()) -> GroupFindings:
    """It is one job, on a cache of its own, so that the explorer does not wait for each group in turn."""
    if analysis.workspace.is_choosing:
        analysis = analysis.of(with_choice(analysis.of(analysis.workspace.with_look(group=""))))
    if shifted := _recentred_for_all(analysis):
        analysis, notes = analysis.of(shifted.workspace), [*notes, RECENTRED]
    workspace = replace(analysis.workspace, look=Look(), kept=())

    def plan() -> Work[GroupFindings]:
        if not analysis.group_fits.fits and (analysis.is_joint or not analysis.groups.usable):
            raise next(
                each for each in analysis.group_fits.outcomes.values() if isinstance(each, HandfitError)
            )
        ranking = ranking_behind(analysis.of(workspace))
        own = analysis.of(workspace).detached()
        return Work(lambda progress: _gathered(own, notes, ranking, progress), slow=True)

    key = (
        analysis.all_fits_key,
        workspace.hand,
        workspace.extras,
        workspace.setup,
        workspace.candidates,
        tuple(notes),
    )
    found = analysis.cache.get(_FINDINGS, key, plan)
    return replace(found, analysis=analysis)


def _recentred_for_all(analysis: Analysis) -> Analysis | None:
    """A formula is shifted for all groups if that suits all. Otherwise each shifts its own."""
    if refusal(lambda: analysis.groups):
        return None
    shifted = recentred(analysis.of_group(""))
    if shifted is None:
        return None
    other = analysis.of(shifted)
    return other if other.is_joint or len(other.group_fits.fits) == len(other.all_rows) else None


def _gathered(
    analysis: Analysis, notes: Sequence[str], ranking: Ranking | None, progress: Progress
) -> GroupFindings:
    fits, outcomes = analysis.group_fits, dict[str, Findings | HandfitError]()
    analysis.cache.watch(lambda _: progress(0.8 * len(outcomes) / len(fits.outcomes)))
    own_notes = () if fits.together else notes
    for name, fitted in fits.outcomes.items():
        progress(0.8 * len(outcomes) / len(fits.outcomes))
        own = analysis.of_group(name)
        try:
            is_far = isinstance(fitted, FarFromZero) and not fits.together
            outcomes[name] = replace(
                _alone(own, own_notes) if is_far else gather(own, own_notes), ranking=ranking
            )
        except HandfitError as error:
            outcomes[name] = bare(error)
    result = GroupFindings(analysis, outcomes, None, list(analysis.groups.warnings))
    result = replace(result, warnings=[*result.warnings, *_about_strays(result)])
    if fit := fits.together:
        if lost := [each for name in fit.fits if isinstance(each := outcomes[name], HandfitError)]:
            raise lost[0]  # the fit rests on that group's rows, so it cannot be reported without them
        together = _together(analysis, fit, result.found, stage(progress, 0.8, 1))
        result = replace(result, together=together, warnings=[*notes, *result.warnings, *fit.warnings])
    analysis.cache.watch(lambda _: None)
    return result


def _about_strays(findings: GroupFindings) -> list[str]:
    predicted = next((each.predicted_rows for each in findings.found.values()), None)
    if predicted is None or not predicted.strays:
        return []
    rows = counted(predicted.strays, "row")
    return [f"{rows} of {predicted.table.name} not predicted, naming none of the groups."]


def _alone(analysis: Analysis, notes: Sequence[str]) -> Findings:
    """One group as an analysis with no groups, whose formula can be shifted to its own x."""
    group, table, setup = analysis.group, analysis.table, analysis.setup
    tests = [f"({setup.where})"] if setup.where else []
    for name, cell in zip(analysis.groups.by, group.cells, strict=True):
        column = table.column(name)
        value = float(column.values[0 if group.places is None else group.places[0]])
        if math.isnan(value):  # a word among numbers, which no filter can pick
            return gather(analysis, notes)
        tests.append(equals_level(name, cell) if column.kind == "text" else f"{quote(name)}=={value!r}")
    x = group.binding.chosen["x"].name if "x" in group.binding.chosen else ""
    workspace = analysis.workspace.with_setup(
        x=x, y=group.y or setup.y, where=" and ".join(tests), grouping=Grouping()
    )
    found = gather(
        Analysis(analysis.original, replace(workspace, candidates=()), analysis.cache, is_whole=True), notes
    )
    return replace(found, warnings=[*found.warnings, f"Its own formula is {found.analysis.model.text}"])


def _together(
    analysis: Analysis, fit: SharedFit, found: Mapping[str, Findings], progress: Progress
) -> Together:
    first, model, own = next(iter(found.values())), fit.first.model, fit.problem.own
    parameters = {
        each.label: (first if each.group is None else found[each.group]).intervals.parameters[each.name]
        for each in fit.problem.parameters
    }
    derived: dict[str, Estimate] = {}
    for each in model.derived:
        if set(own).isdisjoint(parameters_of(each.tree)):
            derived[each.name] = first.intervals.derived[each.name]
        else:
            derived |= {
                f"{each.name}[{name}]": one.intervals.derived[each.name] for name, one in found.items()
            }
    tests = {}
    for index, name in enumerate(fit.first.free):
        progress(index / len(fit.first.free))
        tests[name] = differs(analysis, name)
    check = scatter_check(fit)
    hands = {name: each.hand for name, each in found.items() if each.hand}
    return Together(
        fit=fit,
        parameters=parameters,
        derived=derived,
        contrasts=contrasts(analysis),
        differs=tests,
        best=_summed(fit, found, {name: each.best for name, each in found.items()}, by_hand=False),
        hand=_summed(fit, found, hands, by_hand=True) if hands else None,
        checks=[Remark(check.kind, check.text, ())] if check else [],
    )


def _summed(
    fit: SharedFit, found: Mapping[str, Findings], scored: Mapping[str, Scored], *, by_hand: bool
) -> Scored:
    analyses = [each.analysis for each in found.values()]
    values = {
        each.label: scored[each.group or next(iter(scored))].values[each.name]
        for each in fit.problem.parameters
    }
    train = fit.combined((each.train for each in scored.values()), fit.problem.pooled.sample)
    tests: list[Scores] = [each.test for each in scored.values() if each.test]
    if not tests:
        return Scored(values, "", train, None, None)
    samples: list[Sample] = [(each.rows.test or each.rows.train).sample for each in analyses]
    verdict = joint_verdict(analyses, train, fit.free, by_hand=by_hand)
    return Scored(values, "", train, fit.combined(tests, joined(samples)), verdict)
