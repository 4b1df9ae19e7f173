"""All that a report says of several groups: each one's findings, and those of a fit that they share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from handfit.analysis.cache import Kind, Work, bare
from handfit.analysis.changes import RECENTRED, recentred
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.candidates import Ranking, ranking_behind, with_choice
from handfit.analysis.results.findings import Findings, Scored, gather
from handfit.analysis.results.uncertainty import contrasts, differs, pooling_checks
from handfit.analysis.results.validation import best_verdict, hand_verdict
from handfit.errors import HandfitError
from handfit.fitting import Estimate, Fit, Sample, Scores, aicc
from handfit.fitting.inference.nested_tests import NestedTest
from handfit.notes import Note
from handfit.progress import Progress, stage
from handfit.text import counted, listing
from handfit.workspace import Look

_FINDINGS = Kind("going through the groups", keep=2, is_handed_on=False)


@dataclass(frozen=True, eq=False)
class Together:
    fit: Fit
    aicc: float | None
    parameters: Mapping[str, Estimate]  # by label: km, vmax[treated]
    derived: Mapping[str, Estimate]
    contrasts: Mapping[str, Estimate]
    differs: Mapping[str, NestedTest | None]
    best: Scored
    hand: Scored | None
    checks: list[Note]  # those that are no single group's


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


def gather_groups(analysis: Analysis, notes: Sequence[str] = ()) -> GroupFindings:
    """It is one job, on a cache of its own, so that the explorer does not wait for each group in turn."""
    if analysis.workspace.is_choosing:
        analysis = analysis.of(with_choice(analysis.of(analysis.workspace.with_look(group=""))))
    if shifted := recentred(analysis):
        is_for_all = shifted.setup.model != analysis.setup.model
        analysis, notes = analysis.of(shifted), [*notes, *([RECENTRED] if is_for_all else [])]
    workspace = replace(analysis.workspace, look=Look(), kept=())

    def plan() -> Work[GroupFindings]:
        _ = analysis.fit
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


def _gathered(
    analysis: Analysis, notes: Sequence[str], ranking: Ranking | None, progress: Progress
) -> GroupFindings:
    fit, outcomes = analysis.fit, dict[str, Findings | HandfitError]()
    analysis.cache.watch(lambda _: progress(0.8 * len(outcomes) / len(analysis.groups)))
    for name in (each.name for each in analysis.groups):
        progress(0.8 * len(outcomes) / len(analysis.groups))
        own, own_notes = analysis.of_group(name), [] if fit.pooling else list(notes)
        if analysis.setup.formula_of(name) != analysis.setup.model:
            own_notes += [RECENTRED, f"Its own formula is {own.model.text}"]
        try:
            outcomes[name] = replace(gather(own, own_notes), ranking=ranking)
        except HandfitError as error:
            outcomes[name] = bare(error)
    groups, warnings = analysis.groups, []
    if groups.ungrouped:
        warnings.append(
            f"{counted(groups.ungrouped, 'row')} left out, having no {listing(groups.by, last='or')}."
        )
    result = GroupFindings(analysis, outcomes, None, warnings)
    result = replace(result, warnings=[*result.warnings, *_about_strays(result)])
    if fit.pooling:
        if lost := [each for name in fit.groups if isinstance(each := outcomes[name], HandfitError)]:
            raise lost[0]  # the fit rests on that group's rows, so it cannot be reported without them
        together = _together(analysis, fit, result.found, stage(progress, 0.8, 1))
        result = replace(result, together=together, warnings=[*notes, *result.warnings])
    analysis.cache.watch(lambda _: None)
    return result


def _about_strays(findings: GroupFindings) -> list[str]:
    predicted = next((each.predicted_rows for each in findings.found.values()), None)
    if predicted is None or not predicted.strays:
        return []
    rows = counted(predicted.strays, "row")
    return [f"{rows} of {predicted.table.name} not predicted, naming none of the groups."]


def _together(analysis: Analysis, fit: Fit, found: Mapping[str, Findings], progress: Progress) -> Together:
    parameters = fit.labelled({name: each.intervals.parameters for name, each in found.items()})
    derived = fit.labelled({name: each.intervals.derived for name, each in found.items()})
    tests = {}
    for index, name in enumerate(fit.first.free):
        progress(index / len(fit.first.free))
        tests[name] = differs(analysis, name)
    hands = {name: each.hand for name, each in found.items() if each.hand}
    return Together(
        fit=fit,
        aicc=aicc(analysis.problem, fit),
        parameters=parameters,
        derived=derived,
        contrasts=contrasts(analysis),
        differs=tests,
        best=_summed(fit, found, {name: each.best for name, each in found.items()}, by_hand=False),
        hand=_summed(fit, found, hands, by_hand=True) if hands else None,
        checks=pooling_checks(analysis),
    )


def _summed(
    fit: Fit, found: Mapping[str, Findings], scored: Mapping[str, Scored], *, by_hand: bool
) -> Scored:
    analyses = [each.analysis for each in found.values()]
    values = fit.labelled({name: each.values for name, each in scored.items()})
    train = fit.total([each.train for each in scored.values()])
    tests: list[Scores] = [each.test for each in scored.values() if each.test]
    if not tests:
        return Scored(values, "", train, None, None)
    samples: list[Sample] = [(each.rows.test or each.rows.train).sample for each in analyses]
    verdict = hand_verdict(*map(HandModel, analyses)) if by_hand else best_verdict(*analyses)
    return Scored(values, "", train, fit.total(tests, samples), verdict)
