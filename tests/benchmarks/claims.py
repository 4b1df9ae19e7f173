"""What handfit says of its estimates, judged on invented tables whose truth is known.

    python tests/benchmarks/claims.py [--times 1] [--seed 0] [--patience SECONDS] [--faults FOLDER] [WORD...]

Only the families with one of the words in their title run. Each contradicted end and each refusal is printed
with the command that shows it, and its table is kept in FOLDER.
"""

import argparse
import math
import shlex
import signal
import sys
import tempfile
import time
import zlib
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.stats import binom

sys.path.insert(0, str(Path(__file__).parents[1]))

from handfit.analysis.cache import Cache, unless_refused
from handfit.analysis.core import Analysis
from handfit.analysis.results import uncertainty
from handfit.analysis.results.prediction import predict, solutions
from handfit.analysis.results.validation import best_verdict
from handfit.api.keywords import as_arguments, option_values
from handfit.errors import FitError, HandfitError
from handfit.fitting import derived_values, score, solve
from handfit.fitting.inference.quantities import sensitivity
from handfit.model.presets.preset import PRESETS
from handfit.notes import Severity
from handfit.options import ANALYSIS_OPTIONS, Request
from handfit.remedies import spelled
from support.designs import NOISES, Design, group_name

STEP_BEYOND = 0.02  # of the way from the estimate to the end
CLEARLY_BELOW = 0.95  # of the rise of the loss that an end stands for
SHIFT = 3  # standard errors of a difference, which a z test finds 85% of the time


@dataclass(frozen=True)
class Family:
    """Its tables take the designs in turn, in a seeded order."""

    designs: list[Design]
    tables: int
    refit_every: int = 24  # the ends of one table in so many are searched


def designs(presets, strengths=(True, False), **choices):
    """Every combination. A choice is a value or a tuple of them."""
    found = [Design(preset, is_weak=is_weak) for preset in presets for is_weak in strengths]
    for name, values in choices.items():
        values = values if isinstance(values, tuple) else (values,)
        found = [replace(each, **{name: value}) for each in found for value in values]
    return found


COMMON = ("line", "quadratic", "exp", "michaelis-menten", "decay", "logistic")
SIMPLE = ("line", "exp", "michaelis-menten")
MONOTONE = ("line", "exp", "decay", "logistic", "dose-response")
USES = ("derived", "curve", "reading", "x")
STATED = ("bars", "counts", "proportion")
FAMILIES = {
    "presets, strong": Family(designs(PRESETS, [False]), 216, 6),
    "presets, weak": Family(designs(PRESETS, [True]), 108, 3),
    "tenfold dilutions": Family(designs(["dose-response"], is_diluted=True), 60, 2),
    **{f"noise: {noise}": Family(designs(PRESETS, noise=noise), 72, 8) for noise in NOISES[1:]},
    "wild rows": Family(designs(SIMPLE, noise="robust", wild=0.05), 120),
    **{
        f"stated variance x{variance}": Family(designs(SIMPLE, noise=STATED, variance=variance), 270)
        for variance in (1, 2, 4)
    },
    "limits": Family(
        designs(SIMPLE, noise=("constant", "bars", "relative"), beyond=(-0.6, -0.3, 0.3, 0.6)), 216
    ),
    "subjects": Family(designs(COMMON, subjects=(6, 12)), 240),
    "limits and subjects": Family(designs(SIMPLE, subjects=8, beyond=(-0.4, 0.4)), 96),
    "groups: noises": Family(designs(SIMPLE, noise=NOISES, groups=(2, 3)), 84),
    "groups: lopsided": Family(designs(SIMPLE, groups=(2, 3), is_lopsided=True), 120),
    "groups: lopsided, a scatter each": Family(
        designs(SIMPLE, groups=(2, 3), is_lopsided=True, scatter="each"), 120
    ),
    "groups: stated variance x4": Family(designs(SIMPLE, noise=STATED, variance=4, groups=2), 72),
    "groups: limits": Family(designs(SIMPLE, groups=2, beyond=(-0.5, 0.3)), 48),
    "groups: subjects": Family(designs(SIMPLE, groups=2, subjects=(3, 6)), 72),
    "groups: presets": Family(designs(PRESETS, groups=2), 72),
    "long tables": Family(designs(("line", "decay"), [True], rows=(100, 3_000), noise=NOISES[:2]), 120),
    "splits": Family(designs(COMMON, split=("loo", "0.25")), 96),
}


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    alarms: Counter = field(default_factory=Counter)  # by the kind of check
    intervals: Counter = field(default_factory=Counter)  # by preset and parameter
    misses: Counter = field(default_factory=Counter)  # likewise
    contradictions: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)  # what was judged of them until then counts

    def share(self, part, whole):
        return self.counts[part] / self.counts[whole]

    @property
    def coverage(self):
        return 1 - self.share("above", "intervals") - self.share("below", "intervals")


class Trial:
    """One table, read and analysed as its command line would have it."""

    def __init__(self, design, truths, random, path, **more):
        self.design, self.path = design, path
        self.truths = {
            group_name(place) if len(truths) > 1 else "": each for place, each in enumerate(truths)
        }
        table, options = design.draw(truths, random)
        table.to_csv(path, index=False)
        self.options = option_values("fit", ANALYSIS_OPTIONS, options | more)
        request, cache = Request.of(self.options), Cache()
        opened = request.applied(request.open(str(path)), cache)
        self.analysis = Analysis(opened.table, opened.workspace, cache)
        try:
            self.fit = self.analysis.fit
            for group in self.analysis.groups:
                unless_refused(self.analysis.outcome(group))
        except HandfitError as error:
            raise FitError(f"{self.command}: {error}") from None

    @property
    def command(self):
        return shlex.join(["handfit", "fit", str(self.path), *as_arguments(ANALYSIS_OPTIONS, self.options)])

    def estimates(self):
        """With its group and name. A shared one comes once."""
        for place, (group, found) in enumerate(uncertainty.all_intervals(self.analysis).groups.items()):
            for name, estimate in found.parameters.items():
                if not (place and name in self.fit.shared):
                    yield group, name, estimate

    def alarms(self):
        notes = [
            note for group in self.fit.groups for note in uncertainty.checks(self.analysis.of_group(group))
        ]
        notes += uncertainty.pooling_checks(self.analysis)
        return {each.kind for each in notes if each.severity < Severity.REMARK}

    def rise_with(self, group, name, value):
        """Of the loss, by a full search that is also told the truth. None if the value is out of bounds."""
        problem, posed = self.analysis.problem, {}
        for label, own in self.fit.groups.items():
            each, truth = own.refitting(problem.groups[label]), self.truths[label]
            is_held = label == group or name in self.fit.shared
            if is_held and not each.allows({name: value}):
                return None
            each = replace(
                each, parameters=tuple(row._replace(start=truth[row.name]) for row in each.parameters)
            )
            posed[label] = each.fixing({name: value}) if is_held else each
        try:
            other = solve(replace(problem, groups=posed))
        except HandfitError:
            return math.inf
        if other.failures or not all(
            posed[label].allows(each.values) for label, each in other.groups.items()
        ):
            return math.inf
        return self._loss(other) - self._loss(self.fit)

    def _loss(self, fit):
        """At the scale of the best fit, where the objective learns one."""
        roots = (
            score(self.fit.groups[label].objective, self.analysis.problem.groups[label].sample, each.curve)
            for label, each in fit.groups.items()
        )
        scatters = (self.fit.groups[label].relative_scatter for label in fit.groups)
        return sum(
            math.inf if each.root_loss is None else (each.root_loss / scatter) ** 2
            for each, scatter in zip(roots, scatters, strict=True)
        )

    def cuts(self, group, name):
        """The rises of the loss that the lower and the upper end stand for."""
        own, slopes = self.fit.groups[group], {name: 1.0}
        stretches = own.stretches(sensitivity(own, slopes, own.root), sensitivity(own, slopes))
        return [(own.scale_of([name]).reach * own.pooled_noise * each) ** 2 for each in stretches]


def count_coverage(trial, tally):
    for group, name, estimate in trial.estimates():
        if estimate.ci95 is None:
            tally.counts["withheld"] += 1
            continue
        truth, (low, high) = trial.truths[group][name], estimate.ci95
        if name == "phase":
            middle = estimate.value if None in (low, high) else (low + high) / 2
            truth = middle + math.remainder(truth - middle, math.tau)
        above, below = low is not None and low > truth, high is not None and high < truth
        tally.counts.update(intervals=1, above=above, below=below, open=None in (low, high))
        tally.intervals[trial.design.preset, name] += 1
        tally.misses[trial.design.preset, name] += above or below


def holds(interval, truth):
    low, high = interval
    return (low is None or low <= truth) and (high is None or truth <= high)


def count_uses(trial, random, tally):
    """The derived quantities; and the curve, a new reading and x from it, at a row of a second table."""
    design, truth, analysis = trial.design, trial.design.truth(), trial.analysis
    if not design.model.variables:
        return
    known, found = derived_values(design.model, truth), uncertainty.intervals(analysis).derived
    claims = [("derived", each.ci95, known[name]) for name, each in found.items()]
    row = replace(design, beyond=0, wild=0, is_lopsided=False).draw([truth], random)[0].iloc[0]
    mean = float(design.model.evaluate({"x": np.array([row.x])}, truth)[0])
    predicted = predict(analysis, row.x).fitted
    claims += [("curve", predicted.ci95, mean), ("reading", predicted.pi95, row.y)]
    if design.preset in MONOTONE and (predicted.pi95 or design.noise == "proportion"):
        solved = solutions(analysis, mean if design.noise == "proportion" else row.y).found
        claims += [("x", each.ci95, row.x) for each in solved if len(solved) == 1]
    for use, interval, value in claims:
        if interval:
            tally.counts.update({use: 1, f"{use} held": holds(interval, value)})


def search_beyond_ends(trial, tally):
    for group, name, estimate in trial.estimates():
        ends = estimate.ci95 or (None, None)
        if name == "phase" and None not in ends and (ends[1] - ends[0]) * (1 + STEP_BEYOND) >= math.tau:
            continue
        for end, cut in zip(ends, trial.cuts(group, name), strict=True):
            if end is None or end == estimate.value:
                continue
            value = end + STEP_BEYOND * (end - estimate.value)
            if (rise := trial.rise_with(group, name, value)) is None:
                continue
            tally.counts["ends" if math.isfinite(rise) else "ends with no refit"] += 1
            if rise < CLEARLY_BELOW * cut:
                label = f"{name}[{group}]" if group and name not in trial.fit.shared else name
                tally.counts["contradicted in silence"] += trial.fit.trusted
                tally.contradictions.append(
                    f"{trial.command}: {label} ends at {end:.6g}, but with --fix '{label}={value:.8g}' "
                    f"the loss rises by {rise / cut:.2f} of the cut; trusted: {trial.fit.trusted}"
                )


def count_rejection(trial, name, tally, hypothesis):
    if test := uncertainty.differs(trial.analysis, name):
        tally.counts.update({f"{hypothesis} tests": 1, f"{hypothesis} rejected": test.p < 0.05})


def count_power(trial, name, random, tally):
    """In a second table, the last group's value is moved by so many standard errors of the difference."""
    design, truth = trial.design, trial.design.truth()
    if design.is_weak or design.groups != 2 or design.is_lopsided or not trial.fit.first.stderr[name]:
        return
    moved = truth | {name: truth[name] + SHIFT * 2 * trial.fit.first.stderr[name]}
    if design.allows(moved):
        other = Trial(design, [truth, moved], random, trial.path.with_suffix(".moved.csv"), share=name)
        other.path.unlink()
        count_rejection(other, name, tally, "false sharing")


def judge(design, random, path, tally, with_refits):
    name = str(random.choice(design.model.parameters))
    sharing = {"share": name} if design.groups > 1 else {}
    trial = Trial(design, [design.truth()] * design.groups, random, path, **sharing)
    tally.counts.update(fits=1, distrusted=not trial.fit.trusted)
    count_coverage(trial, tally)
    count_uses(trial, random, tally)
    if design.meets_its_assumptions:
        tally.alarms.update(kinds := trial.alarms())
        tally.counts.update(checked=1, alarmed=bool(kinds))
    if design.split:
        tally.counts.update(verdicts=1, overfits=best_verdict(trial.analysis).word == "overfits")
    if with_refits:
        search_beyond_ends(trial, tally)
    if sharing:
        count_rejection(trial, name, tally, "true sharing")
        count_power(trial, name, random, tally)


class OutOfPatience(BaseException):
    """No Exception, so that nothing in handfit handles it."""


@contextmanager
def processor_limit(seconds):
    """With 0 there is none."""

    def give_up(*_):
        raise OutOfPatience

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def audit(title, family, folder, seed=0, patience=0):
    """A table depends only on the title, the seed and its number. Faulty ones stay in `folder`."""
    tally, key = Tally(), [zlib.crc32(title.encode()), seed]
    order = np.random.default_rng(key).permutation(len(family.designs))
    for number in range(family.tables):
        turn, place = divmod(number, len(order))
        path, known = Path(folder) / f"{key[0]:08x}-{seed}-{number}.csv", len(tally.contradictions)
        design, random = family.designs[order[place]], np.random.default_rng([*key, number])
        tally.counts["tables"] += 1
        try:
            with processor_limit(patience):
                judge(design, random, path, tally, with_refits=(place + turn) % family.refit_every == 0)
        except OutOfPatience:
            tally.unfinished.append(f"{path}: unfinished, of {design}")
            continue
        except HandfitError as error:
            tally.refusals.append(spelled(str(error)))
            continue
        except Exception as error:
            error.add_note(f"on {path}, of {design}")
            raise
        if len(tally.contradictions) == known:
            path.unlink()
    return tally


def summary(tally):
    counts = tally.counts

    def rate(label, part, whole):
        return [f"{label} {tally.share(part, whole):.1%} of {counts[whole]}"] if counts[whole] else []

    return "; ".join(
        [
            f"{counts['tables']} tables, {len(tally.refusals)} refused, {len(tally.unfinished)} unfinished",
            f"{counts['distrusted']} not trusted",
            f"{counts['intervals']} intervals cover {tally.coverage:.1%}, lie above "
            f"{tally.share('above', 'intervals'):.1%}, below {tally.share('below', 'intervals'):.1%}",
            f"{counts['open']} open, {counts['withheld']} withheld",
            f"{len(tally.contradictions)} of {counts['ends']} ends contradicted, "
            f"{counts['contradicted in silence']} in trusted fits",
            f"{counts['ends with no refit']} more with no refit",
            *(each for use in USES for each in rate(use, f"{use} held", use)),
            *rate("size", "true sharing rejected", "true sharing tests"),
            *rate("power", "false sharing rejected", "false sharing tests"),
            *rate("overfits", "overfits", "verdicts"),
            *rate("checks", "alarmed", "checked"),
            ", ".join(f"{kind} {count}" for kind, count in tally.alarms.most_common()),
        ]
    )


def report(words, times, seed, patience, folder):
    total = Tally()
    for title, family in FAMILIES.items():
        if words and not any(word in title for word in words):
            continue
        started = time.process_time()
        tally = audit(title, replace(family, tables=math.ceil(family.tables * times)), folder, seed, patience)
        print(f"{title} ({time.process_time() - started:.0f} s): {summary(tally)}")
        print(
            *(f"    {each}\n" for each in tally.contradictions + tally.refusals + tally.unfinished),
            sep="",
            end="",
            flush=True,
        )
        total = Tally(*(a + b for a, b in zip(vars(total).values(), vars(tally).values(), strict=True)))
    print(f"all: {summary(total)}")
    for (preset, name), count in total.intervals.items():  # an average could hide these
        if binom.sf(total.misses[preset, name] - 1, count, 0.05) < 0.002:
            print(f"{name} of {preset} is missed {total.misses[preset, name]} times in {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--times", type=float, default=1, help="so many times as many tables")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--patience", type=float, default=0, help="seconds of processor time for one table")
    parser.add_argument("--faults", type=Path, help="a new temporary folder unless given")
    given = parser.parse_args()
    faults = given.faults or Path(tempfile.mkdtemp(prefix="handfit-claims-"))
    faults.mkdir(parents=True, exist_ok=True)
    report(given.words, given.times, given.seed, given.patience, faults)
