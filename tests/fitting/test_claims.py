"""Small seeded runs of the benchmark of claims. Each allows what chance gives once in 200 runs."""

import pytest
from scipy.stats import binom

from benchmarks.claims import Family, Trial, audit, designs
from handfit.model.presets.preset import PRESETS
from support.designs import NOISES, Design


def is_plausible(count, among, rate):
    return count <= binom.isf(0.005, among, rate)


def assert_sound(tally):
    counts = tally.counts
    assert not tally.contradictions + tally.refusals
    assert counts["ends"] and not counts["withheld"]
    for tail in ("above", "below"):
        assert is_plausible(counts[tail], counts["intervals"], 0.035)
    assert is_plausible(counts["alarmed"], counts["checked"], 0.06)


FAMILIES = {
    "constant noise": Family(designs(["line", "line", "michaelis-menten"]), 18),
    "every noise": Family(designs(["exp"], [True], noise=NOISES), 7, 7),
    "dilutions": Family(designs(["dose-response"], [False], is_diluted=True), 1),
    "a stated scale": Family(designs(["line"], noise=("bars", "counts"), variance=4), 16),
    "limits": Family(designs(["line"], [True], rows=20, beyond=(-0.6, 0.6)), 6),
    "subjects": Family(designs(["line"], subjects=6), 14),
}


@pytest.mark.parametrize("title", FAMILIES)
def test_intervals_cover_and_checks_keep_quiet(title, tmp_path):
    assert_sound(audit(title, FAMILIES[title], tmp_path))


def test_differs_finds_a_difference_and_seldom_invents_one(tmp_path):
    assert_sound(tally := audit("groups", Family(designs(["line"], [False], groups=2), 8), tmp_path))
    counts = tally.counts
    assert counts["true sharing tests"] == counts["false sharing tests"] == 8
    assert is_plausible(counts["true sharing rejected"], 8, 0.07)
    assert is_plausible(8 - counts["false sharing rejected"], 8, 0.2)


def test_the_true_model_seldom_overfits(tmp_path):
    counts = audit("splits", Family(designs(["quadratic"], [True], rows=8, split="loo"), 10), tmp_path).counts
    assert counts["verdicts"] == 10 and is_plausible(counts["overfits"], 10, 0.03)


def test_the_search_exposes_ends_that_are_a_tenth_too_near(tmp_path, monkeypatch):
    def narrowed(trial, estimates=Trial.estimates):
        for group, name, each in estimates(trial):
            yield group, name, each._replace(ci95=[0.9 * end + 0.1 * each.value for end in each.ci95])

    monkeypatch.setattr(Trial, "estimates", narrowed)
    assert len(audit("narrowed", Family([Design("decay")], 1), tmp_path).contradictions) == 6


@pytest.mark.parametrize("noise", ["counts", "proportion"])
def test_every_preset_has_a_truth_within_the_range_of_a_mean(noise):
    assert all(each.allows(each.truth()) for each in designs(PRESETS, noise=noise))
